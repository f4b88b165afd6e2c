package dev.agentcli.process.remote;

import dev.agentcli.Cleanup;
import dev.agentcli.process.os.Disk;
import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.process.sandbox.Sandboxes;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The launcher of one turn or conversation. */
final class RemoteSession implements LauncherSession {
  private final boolean ownsMachine;
  private final Links links;
  private final RemoteMachine machine;

  RemoteSession(Destination destination) {
    ownsMachine = destination.route.makesMachines();
    links = destination.links();
    machine = new RemoteMachine(destination, links);
  }

  @Override
  public void use(List<Path> directories, boolean writable) {
    Map<Path, Path> real = new HashMap<>();
    if (ownsMachine) {
      // By their real paths, which are the ones that holds and sessions know.
      for (Path directory : directories) {
        Machine.local().entry(directory).ifPresent(entry -> real.put(directory, entry.realPath()));
      }
      links.use(new Route.Mounts(Disk.of(Machine.local()).real(directories), writable));
    }
    machine.workIn(directories.get(0), real);
  }

  @Override
  public <T> T reading(String kind, Supplier<T> work) {
    return machine.reading(kind, work);
  }

  @Override
  public Cleanup release() {
    return ownsMachine ? links.close() : Cleanup.confirmed();
  }

  @Override
  public Machine machine() {
    return machine;
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return Optional.of(new Sandboxes(this).best(environment));
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    machine.changed();
    return RemoteProcess.start(command, links, machine);
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return new ExecutableSearch(environment, false, machine).find(names, places);
  }
}
