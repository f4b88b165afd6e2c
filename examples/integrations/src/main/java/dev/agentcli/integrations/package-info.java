/** What the chat models share, and the demo. */
@NullMarked
package dev.agentcli.integrations;

import org.jspecify.annotations.NullMarked;
