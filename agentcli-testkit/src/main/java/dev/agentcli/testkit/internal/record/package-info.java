/** Recorded processes: their capture, scrubbing, storage and replay. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.record;

import org.jspecify.annotations.NullMarked;
