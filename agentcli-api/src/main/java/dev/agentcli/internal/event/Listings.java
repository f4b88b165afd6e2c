package dev.agentcli.internal.event;

import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.Usage;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.io.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The sessions or commands that a query has listed. */
public final class Listings {
  private static final int MAX_TITLE = 200;

  private final TurnLog log;
  private final Secrets secrets;
  private final List<SessionInfo> sessions = new ArrayList<>();
  private final List<SlashCommand> commands = new ArrayList<>();

  Listings(TurnLog log, Secrets secrets) {
    this.log = log;
    this.secrets = secrets;
  }

  void addSession(String id, String title, Instant updated) {
    TurnRequest request = log.request();
    try {
      Session listed =
          new Session(
              request.settings().engineId(), id, Optional.of(request.directory()), Usage.UNKNOWN);
      String line = secrets.mask(request.asTyped(title)).strip().lines().findFirst().orElse("");
      sessions.add(new SessionInfo(listed, Text.head(line, MAX_TITLE), updated));
    } catch (IllegalArgumentException e) {
      log.warn("Left a session out. " + e.getMessage());
    }
  }

  public List<SessionInfo> sessions() {
    return sessions;
  }

  public List<SlashCommand> commands() {
    return commands;
  }
}
