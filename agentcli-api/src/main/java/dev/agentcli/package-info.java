/** What an application calls. Start at {@link dev.agentcli.Agent}. */
@NullMarked
package dev.agentcli;

import org.jspecify.annotations.NullMarked;
