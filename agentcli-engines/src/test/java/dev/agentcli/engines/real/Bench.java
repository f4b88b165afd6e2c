package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.Stream;

/** One real CLI with a fresh home, a git repository and a scripted model. */
final class Bench implements AutoCloseable {
  final RealCli cli;
  final ScriptedModel model = ScriptedModel.start();
  final Path root;
  final Path workspace;
  final ScriptedHome home;

  Bench(RealCli cli) throws IOException, InterruptedException {
    assertThat(
            NetworkInterface.networkInterfaces()
                .allMatch(network -> network.getName().equals("lo")))
        .as("loopback is the only network; run this tier with .ci/real")
        .isTrue();
    this.cli = cli;
    // Not under /tmp, which Codex's sandbox leaves writable.
    root = Files.createTempDirectory(Path.of("/var/tmp"), "agentcli-").toRealPath();
    workspace = Files.createDirectory(root.resolve("wörk 空间"));
    home = ScriptedHome.create(root.resolve("home"), model);
    assertThat(new ProcessBuilder("git", "init", "-q", workspace.toString()).start().waitFor())
        .isZero();
  }

  Agent.Builder agent() {
    return Agent.builder(cli.engine)
        .executable(cli.executable())
        .cleanEnvironment()
        .environment(home.environment())
        .directory(workspace)
        .timeout(Duration.ofMinutes(3));
  }

  Path file(String path, Object text) throws IOException {
    Path file = workspace.resolve(path).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text.toString());
  }

  ScriptedModel.Request lastRequest() {
    return model.requests().get(model.requests().size() - 1);
  }

  @Override
  public void close() throws IOException {
    model.close();
    try (Stream<Path> files = Files.walk(root)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }
}
