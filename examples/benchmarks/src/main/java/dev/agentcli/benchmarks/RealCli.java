package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.Conversation;
import dev.agentcli.ExitStatus;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A pinned CLI with a scripted model that answers at once, and the ways to time a turn on it. */
final class RealCli implements AutoCloseable {
  private static final String QUESTION = "Say something";
  private static final String ANSWER = "A scripted answer";

  private final Scratch root = Scratch.create();
  private final ScriptedModel model = ScriptedModel.start().fallback(Reply.text(ANSWER));
  private final Path executable;
  private final Path workspace;
  private final Map<String, String> environment;
  private final Agent agent;
  private final Tap tap = new Tap();

  /** Runs a first turn, in which the CLI sets up its home and the SDK plans its command. */
  RealCli(Path clis, String name) throws IOException, InterruptedException {
    if (!NetworkInterface.networkInterfaces().allMatch(network -> network.getName().equals("lo"))) {
      throw new IllegalStateException("Loopback must be the only network. Run .ci/benchmark");
    }
    executable = clis.resolve(name).resolve("node_modules/.bin/" + name.replaceAll("\\d", ""));
    workspace = Files.createDirectory(root.path().resolve("work"));
    new ProcessBuilder("git", "init", "-q", workspace.toString()).start().waitFor();
    environment = ScriptedHome.create(root.path().resolve("home"), model).environment();
    agent = agent(executable, workspace, environment);
    timeTurn(agent.toBuilder().launcher(tap).build());
  }

  private static Agent agent(Path executable, Path workspace, Map<String, String> environment) {
    return Agent.builder(executable.getFileName().toString())
        .executable(executable)
        .cleanEnvironment()
        .environment(environment)
        .directory(workspace)
        .build();
  }

  /** The command that the SDK planned and the input that it wrote, with no SDK. */
  long timeBare() throws IOException, InterruptedException {
    Bare.Output output =
        executable.endsWith("codex")
            ? Bare.run(codexExec(), QUESTION.getBytes(UTF_8))
            : Bare.run(tap.command, tap.stdin.toByteArray());
    if (output.exitCode() != 0 || !new String(output.stdout(), UTF_8).contains(ANSWER)) {
      throw new IllegalStateException("The bare CLI failed: " + new String(output.stderr(), UTF_8));
    }
    return output.nanos();
  }

  /** A dialogue with app-server cannot be replayed, since each thread gets a new id. */
  private Command codexExec() {
    Command.Builder command =
        Command.builder(executable)
            .arguments("exec", "--json", "--sandbox=read-only", "-")
            .directory(workspace)
            .inheritEnvironment(false);
    environment.forEach(command::variable);
    return command.build();
  }

  /** A turn in a new process, by an agent that has inspected the CLI. */
  long timeCold() {
    return timeTurn(agent);
  }

  /** The turns of a conversation after its first. */
  Samples timeWarm(int turns) {
    Samples samples = new Samples();
    try (Conversation conversation = agent.open()) {
      timeTurn(conversation);
      for (int turn = 0; turn < turns; turn++) {
        samples.add(timeTurn(conversation));
      }
    }
    return samples;
  }

  long timeFirstInNewJvm() throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(Jvm.command(RealCli.class, executable.toString(), workspace.toString()))
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process jvm = builder.start();
    List<String> lines = jvm.inputReader(UTF_8).lines().toList();
    if (jvm.waitFor() != 0) {
      throw new IllegalStateException("The turn in a new JVM failed");
    }
    // The JVM's own warnings come first.
    return Long.parseLong(lines.get(lines.size() - 1));
  }

  /** The new JVM. Its time starts before any class of the SDK is initialised. */
  public static void main(String[] arguments) {
    long start = System.nanoTime();
    timeTurn(agent(Path.of(arguments[0]), Path.of(arguments[1]), System.getenv()));
    System.out.println(System.nanoTime() - start);
  }

  private static long timeTurn(TurnRunner runner) {
    long start = System.nanoTime();
    TurnResult result = runner.run(QUESTION);
    long nanos = System.nanoTime() - start;
    if (result.outcome() != Outcome.COMPLETED || !result.text().equals(ANSWER)) {
      throw new IllegalStateException("The turn failed: " + result);
    }
    return nanos;
  }

  @Override
  public void close() throws IOException {
    model.close();
    root.close();
  }

  /** Keeps the command and the input of the last process that was given the question. */
  private static final class Tap implements ProcessLauncher {
    private final ProcessLauncher local = ProcessLauncher.local();
    private volatile Command command;
    private volatile ByteArrayOutputStream stdin;

    @Override
    public RunningProcess launch(Command launched) throws IOException {
      RunningProcess process = local.launch(launched);
      ByteArrayOutputStream copy = new ByteArrayOutputStream();
      OutputStream tee =
          new FilterOutputStream(process.stdin()) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
              copy.write(bytes, offset, length);
              if (copy.toString(UTF_8).contains(QUESTION)) {
                command = launched;
                stdin = copy;
              }
              out.write(bytes, offset, length);
            }
          };
      return new Tapped(process, tee, process.stdout(), process.stderr(), process.onExit());
    }

    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return local.find(names, places, environment);
    }
  }

  private record Tapped(
      RunningProcess process,
      OutputStream stdin,
      InputStream stdout,
      InputStream stderr,
      CompletableFuture<ExitStatus> onExit)
      implements RunningProcess {
    @Override
    public long pid() {
      return process.pid();
    }

    @Override
    public Cleanup stop(Duration grace) {
      return process.stop(grace);
    }

    @Override
    public void close() {
      process.close();
    }
  }
}
