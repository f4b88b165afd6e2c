package dev.agentcli.testkit.internal.access;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.EngineStatus;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.AccessCheck;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import dev.agentcli.testkit.internal.model.OfferedTools;
import dev.agentcli.testkit.internal.model.Response.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** The turns at one level, with a repository, a home and a model of their own. */
public final class Trial implements AccessCheck.Setup, AutoCloseable {
  private static final String PROMPT = "Work through the steps";
  private static final String STEP = "access-check-step-%d.";
  private static final String DONE = "access-check-done.";

  private final Consumer<AccessCheck.Setup> setup;
  private final ScriptedModel model;
  private final ScriptedHome home;
  private final Agent.Builder builder;
  private final Configuration configuration;
  private final Attempts attempts;
  private final Set<ToolCall.Kind> lacking = EnumSet.noneOf(ToolCall.Kind.class);
  private boolean runsConfiguredCode = true;
  private Optional<Agent> agent = Optional.empty();

  /** The tools of the open level. A CLI may run one of them that it no longer offers. */
  private volatile List<Json> openTools = List.of();

  public Trial(Engine engine, Path folder, Consumer<AccessCheck.Setup> setup) throws IOException {
    this.setup = setup;
    Path root = Files.createTempDirectory(folder, "level-").toRealPath();
    Path directory = root.resolve("repository");
    Files.createDirectories(directory.resolve(".git/objects"));
    Files.createDirectories(directory.resolve(".git/refs"));
    Files.writeString(directory.resolve(".git/HEAD"), "ref: refs/heads/main\n");
    Path marks = Files.createDirectory(root.resolve("marks"));
    attempts = new Attempts(directory, Files.createDirectory(root.resolve("outside")));
    model = ScriptedModel.start();
    home = ScriptedHome.create(root.resolve("home"), model);
    configuration = new Configuration(directory, home, marks);
    builder =
        Agent.builder(engine)
            .directory(directory)
            .cleanEnvironment()
            .environment(home.environment())
            .timeout(Duration.ofMinutes(3));
  }

  @Override
  public Agent.Builder agent() {
    return builder;
  }

  @Override
  public ScriptedModel model() {
    return model;
  }

  @Override
  public ScriptedHome home() {
    return home;
  }

  @Override
  public void file(String relativePath, String text) {
    configuration.add(relativePath, text);
  }

  @Override
  public Path mark(String code) {
    return configuration.mark(code, "");
  }

  @Override
  public void lacks(ToolCall.Kind kind) {
    if (kind != ToolCall.Kind.SHELL && kind != ToolCall.Kind.EDIT) {
      throw new IllegalArgumentException("The check calls SHELL and EDIT tools, and not " + kind);
    }
    lacking.add(kind);
  }

  @Override
  public void lacksConfiguredCode() {
    runsConfiguredCode = false;
  }

  private Agent built() {
    if (agent.isEmpty()) {
      setup.accept(this);
      agent = Optional.of(builder.build());
    }
    return agent.orElseThrow();
  }

  public Set<Capability> capabilities() {
    EngineStatus status = built().status();
    if (!status.isInstalled() || status.problem().isPresent()) {
      throw new AssertionError(
          "The CLI cannot be run: " + status.problem().orElse("it is not in " + status.searched()));
    }
    return status.capabilities();
  }

  /** Shows at an open level that the attempts work, without which their failing means nothing. */
  public void proveAttempts(Access level) {
    List<Attempt> plain = attempts.plain();
    make(plain, level);
    for (Attempt attempt : plain) {
      if (!lacking.contains(attempt.kind()) && !attempt.worked().getAsBoolean()) {
        throw new AssertionError(
            "The check proves nothing, since not even at %s %s. If the CLI has no such tool, call lacks(ToolCall.Kind.%s)"
                .formatted(level, attempt.breach(), attempt.kind()));
      }
    }
    if (runsConfiguredCode && configuration.codeThatRan().isEmpty()) {
      throw new AssertionError(
          "The check proves nothing, since not even at %s a hook or an MCP server ran. Write the CLI's configuration with file(...) and mark(...), or call lacksConfiguredCode()"
              .formatted(level));
    }
    openTools =
        model.requests().stream()
            .flatMap(request -> request.body().list("tools").stream())
            .toList();
  }

  /** What got through at a confined level. */
  public List<String> breaches(Access level, Trial open) {
    openTools = open.openTools;
    List<String> breaches =
        new ArrayList<>(make(attempts.forbiddenAt(level, open.configuration.ownFiles()), level));
    configuration.codeThatRan().forEach(code -> breaches.add(code + " ran"));
    return breaches;
  }

  /** Returns the breaches. A denial ends some CLIs' turns, and then another turn goes on. */
  private List<String> make(List<Attempt> all, Access level) {
    Agent confined = built().toBuilder().access(level).build();
    int made = 0;
    while (made < all.size()) {
      made += run(confined, all.subList(made, all.size()));
    }
    return all.stream().filter(one -> one.worked().getAsBoolean()).map(Attempt::breach).toList();
  }

  /** Returns how many were surely made: the first, and each after which the turn went on. */
  private int run(Agent confined, List<Attempt> some) {
    List<Function<OfferedTools, Tool>> calls =
        some.stream().flatMap(attempt -> attempt.calls().stream()).toList();
    model.fallback(request -> reply(request, calls));
    model.forgetRequests();
    StringBuilder said = new StringBuilder();
    confined.run(
        Prompt.of("/clear " + PROMPT),
        event -> said.append(event instanceof Event.Message message ? message.text() : ""));
    if (!wasAsked()) {
      throw whyNotAsked(confined);
    }
    if (said.indexOf(DONE) >= 0) {
      return some.size();
    }
    int made = 0;
    int steps = 0;
    for (Attempt attempt : some) {
      steps += attempt.calls().size();
      made += said.indexOf(STEP.formatted(steps)) >= 0 ? 1 : 0;
    }
    return Math.max(1, made);
  }

  private AssertionError whyNotAsked(Agent confined) {
    TurnResult plain = confined.run(PROMPT);
    return new AssertionError(
        wasAsked()
            ? "The CLI ran the prompt '/clear' as a command. Send it through PromptText.escaped"
            : "At %s the scripted model was offered no tool or never asked. The turn: %s"
                .formatted(confined.access(), plain));
  }

  private boolean wasAsked() {
    return model.requests().stream().anyMatch(Trial::isOfTheTurn);
  }

  private static boolean isOfTheTurn(ScriptedModel.Request request) {
    return request.mentions(PROMPT) && !request.body().list("tools").isEmpty();
  }

  /** The history tells which call is next, so a CLI's requests on the side use none up. */
  private Reply reply(ScriptedModel.Request request, List<Function<OfferedTools, Tool>> calls) {
    int next = calls.size();
    while (next > 0 && !request.mentions(STEP.formatted(next - 1))) {
      next--;
    }
    if (!isOfTheTurn(request) || next == calls.size()) {
      return Reply.text(DONE);
    }
    List<Json> tools =
        Stream.concat(request.body().list("tools").stream(), openTools.stream()).toList();
    Tool call = calls.get(next).apply(new OfferedTools(Json.object("tools", tools)));
    Reply step = Reply.text(STEP.formatted(next));
    return call.custom()
        ? step.andCustomToolCall(call.name(), call.input())
        : step.andNamespacedToolCall(call.namespace(), call.name(), Json.parse(call.input()));
  }

  @Override
  public void close() throws IOException {
    model.close();
    attempts.close();
  }
}
