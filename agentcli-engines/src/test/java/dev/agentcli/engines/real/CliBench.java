package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.io.OutputStream;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A fresh home, a git repository and a scripted model, for any one real CLI. */
public abstract class CliBench implements AutoCloseable {
  public final ScriptedModel model;
  final Path root;
  final Path workspace;
  final ScriptedHome home;

  CliBench() throws IOException, InterruptedException {
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .as("the networks; run this tier with .ci/real")
        .containsOnly("lo");
    model = ScriptedModel.start();
    // Not under /tmp, which Codex's sandbox leaves writable.
    root = Files.createTempDirectory(Path.of("/var/tmp"), "agentcli-").toRealPath();
    // The name is given afterwards, since ProcessBuilder cannot pass it on in every locale.
    Path plain = root.resolve("work");
    assertThat(new ProcessBuilder("git", "init", "-q", plain.toString()).start().waitFor())
        .isZero();
    workspace = Files.move(plain, PathText.resolve(root, "wörk 空间"));
    home = ScriptedHome.create(root.resolve("home"), model);
  }

  abstract Path executable();

  /** An agent that has inspected its CLI already, if an earlier test used that one. */
  abstract Agent.Builder agent();

  /** Adds a call of the tool with which this CLI's model reads a file. */
  abstract Reply read(Reply reply, Path file);

  abstract Reply write(Reply reply, Path file);

  /** Adds a call of the CLI's own shell. */
  abstract Reply shell(Reply reply, String command);

  /** All the variables that the CLI gets, in a new map. */
  Map<String, String> environment() {
    return home.environment();
  }

  /** Runs the bare CLI in the workspace, as in a terminal, and gives what it printed. */
  final String runCli(Map<String, String> environment, String stdin, List<String> arguments)
      throws IOException, InterruptedException {
    Path output = Files.createTempFile(root, "cli-", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(executable().toString())
            .directory(workspace.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.command().addAll(arguments);
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    try {
      try (OutputStream in = process.getOutputStream()) {
        in.write(stdin.getBytes(UTF_8));
      }
      boolean succeeded = process.waitFor(3, TimeUnit.MINUTES) && process.exitValue() == 0;
      String printed = Files.readString(output);
      assertThat(succeeded).as("%s succeeded. It printed: %s", arguments, printed).isTrue();
      return printed;
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
      Files.delete(output);
    }
  }

  /** Writes a file, by its path from the workspace. */
  public final Path file(String path, Object text) throws IOException {
    Path file = PathText.resolve(workspace, path).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text.toString());
  }

  final boolean modelSaw(String text) {
    return model.requests().stream().anyMatch(request -> request.mentions(text));
  }

  final ScriptedModel.Request lastRequest() {
    List<ScriptedModel.Request> requests = model.requests();
    return requests.get(requests.size() - 1);
  }

  /** Every file and folder under the root, each before its parent. */
  final List<Path> everything() throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.sorted(Comparator.reverseOrder()).toList();
    }
  }

  @Override
  public final void close() throws IOException {
    model.close();
    for (Path path : everything()) {
      Files.deleteIfExists(path);
    }
  }
}
