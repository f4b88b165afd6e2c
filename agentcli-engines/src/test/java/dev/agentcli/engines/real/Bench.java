package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Commands;
import dev.agentcli.Event;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Turn;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One real CLI with a fresh home, a git repository and a scripted model. */
final class Bench extends CliBench {
  private static final Map<RealCli, Agent> INSPECTED = new ConcurrentHashMap<>();

  final RealCli cli;

  Bench(RealCli cli) throws IOException, InterruptedException {
    this.cli = cli;
  }

  @Override
  Path executable() {
    return cli.executable();
  }

  @Override
  Reply read(Reply reply, Path file) {
    return cli.read(reply, file);
  }

  @Override
  Reply write(Reply reply, Path file) {
    return cli.write(reply, file);
  }

  @Override
  Reply shell(Reply reply, String command) {
    return cli.shell(reply, command);
  }

  @Override
  Agent.Builder agent() {
    return here(
        INSPECTED.computeIfAbsent(cli, key -> Agent.builder(cli.engine).build()).toBuilder());
  }

  Agent.Builder firstAgent() {
    return here(Agent.builder(cli.engine));
  }

  /**
   * Whether the CLI lacks this capability, in which case an agent that needs it must be refused.
   */
  boolean refuses(Agent agent, Capability capability) {
    if (agent.status().capabilities().contains(capability)) {
      return false;
    }
    assertThatThrownBy(agent::check).isInstanceOf(RequestRefusedException.class);
    return true;
  }

  /** The agent, and a streaming one too on the CLI where that takes another protocol. */
  List<Agent> onEachProtocol(Agent agent, RealCli withTwo) {
    return cli == withTwo
        ? List.of(
            agent.toBuilder().commands(Commands.NONE).build(),
            agent.toBuilder().streaming(true).build())
        : List.of(agent);
  }

  /** A file to which a command can write, to tell the test that it has started. */
  Path fifo() throws IOException, InterruptedException {
    Path fifo = root.resolve("started");
    assertThat(new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor()).isZero();
    return fifo;
  }

  static void awaitWrite(Path fifo, Turn turn) throws Exception {
    CompletableFuture<Void> written =
        CompletableFuture.runAsync(() -> assertThat(fifo).hasContent("\n"));
    CompletableFuture.anyOf(written, turn.future()).get();
    assertThat(written).as("the command started before the turn ended").isCompleted();
  }

  /** A listener that lets the model go on once a delta has come through. */
  static Consumer<Event> releasingAtADelta(Gate gate) {
    return event -> {
      if (event instanceof Event.TextDelta) {
        gate.release();
      }
    };
  }

  /** All that runs in this PID namespace, less the launcher's own watchdog and holders. */
  static Set<Long> processes() {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                process.info().command().isPresent()
                    && process
                        .parent()
                        .filter(parent -> !parent.equals(ProcessHandle.current()))
                        .isPresent())
        .map(ProcessHandle::pid)
        .collect(Collectors.toSet());
  }

  private Agent.Builder here(Agent.Builder builder) {
    FarSide.selected().ifPresent(builder::launcher);
    return builder
        .executable(cli.executable())
        .cleanEnvironment()
        .environment(home.environment())
        .directory(workspace)
        .timeout(Duration.ofMinutes(3));
  }

  /** The files of the home, the workspace and their neighbours that hold this ASCII text. */
  List<Path> filesWith(String text) throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file :
          files.filter(path -> Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)).toList()) {
        if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(text)) {
          found.add(file);
        }
      }
    }
    return found;
  }
}
