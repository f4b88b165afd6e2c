package dev.agentcli.process.remote;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A container that is running already, and stays. */
public final class ExecRoute extends Route {
  private final String container;
  private final Optional<Path> client;
  private final List<String> options;

  public ExecRoute(String container, Optional<Path> client, List<String> options) {
    this.container = container;
    this.client = client;
    this.options = List.copyOf(options);
  }

  @Override
  String name() {
    return "the container " + container;
  }

  @Override
  String machineId() {
    return "container " + container;
  }

  @Override
  Connection connect(String perl, Mounts mounts) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("exec", "--interactive", NO_DETACH_KEYS));
    arguments.addAll(options);
    arguments.addAll(List.of(container, "perl", "-e", perl));
    return new Connection(Client.start(Client.find(client, "docker", "podman"), arguments));
  }

  @Override
  String cure(String stderr) {
    return stderr.matches("(?is).*(no such container|not running|running containers).*")
        ? "Start it first. "
        : super.cure(stderr);
  }
}
