/** The imitation of Copilot CLI. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.copilot;

import org.jspecify.annotations.NullMarked;
