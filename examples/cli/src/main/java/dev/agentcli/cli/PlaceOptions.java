package dev.agentcli.cli;

import dev.agentcli.process.Launchers;
import dev.agentcli.spi.ProcessLauncher;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the CLI runs. */
final class PlaceOptions {
  @Option(
      names = "--container",
      paramLabel = "IMAGE",
      description = "Runs the CLI in a new container, by docker or podman.")
  @Nullable String image;

  @Option(names = "--ssh", paramLabel = "HOST", description = "Runs the CLI on this host.")
  @Nullable String host;

  @Option(
      names = "--pass",
      paramLabel = "NAME",
      description = "One of your variables for that container or host. Repeatable.")
  List<String> variables = new ArrayList<>();

  @Option(
      names = "--login",
      paramLabel = "DIR",
      description = "A login folder for that container, such as ~/.codex. Repeatable.")
  List<Path> logins = new ArrayList<>();

  /** Empty for this machine. */
  Optional<ProcessLauncher> launcher() {
    if (image != null && host != null) {
      throw new IllegalArgumentException("Give --container or --ssh, not both");
    } else if (image != null) {
      Launchers.ContainerBuilder container = Launchers.container(image);
      variables.forEach(container::passVariable);
      logins.forEach(container::login);
      return Optional.of(container.build());
    } else if (!logins.isEmpty()) {
      throw new IllegalArgumentException("--login needs --container");
    } else if (host != null) {
      Launchers.Builder ssh = Launchers.ssh(host);
      variables.forEach(ssh::passVariable);
      return Optional.of(ssh.build());
    } else if (!variables.isEmpty()) {
      throw new IllegalArgumentException("--pass needs --container or --ssh");
    }
    return Optional.empty();
  }
}
