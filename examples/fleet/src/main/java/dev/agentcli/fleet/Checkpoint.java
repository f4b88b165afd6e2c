package dev.agentcli.fleet;

import dev.agentcli.Session;
import dev.agentcli.Usage;

/**
 * What an attempt's heartbeats carry, and Temporal hands to the next attempt.
 *
 * @param session a {@link Session#token()}, or "" before there is a session
 * @param usage that of all attempts so far
 */
public record Checkpoint(String session, Usage usage) {
  static final Checkpoint NONE = new Checkpoint("", Usage.UNKNOWN);
}
