package dev.agentcli;

import java.time.Instant;

/**
 * A past session, as a list shows it.
 *
 * @param title the CLI's name for it, or else the start of its first prompt
 */
public record SessionInfo(Session session, String title, Instant updated) {
  public Json toJson() {
    return Json.object(
        "type", "session_info",
        "sessionId", session.id(),
        "session", session.token(),
        "title", title,
        "updated", updated.toString());
  }
}
