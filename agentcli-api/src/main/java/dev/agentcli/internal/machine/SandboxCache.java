package dev.agentcli.internal.machine;

import dev.agentcli.AgentException;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Sandbox;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The launcher's sandbox, which is looked for once for an agent and those derived from it. */
public final class SandboxCache {
  /**
   * What was found.
   *
   * @param problem the cause and the remedy, or "" if there is a sandbox or the launcher offers
   *     none
   */
  public record Found(Optional<Sandbox> sandbox, String problem) {
    /** What commands can do on the machine, for people. */
    public String summary() {
      return sandbox
          .map(found -> found.name() + (found.canWrite() ? "" : ", where commands only read"))
          .orElse(problem.isEmpty() ? "none: the launcher offers no sandbox" : "none: " + problem);
    }
  }

  private final AtomicBoolean warned = new AtomicBoolean();
  private @Nullable Found found;

  public synchronized Found find(Settings settings) {
    if (found != null) {
      return found;
    }
    Found now;
    try {
      now = new Found(settings.launcher.sandbox(settings.variables()), "");
    } catch (AgentException e) {
      now = new Found(Optional.empty(), String.valueOf(e.getMessage()));
    }
    // A probe that was interrupted has shown nothing about the machine.
    found = Thread.currentThread().isInterrupted() ? null : now;
    return now;
  }

  /** True for the one turn that is to warn of what the machine lacks. */
  public boolean takeWarning() {
    return !warned.getAndSet(true);
  }
}
