package dev.agentcli.testkit.internal.record;

import dev.agentcli.Cleanup;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A session whose launches go through a recorder. */
public record TappedSession(LauncherSession far, Tap tap) implements LauncherSession {
  /** Starts a command on the session, and records it. */
  public interface Tap {
    RunningProcess launch(Command command) throws IOException;
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    return tap.launch(command);
  }

  @Override
  public void use(List<Path> directories, boolean writable) {
    far.use(directories, writable);
  }

  @Override
  public <T> T reading(String kind, Supplier<T> work) {
    return far.reading(kind, work);
  }

  @Override
  public Cleanup release() {
    return far.release();
  }

  @Override
  public Machine machine() {
    return far.machine();
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return far.sandbox(environment);
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return far.find(names, places, environment);
  }
}
