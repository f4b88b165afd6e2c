package dev.agentcli.process.remote;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts programs at the end of a route. Used on its own, it is a session that mounts nothing. */
public final class RemoteLauncher implements ProcessLauncher {
  private final Destination destination;
  private final RemoteSession own;

  /**
   * Connects to nothing yet.
   *
   * @param passed variables that are added to the far side's own
   * @param silence how long the far side waits for a sign of life before it ends everything
   */
  public RemoteLauncher(Route route, Map<String, String> passed, Duration silence) {
    destination = new Destination(route, passed, silence);
    own = new RemoteSession(destination);
  }

  @Override
  public Optional<LauncherSession> session() {
    return Optional.of(new RemoteSession(destination));
  }

  @Override
  public Machine machine() {
    return own.machine();
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return own.sandbox(environment);
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    return own.launch(command);
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return own.find(names, places, environment);
  }

  /** Of the link that is open. */
  long roundTrips() {
    return destination.links().with(Link::roundTrips);
  }

  @Override
  public String toString() {
    return "Launcher on " + destination.route.name();
  }
}
