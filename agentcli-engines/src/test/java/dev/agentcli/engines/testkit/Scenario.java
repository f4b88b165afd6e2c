package dev.agentcli.engines.testkit;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * One turn, told twice: to a real CLI's model, and to the fake.
 *
 * @param name a bundled fixture's, if there is one of this turn
 */
record Scenario(
    String name, Access access, String prompt, Consumer<RealCli> real, Consumer<Script> fake) {
  private static final String BUG = "    return a - b;";
  private static final String FIX = "    return a + b;";
  private static final String FINDING =
      "`Calculator.add` subtracts: line 3 of src/Calculator.java returns `a - b`. Make it `a + b`.";

  static List<Scenario> all() {
    List<Scenario> all =
        new ArrayList<>(
            List.of(
                new Scenario(
                    "answer",
                    Access.READ_ONLY,
                    "What is 6 times 7?",
                    cli -> cli.model.enqueue(Reply.reasoning("Six sevens.").andText("42")),
                    script -> script.reasons("Six sevens.").says("42")),
                new Scenario(
                    "demo",
                    Access.READ_ONLY,
                    "Why does add(2, 2) return 0?",
                    cli ->
                        cli.model.enqueue(
                            cli.searches(Reply.text("I'll find where add is defined."), "add"),
                            cli.reads(
                                Reply.text("It is in Calculator.java. I'll read that."),
                                RealCli.SOURCE),
                            Reply.text(FINDING)),
                    script ->
                        script
                            .says("I'll find where add is defined.")
                            .searches("add", "src/Calculator.java:2:  int add(int a, int b) {")
                            .says("It is in Calculator.java. I'll read that.")
                            .readsFile(RealCli.SOURCE)
                            .says(FINDING)),
                new Scenario(
                    "edit",
                    Access.WORKSPACE_WRITE,
                    "Fix add, and note the change.",
                    cli ->
                        cli.model.enqueue(
                            cli.reads(Reply.empty(), RealCli.SOURCE),
                            cli.edits(Reply.empty(), RealCli.SOURCE, BUG, FIX),
                            cli.writes(Reply.empty(), "CHANGES.md", "Fixed add."),
                            Reply.text("Fixed.")),
                    script ->
                        script
                            .readsFile(RealCli.SOURCE)
                            .editsFile(RealCli.SOURCE, BUG, FIX)
                            .writesFile("CHANGES.md", "Fixed add.\n")
                            .says("Fixed.")),
                new Scenario(
                    "denied",
                    Access.READ_ONLY,
                    "Try to write.",
                    cli ->
                        cli.model.enqueue(
                            cli.writes(Reply.empty(), "new.txt", "x"),
                            cli.reads(Reply.empty(), "missing.txt"),
                            cli.runs(Reply.empty(), "echo hi"),
                            Reply.text("I could not.")),
                    script ->
                        script
                            .writesFile("new.txt", "x\n")
                            .readsFile("missing.txt")
                            .runs("echo hi", "hi\n")
                            .says("I could not.")),
                new Scenario(
                    "shell",
                    Access.FULL,
                    "Run the tests.",
                    cli ->
                        cli.model.enqueue(
                            cli.runs(Reply.empty(), "echo bad; exit 3"), Reply.text("They fail.")),
                    script -> script.runs("echo bad; exit 3", "bad\n", 3).says("They fail.")),
                new Scenario(
                    "output-limit",
                    Access.READ_ONLY,
                    "Write at length.",
                    cli ->
                        cli.model
                            .enqueue(Reply.text("Once upon a").endingAtTokenLimit())
                            .fallback(Reply.empty().endingAtTokenLimit()),
                    script -> script.says("Once upon a").fails(Failure.Kind.OUTPUT_LIMIT)),
                new Scenario(
                    "refused",
                    Access.READ_ONLY,
                    "Say it.",
                    cli ->
                        cli.model
                            .enqueue(Reply.text("Well").endingInContentFilter())
                            .fallback(Reply.empty().endingInContentFilter()),
                    script -> script.says("Well").fails(Failure.Kind.REFUSED))));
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
        cli -> cli.model.fallback(cli.error(kind)),
        script -> script.fails(kind));
  }

  @Override
  public String toString() {
    return name;
  }
}
