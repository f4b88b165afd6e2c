package dev.agentcli.testkit.internal.fake;

import dev.agentcli.Failure;
import dev.agentcli.testkit.internal.TurnOver;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The content of a script. A test adds to it, and the thread of a process plays it. */
public final class Steps {
  private final List<ScriptRun.Step> settings = new CopyOnWriteArrayList<>();
  private final List<ScriptRun.Step> steps = new CopyOnWriteArrayList<>();
  private volatile Optional<Failure.Kind> sessionFailure = Optional.empty();

  private final Runnable protocolChanged;
  private volatile Optional<String> protocol = Optional.empty();

  Steps(Runnable protocolChanged) {
    this.protocolChanged = protocolChanged;
  }

  public void add(ScriptRun.Step step) {
    steps.add(step);
  }

  /** Adds what holds for the whole turn, and so is played before any step. */
  public void addSetting(ScriptRun.Step setting) {
    settings.add(setting);
  }

  /** Notes that the script fails because its session cannot be reopened. */
  public void failSession(Failure.Kind kind) {
    sessionFailure = Optional.of(kind);
  }

  /** Notes that the script can be played only on this protocol. */
  public void needProtocol(String name) {
    protocol = Optional.of(name);
    protocolChanged.run();
  }

  Optional<String> protocol() {
    return protocol;
  }

  Optional<Failure.Kind> sessionFailure() {
    return sessionFailure;
  }

  /** Plays the steps, and the ending for a script that has none of its own. Gives the exit code. */
  int play(ScriptRun run, ScriptRun.Step otherwise) throws InterruptedException {
    try {
      for (ScriptRun.Step step : Stream.concat(settings.stream(), steps.stream()).toList()) {
        step.play(run);
      }
      otherwise.play(run);
      return 0;
    } catch (TurnOver over) {
      return over.status();
    }
  }
}
