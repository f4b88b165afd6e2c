/** The imitation of Codex. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.codex;

import org.jspecify.annotations.NullMarked;
