/** What the imitations of ACP agents share, and that of any such agent. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.acp;

import org.jspecify.annotations.NullMarked;
