/** The imitation of Claude Code. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.claude;

import org.jspecify.annotations.NullMarked;
