/** The imitation of Gemini CLI. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.gemini;

import org.jspecify.annotations.NullMarked;
