/** The imitation of Antigravity. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.antigravity;

import org.jspecify.annotations.NullMarked;
