/** The fake's process, and recorded processes. Not API. */
@NullMarked
package dev.agentcli.testkit.internal;

import org.jspecify.annotations.NullMarked;
