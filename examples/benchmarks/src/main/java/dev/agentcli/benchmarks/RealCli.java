package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.spi.Command;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A pinned CLI with a scripted model that answers at once, and the ways to time a turn on it. */
final class RealCli implements AutoCloseable {
  private static final String QUESTION = "Say something";
  private static final String ANSWER = "A scripted answer";

  private final Scratch root = Scratch.create();
  private final ScriptedModel model = ScriptedModel.start().fallback(Reply.text(ANSWER));
  private final Path executable;
  private final List<String> plainArguments;
  private final Path workspace;
  private final Map<String, String> environment;
  private final Agent agent;
  private final Tap tap = new Tap();
  private final BareTools tools;
  private final List<Json> offered;

  /** Runs a turn in which the CLI sets up its home, and one for the bare client to copy. */
  RealCli(Path clis, String name) throws IOException, InterruptedException {
    if (!NetworkInterface.networkInterfaces().allMatch(network -> network.getName().equals("lo"))) {
      throw new IllegalStateException("Loopback must be the only network. Run .ci/benchmark");
    }
    executable = clis.resolve(name).resolve("node_modules/.bin/" + name.replaceAll("\\d", ""));
    plainArguments =
        switch (name) {
          case "codex" -> List.of("exec");
          case "opencode1" -> List.of("run", "--title=Question");
          case "opencode2" -> List.of("run", "--standalone", "--title=Question");
          case "gemini" -> List.of("--skip-trust", "-p");
          default -> List.of("-p");
        };
    workspace = Files.createDirectory(root.path().resolve("work"));
    new ProcessBuilder("git", "init", "-q", workspace.toString()).start().waitFor();
    environment = ScriptedHome.create(root.path().resolve("home"), model).environment();
    agent = agent(executable, workspace, environment);
    timeTurn(agent);
    model.forgetRequests();
    timeTurn(agent.toBuilder().launcher(tap).build());
    offered = takeOfferedTools();
    tools = new BareTools(tap.port(), tap.tools());
  }

  private static Agent agent(Path executable, Path workspace, Map<String, String> environment) {
    return Agent.builder(executable.getFileName().toString())
        .executable(executable)
        .cleanEnvironment()
        .environment(environment)
        .directory(workspace)
        .build();
  }

  /** The tools of each call of the model since this was last asked. */
  private List<Json> takeOfferedTools() {
    List<Json> each =
        model.requests().stream()
            .map(request -> request.body().get("tools"))
            .filter(list -> !list.list().isEmpty())
            .toList();
    model.forgetRequests();
    return each;
  }

  private long withSameTools(long nanos) {
    List<Json> now = takeOfferedTools();
    if (now.isEmpty() || !now.equals(offered)) {
      throw new IllegalStateException("The model was offered " + now + " in place of " + offered);
    }
    return nanos;
  }

  /** A turn in a new process with no SDK, from the start to the exit. */
  long timeBare() throws IOException, InterruptedException {
    try (BareClient bare = new BareClient(tap, tools)) {
      long start = System.nanoTime();
      bare.start();
      bare.turn();
      bare.end();
      return withSameTools(System.nanoTime() - start);
    }
  }

  /** The CLI's own command for one prompt, with its own tools and none of the SDK's settings. */
  long timePlain() throws IOException, InterruptedException {
    Command.Builder command =
        Command.builder(executable)
            .arguments(plainArguments)
            .arguments(QUESTION)
            .directory(workspace)
            .inheritEnvironment(false);
    environment.forEach(command::variable);
    Bare.Output output = Bare.run(command.build(), new byte[0]);
    if (output.exitCode() != 0 || !new String(output.stdout(), UTF_8).contains(ANSWER)) {
      throw new IllegalStateException(
          "The plain CLI failed: " + new String(output.stderr(), UTF_8));
    }
    model.forgetRequests();
    return output.nanos();
  }

  /** A turn in a new process, by an agent that has inspected the CLI. */
  long timeCold() {
    return withSameTools(timeTurn(agent));
  }

  /** The turns after the first of a conversation, and in between those of a bare client. */
  void timeWarm(int turns, Samples own, Samples other) throws IOException, InterruptedException {
    try (Conversation conversation = agent.open();
        BareClient bare = new BareClient(tap, tools)) {
      timeTurn(conversation);
      bare.start();
      bare.turn();
      for (int turn = 0; turn < turns; turn++) {
        own.add(timeTurn(conversation));
        long start = System.nanoTime();
        bare.turn();
        other.add(System.nanoTime() - start);
      }
      bare.end();
    }
    model.forgetRequests();
  }

  /** Has the next JVM ask the CLI for its help, as after an update. */
  void deleteStoredHelp() throws IOException {
    Files.delete(root.path().resolve("home/.agentcli-cache/" + executable.getFileName() + ".help"));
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
    model.forgetRequests();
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
    tools.close();
    model.close();
    root.close();
  }
}
