package dev.agentcli.testkit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.Usage;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.internal.Filler;
import dev.agentcli.testkit.internal.TurnOver;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.fake.Dialect;
import dev.agentcli.testkit.internal.fake.ScriptRun;
import dev.agentcli.testkit.internal.fake.Steps;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * What a {@link FakeAgent} does in one turn: steps in order, said in the engine's own wire format.
 * Unless its last step ends it otherwise, the turn completes, and its last message is the answer.
 * Finish a script before starting the turn that plays it.
 *
 * <p>Paths are relative to the turn's directory. A step after one that ends the turn throws {@link
 * IllegalStateException}.
 */
public final class Script {
  /** Failures that a CLI meets before it prints anything. */
  private static final Set<Failure.Kind> AT_START =
      EnumSet.of(
          Failure.Kind.CLI_ERROR,
          Failure.Kind.PROTOCOL,
          Failure.Kind.SESSION_NOT_FOUND,
          Failure.Kind.SESSION_BUSY);

  private final String engine;
  private final Optional<Dialect> dialect;
  private final Steps steps;
  private Optional<String> ending = Optional.empty();
  private boolean begun;

  Script(String engine, Optional<Dialect> dialect, Steps steps) {
    this.steps = steps;
    this.engine = engine;
    this.dialect = dialect;
  }

  /** A whole message from the model, streamed by words where the CLI streams. */
  public Script says(String text) {
    return speaks(cli -> cli.says(text));
  }

  /**
   * One delta of a message. The next {@link #says} adds to that message and ends it, so a gate
   * between the two holds the turn in the middle of a message.
   */
  public Script streams(String piece) {
    return speaks(cli -> cli.streams(piece));
  }

  /** The typed answer, in the form in which this CLI gives one. It need not fit the schema. */
  public Script answers(Json value) {
    return speaks(cli -> cli.answers(value));
  }

  /**
   * As {@link #answers(Json)}, from JSON text.
   *
   * @throws IllegalArgumentException if it is not JSON
   */
  public Script answers(String json) {
    Json value = Json.parse(json);
    if (!value.exists()) {
      throw new IllegalArgumentException("Not JSON: " + json + ". For such an answer, use says()");
    }
    return answers(value);
  }

  /** A piece of reasoning. Antigravity prints none. */
  public Script reasons(String text) {
    return speaks(cli -> cli.reasons(text));
  }

  /** Reads a real file. If there is none, the tool fails and the turn goes on. */
  public Script readsFile(String path) {
    return speaks(cli -> cli.acts(new Action.Read(cli.resolve(path)), false));
  }

  /** Reports a search with this output. Nothing is searched. */
  public Script searches(String pattern, String output) {
    return speaks(cli -> cli.acts(new Action.Search(pattern, output), false));
  }

  /** As {@link #runs(String, String, int)}, with exit code 0. */
  public Script runs(String command, String output) {
    return runs(command, output, 0);
  }

  /**
   * Reports a shell command with this result. Nothing is run, even if a handler allows it. At a
   * confined access level the tool fails unless the turn has a shell.
   */
  public Script runs(String command, String output, int exitCode) {
    return speaks(cli -> cli.acts(new Action.Shell(command, output, exitCode), false));
  }

  /** Writes a real file, if the turn's access level allows that, or else its approval handler. */
  public Script writesFile(String path, String content) {
    return speaks(cli -> cli.acts(new Action.Write(cli.resolve(path), content), false));
  }

  /** As {@link #writesFile}, replacing text that occurs exactly once in the file. */
  public Script editsFile(String path, String oldText, String newText) {
    return speaks(cli -> cli.acts(new Action.Edit(cli.resolve(path), oldText, newText), false));
  }

  /**
   * As {@link #runs(String, String)}, for a command that needs approval on every CLI and at every
   * level but {@code FULL}. Where nobody can be asked it is denied.
   */
  public Script asksToRun(String command, String output) {
    return speaks(cli -> cli.acts(new Action.Shell(command, output, 0), true));
  }

  /**
   * As {@link #writesFile}, for a write that needs approval at {@code AS_CONFIGURED} too. No CLI
   * asks about what {@code WORKSPACE_WRITE} or {@code FULL} allows.
   */
  public Script asksToWrite(String path, String content) {
    return speaks(cli -> cli.acts(new Action.Write(cli.resolve(path), content), true));
  }

  /**
   * Reports a call of an MCP tool with this result. No server is started. If the agent has no such
   * server, the tool fails.
   *
   * @throws IllegalArgumentException on Antigravity, which takes no servers, or if the input is no
   *     object
   */
  public Script callsMcpTool(String server, String tool, Json input, String output) {
    if (requireDialect() == Dialect.ANTIGRAVITY) {
      throw new IllegalArgumentException("antigravity cannot be given MCP servers");
    } else if (!input.isObject()) {
      throw new IllegalArgumentException("The input of " + tool + " is not a JSON object");
    }
    return speaks(cli -> cli.acts(new Action.Mcp(server, tool, input, output), false));
  }

  /**
   * Calls one of the agent's host tools for real, and reports its result or its error. If the agent
   * has no such tool, the call fails.
   *
   * @throws IllegalArgumentException as {@link #callsMcpTool} does
   */
  public Script callsHostTool(String name, Json input) {
    return callsMcpTool(HostServer.NAME, name, input, "");
  }

  /** Waits until the host steers the turn. The next step takes the message in. */
  public Script awaitsSteering() {
    return speaks(cli -> cli.chat.awaitSteering());
  }

  /**
   * Asks the user, and waits for the answer; see {@link FakeAgent#answers()}. If the agent has no
   * handler for questions, nothing happens.
   */
  public Script asks(String question, String... choices) {
    List<String> labels = List.of(choices);
    return speaks(cli -> cli.chat.asks(question, labels));
  }

  /** Compacts the context, as a CLI does by itself when that is full. */
  public Script compacts() {
    return speaks(cli -> cli.chat.compacts());
  }

  /**
   * Reports a subscription's windows. Claude Code has any number, Codex two at most, and the others
   * none.
   */
  public Script reportsQuota(Quota... windows) {
    List<Quota> all = List.of(windows);
    return speaks(cli -> cli.chat.reportsQuota(all));
  }

  /** The size of the model's context, by default 200,000 tokens. {@link #uses} fills it. */
  public Script hasContextLimit(long tokens) {
    requireDialect();
    steps.addSetting(run -> run.cli().chat.contextLimit = tokens);
    return this;
  }

  /**
   * The turn's cost, which comes with its last response. Codex, Antigravity, Copilot and Gemini
   * report none.
   */
  public Script costs(BigDecimal usd) {
    requireDialect();
    steps.addSetting(run -> run.cli().costs(usd));
    return this;
  }

  /**
   * The whole turn's usage, as far as the CLI reports such figures. By default each response of the
   * model uses 100 tokens of input and 20 of output, and each tool ends a response.
   */
  public Script uses(Usage usage) {
    requireDialect();
    steps.addSetting(run -> run.cli().reports(usage));
    return this;
  }

  /**
   * Ends the turn as the CLI does on this failure.
   *
   * @throws IllegalArgumentException unless the kind is one of {@link FakeAgent#failureKinds()}
   * @throws IllegalStateException if it can only happen at the start, and the turn has begun
   */
  public Script fails(Failure.Kind kind) {
    return fails(kind, Optional.empty());
  }

  /**
   * Fails as {@code RATE_LIMITED}. Claude Code gives the delay only in a retry event, and OpenCode
   * 2 not at all.
   */
  public Script rateLimited(Duration retryAfter) {
    return fails(Failure.Kind.RATE_LIMITED, Optional.of(retryAfter));
  }

  private Script fails(Failure.Kind kind, Optional<Duration> retryAfter) {
    Dialect cli = requireDialect();
    if (!cli.failures().contains(kind)) {
      throw new IllegalArgumentException(
          cli.id() + " has no way to report " + kind + ", only " + cli.failures());
    }
    if (begun && AT_START.contains(kind)) {
      throw new IllegalStateException(kind + " happens before a turn begins, so script it first");
    }
    if (kind == Failure.Kind.SESSION_NOT_FOUND || kind == Failure.Kind.SESSION_BUSY) {
      steps.failSession(kind);
    }
    return ends(
        "fails",
        run -> {
          throw new TurnOver(run.cli().fails(kind, retryAfter));
        });
  }

  /**
   * Replays one of {@link Fixture#BUNDLED}, on whichever protocol the engine chooses. A fake of any
   * ACP agent plays OpenCode 2's.
   */
  public Script replays(String name) {
    if (requireDialect() == Dialect.ACP) {
      Fixture fixture = Fixture.bundledTwoWay("opencode2", name);
      return replays(run -> fixture);
    }
    String cli = requireDialect().id();
    Fixture oneWay = Fixture.bundled(cli, name);
    return replays(
        run ->
            FakeCli.isServer(run.process.arguments()) ? Fixture.bundledTwoWay(cli, name) : oneWay);
  }

  /**
   * Replays a fixture's turn, at once, in this call's directory and session. It changes no file. Of
   * a conversation, each replay in one process plays the next turn. The engine is asked for the
   * fixture's protocol.
   *
   * @throws IllegalArgumentException if it is another engine's
   */
  public Script replays(Fixture fixture) {
    if (!fixture.engine().equals(engine)) {
      throw new IllegalArgumentException(
          "The fixture is of " + fixture.engine() + ", and the fake of " + engine);
    }
    replays(run -> fixture);
    steps.needProtocol(fixture.recording.protocol());
    return this;
  }

  private Script replays(Function<ScriptRun, Fixture> choice) {
    return ends(
        "replays",
        run -> {
          throw new TurnOver(run.replay(choice.apply(run).recording.turn()));
        });
  }

  /** Has the replay take as long as the recording did. */
  public Script atRecordedPace() {
    steps.addSetting(run -> run.paced = true);
    return this;
  }

  /** Waits, with all earlier steps printed, until the gate is released. */
  public Script waitsAt(Gate gate) {
    begun = true;
    return step(
        run -> {
          run.settle();
          run.pause(gate.arrive());
        });
  }

  /**
   * Lets this much time pass, each time that the script is played. It is for a demo that people
   * watch: a test is surer with {@link #waitsAt}.
   *
   * @throws IllegalArgumentException if the time is negative
   */
  public Script pauses(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("A pause cannot be negative: " + time);
    }
    begun = true;
    return step(
        run -> {
          run.settle();
          run.pause(
              new CompletableFuture<>().completeOnTimeout(time, time.toMillis(), MILLISECONDS));
        });
  }

  /** Stays silent until it is interrupted or stopped. */
  public Script hangs() {
    return ends(
        "hangs",
        run -> {
          run.settle();
          run.pause(new CompletableFuture<>());
        });
  }

  /** Does not exit if this is its last turn. */
  public Script lingers() {
    steps.addSetting(run -> run.lingers = true);
    return this;
  }

  /** Exits in the middle of the turn, with a code from 0 to 255. */
  public Script crashes(int exitCode) {
    if (exitCode < 0 || exitCode > 255) {
      throw new IllegalArgumentException("An exit code is from 0 to 255, not " + exitCode);
    }
    return ends("crashes", run -> run.crash(exitCode));
  }

  /** Exits with 0 halfway through the next record, which after the last step is the final one. */
  public Script cutsRecord() {
    begun = true;
    return step(
        run -> {
          run.settle();
          run.process.cutNextRecord();
        });
  }

  /** Prints a line on stdout as it stands. */
  public Script prints(String line) {
    return step(run -> run.process.println(line));
  }

  public Script printsToStderr(String line) {
    return step(run -> run.process.errorln(line));
  }

  /** Writes this many bytes of log lines on stderr. */
  public Script floodsStderr(long bytes) {
    String line = "DEBUG " + ".".repeat(121) + "\n";
    return step(run -> Filler.write(bytes, line, run.process::stderr));
  }

  /** Prints a tool's result in a record of a little over this many bytes. */
  public Script printsOversizedRecord(long bytes) {
    return speaks(cli -> cli.readsOversized(bytes));
  }

  /** From here on, only a kill ends the process early: it ignores interrupts too. */
  public Script ignoresSigterm() {
    return step(run -> run.process.ignoreSigterm());
  }

  /** Starts a process that holds both outputs open and outlives the CLI, until it is killed. */
  public Script leavesDaemon() {
    return step(ScriptRun::leaveDaemon);
  }

  private interface Speech {
    void accept(FakeCli cli) throws InterruptedException;
  }

  private Script speaks(Speech speech) {
    requireDialect();
    begun = true;
    return step(run -> speech.accept(run.cli()));
  }

  private Script ends(String name, ScriptRun.Step step) {
    step(step);
    ending = Optional.of(name);
    return this;
  }

  private Script step(ScriptRun.Step step) {
    if (ending.isPresent()) {
      throw new IllegalStateException(
          "The turn ends at " + ending.get() + "(). Call next() on the fake for another turn");
    }
    steps.add(step);
    return this;
  }

  private Dialect requireDialect() {
    return dialect.orElseThrow(
        () ->
            new IllegalStateException(
                "A fake made by replaying() knows no wire format, so it has only replays and"
                    + " faults. Use FakeAgent.of"));
  }
}
