package dev.agentcli.fleet;

import dev.agentcli.Session;

/**
 * What an attempt's heartbeats carry, and Temporal hands to the next attempt.
 *
 * @param session a {@link Session#token()}, or "" before there is a session
 */
public record Checkpoint(String session, Spend spend) {
  static final Checkpoint NONE = new Checkpoint("", Spend.NONE);
}
