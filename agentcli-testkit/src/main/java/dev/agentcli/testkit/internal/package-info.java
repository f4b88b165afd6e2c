/** What the testkit's parts share. Not API. */
@NullMarked
package dev.agentcli.testkit.internal;

import org.jspecify.annotations.NullMarked;
