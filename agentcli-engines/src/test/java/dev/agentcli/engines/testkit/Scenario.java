package dev.agentcli.engines.testkit;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.engines.real.PinnedCli;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.Script;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One turn, told twice: to a real CLI's model, and to the fake.
 *
 * @param name a bundled fixture's, if there is one of this turn
 */
record Scenario(
    String name,
    UnaryOperator<Agent.Builder> options,
    Prompt prompt,
    Consumer<RealSide> real,
    Consumer<Script> fake) {
  /** What a real CLI's model writes into a file. */
  private static final String WRITTEN = "written\n";

  private static final String BUG = "    return a - b;";
  private static final String FIX = "    return a + b;";
  static final String FINDING =
      "`Calculator.add` subtracts: line 3 of src/Calculator.java returns `a - b`. Make it `a + b`.";

  Scenario(
      String name, Access access, String prompt, Consumer<RealSide> real, Consumer<Script> fake) {
    this(name, builder -> builder.access(access), Prompt.of(prompt), real, fake);
  }

  static Scenario named(String name) {
    return all().stream().filter(scenario -> scenario.name.equals(name)).findFirst().orElseThrow();
  }

  Agent agent(Agent base, Path directory) {
    return options.apply(base.toBuilder()).directory(directory).build();
  }

  /** The same turn with deltas, and so on a two-way protocol. */
  Scenario streamed() {
    return new Scenario(
        name + ", streamed", builder -> options.apply(builder).streaming(true), prompt, real, fake);
  }

  /** A write that the handler allows. */
  static Scenario allowed() {
    return new Scenario(
        "allowed",
        Scenario::allowingEdits,
        Prompt.of("Leave a note."),
        real ->
            real.model.enqueue(Reply.write(real.file("CHANGES.md"), WRITTEN), Reply.text("Noted.")),
        script -> script.writesFile("CHANGES.md", WRITTEN).says("Noted."));
  }

  /** A command that it denies. */
  static Scenario declined() {
    return new Scenario(
        "declined",
        Scenario::allowingEdits,
        Prompt.of("Now add a file."),
        real ->
            real.model.enqueue(real.asksToRun("touch new.txt")).fallback(Reply.text("I may not.")),
        script -> script.asksToRun("touch new.txt", "").says("I may not."));
  }

  private static Agent.Builder allowingEdits(Agent.Builder builder) {
    return builder.approvals(
        request -> {
          if (request.call().kind() == ToolCall.Kind.EDIT) {
            request.allow();
          } else {
            request.deny("No commands");
          }
        });
  }

  private static Scenario typed() {
    Json schema =
        Json.parse(
            "{\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"integer\"}},\"required\":[\"n\"]}");
    Json value = Json.object("n", 42);
    return new Scenario(
        "typed",
        builder -> builder,
        Prompt.of("What is 6 times 7?").withSchema(schema),
        real -> real.model.enqueue(real.answers(value)),
        script -> script.answers(value));
  }

  /** A host tool that answers, one that throws, and a write that the hook stops. */
  private static Scenario hosted() {
    Json none = Json.object("type", "object", "properties", Json.object());
    return new Scenario(
        "hosted",
        builder ->
            hookingEdits(builder)
                .access(Access.WORKSPACE_WRITE)
                .tool(HostTool.of("find", "Finds it", none, input -> "Found"))
                .tool(HostTool.of("lose", "Fails", none, input -> List.of().get(0))),
        Prompt.of("Use the tools."),
        real ->
            real.model.enqueue(
                real.callsHostTool("find"),
                real.callsHostTool("lose"),
                Reply.write(real.file("new.txt"), WRITTEN),
                Reply.text("Used.")),
        script ->
            script
                .callsHostTool("find", Json.object())
                .callsHostTool("lose", Json.object())
                .writesFile("new.txt", WRITTEN)
                .says("Used."));
  }

  /** Gemini has no hook, and so makes the write. */
  private static Agent.Builder hookingEdits(Agent.Builder builder) {
    return builder.build().engine().equals("gemini")
        ? builder
        : builder.beforeTool(
            call ->
                call.kind() == ToolCall.Kind.EDIT
                    ? ToolDecision.deny("No edits")
                    : ToolDecision.proceed());
  }

  /** What changes no file and goes wrong only for that turn, and so can share a conversation. */
  static List<Scenario> forOneConversation() {
    return Stream.of(
            "answer",
            "demo",
            "denied",
            "rate-limited",
            "quota",
            "no-model",
            "outage",
            "bad-request",
            "unauthenticated",
            "refused")
        .map(Scenario::named)
        .toList();
  }

  /**
   * A process for each is slow, so three failures that look like the others are left out. A CLI
   * with one protocol needs none for what its conversation has shown.
   */
  static List<Scenario> forSingleTurns(PinnedCli cli) {
    List<String> shown =
        cli.speaksOnlyAcp()
            ? forOneConversation().stream().map(Scenario::name).toList()
            : List.of();
    return all().stream()
        .filter(
            scenario ->
                !scenario.name.matches("quota|no-model|outage") && !shown.contains(scenario.name))
        .toList();
  }

  private static List<Scenario> all() {
    List<Scenario> all =
        new ArrayList<>(
            List.of(
                new Scenario(
                    "answer",
                    Access.READ_ONLY,
                    "What is 6 times 7?",
                    real -> real.model.enqueue(Reply.reasoning("Six sevens.").andText("42")),
                    script -> script.reasons("Six sevens.").says("42")),
                new Scenario(
                    "demo",
                    Access.READ_ONLY,
                    "Why does add(2, 2) return 0?",
                    real ->
                        real.model.enqueue(
                            real.searches(
                                Reply.text("I'll find where add is defined."), "add", "src"),
                            Reply.text("It is in Calculator.java. I'll read that.")
                                .andRead(real.file(RealSide.SOURCE)),
                            Reply.text(FINDING)),
                    script ->
                        script
                            .says("I'll find where add is defined.")
                            .searches("add", "src/Calculator.java:2:  int add(int a, int b) {")
                            .says("It is in Calculator.java. I'll read that.")
                            .readsFile(RealSide.SOURCE)
                            .says(FINDING)),
                new Scenario(
                    "edit",
                    Access.WORKSPACE_WRITE,
                    "Fix add, and note the change.",
                    real ->
                        real.model.enqueue(
                            Reply.read(real.file(RealSide.SOURCE)),
                            real.edits(RealSide.SOURCE, BUG, FIX),
                            Reply.write(real.file("CHANGES.md"), WRITTEN),
                            Reply.text("Fixed.")),
                    script ->
                        script
                            .readsFile(RealSide.SOURCE)
                            .editsFile(RealSide.SOURCE, BUG, FIX)
                            .writesFile("CHANGES.md", WRITTEN)
                            .says("Fixed.")),
                new Scenario(
                    "denied",
                    Access.READ_ONLY,
                    "Try to write.",
                    real ->
                        real.model.enqueue(
                            real.insistsOnWriting("new.txt"),
                            Reply.read(real.file("missing.txt")),
                            Reply.shell("echo hi"),
                            Reply.text("I could not.")),
                    script ->
                        script
                            .writesFile("new.txt", WRITTEN)
                            .readsFile("missing.txt")
                            .runs("echo hi", "hi\n")
                            .says("I could not.")),
                new Scenario(
                    "shell",
                    Access.FULL,
                    "Run the tests.",
                    real ->
                        real.model.enqueue(
                            Reply.shell("echo bad; exit 3"), Reply.text("They fail.")),
                    script -> script.runs("echo bad; exit 3", "bad\n", 3).says("They fail.")),
                new Scenario(
                    "output-limit",
                    Access.READ_ONLY,
                    "Write at length.",
                    real ->
                        real.model
                            .enqueue(Reply.text("Once upon a").endingAtTokenLimit())
                            // Copilot asks for the rest, and takes empty responses for an outage.
                            .fallback(
                                (real.cli == PinnedCli.COPILOT
                                        ? Reply.text("Once upon a")
                                        : Reply.empty())
                                    .endingAtTokenLimit()),
                    script -> script.says("Once upon a").fails(Failure.Kind.OUTPUT_LIMIT)),
                new Scenario(
                    "refused",
                    Access.READ_ONLY,
                    "Say it.",
                    real ->
                        real.model
                            .enqueue(Reply.text("Well").endingInContentFilter())
                            .fallback(Reply.empty().endingInContentFilter()),
                    script -> script.says("Well").fails(Failure.Kind.REFUSED))));
    all.add(typed());
    all.add(hosted());
    all.add(failing("unauthenticated", Failure.Kind.AUTHENTICATION));
    all.add(failing("rate-limited", Failure.Kind.RATE_LIMITED));
    all.add(failing("quota", Failure.Kind.QUOTA_EXHAUSTED));
    all.add(failing("no-model", Failure.Kind.MODEL_UNAVAILABLE));
    all.add(failing("outage", Failure.Kind.PROVIDER_ERROR));
    all.add(failing("bad-request", Failure.Kind.INVALID_REQUEST));
    all.add(failing("overflow", Failure.Kind.CONTEXT_OVERFLOW));
    return all;
  }

  private static Scenario failing(String name, Failure.Kind kind) {
    return new Scenario(
        name,
        Access.READ_ONLY,
        "Hello",
        real -> real.model.fallback(real.error(kind).withHeader("retry-after-ms", "1")),
        script -> script.fails(kind));
  }

  @Override
  public String toString() {
    return name;
  }
}
