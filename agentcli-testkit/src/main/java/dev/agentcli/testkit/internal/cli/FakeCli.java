package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.testkit.internal.cli.Wire.costing;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.Filler;
import dev.agentcli.testkit.internal.Threads;
import dev.agentcli.testkit.internal.TurnOver;
import dev.agentcli.testkit.internal.record.Replayer;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/**
 * One process of an imitated CLI. It reads a command line as the real one does, and says a script's
 * steps in that CLI's wire format. Any method may end the turn by throwing {@link TurnOver}, or the
 * process by throwing {@link Exit}.
 */
public abstract class FakeCli {
  private static final Usage PER_RESPONSE = Usage.of(100, 20);
  private static final String PADDING = "agentcli-padding";
  private static final int MAX_DELTAS = 32;

  public final Connection process;
  public final FakeState state;
  public final Sessions sessions;
  public final CallBuilder nextCall;
  public final Chat chat = new Chat(this);

  /** This turn's session, once {@link #join} was called. */
  protected String session = "";

  /** What this turn has reported so far. */
  protected Usage used = Usage.UNKNOWN;

  /** What has been streamed of the message that is open. */
  public final StringBuilder streamed = new StringBuilder();

  private Usage earlier = Usage.UNKNOWN;
  private Optional<Usage> scriptedUsage = Optional.empty();
  private Usage scriptedCost = Usage.UNKNOWN;
  private boolean warm;
  private boolean begun;
  private boolean speaking;
  private long padding;
  private int ids;

  protected FakeCli(Connection process, FakeState state) {
    this.process = process;
    this.state = state;
    sessions = state.sessions;
    nextCall = new CallBuilder(process);
  }

  /**
   * Answers a probe or rejects the command line, and exits; or else reads up to a turn's prompt.
   *
   * @throws UnsupportedOperationException for what the real CLI may do, and this one cannot
   */
  public abstract Call open() throws InterruptedException;

  /** After a turn that ended with this status, exits, or else reads up to the next prompt. */
  public Call next(int status) throws InterruptedException {
    throw new Exit(status);
  }

  protected ChatWire chatWire() {
    return ChatWire.NONE;
  }

  /** Prints the records that start a turn. */
  protected abstract void start();

  /** A message begins. Its deltas follow, and then the whole of it. */
  protected void messageStarts() {}

  protected void delta(String piece) {}

  protected abstract void message(String text);

  protected abstract void reasoning(String text);

  /** Gives a typed answer. */
  protected void value(Json value) {
    says(value.toString());
  }

  /**
   * What the settings make of an action.
   *
   * @param risky whether the script has it need approval wherever the CLI leaves that open
   */
  protected abstract Action.Rule rule(Action action, boolean risky);

  /** Prints what comes before a tool runs or asks. */
  protected void toolStarts(Action action, Action.Rule rule) {}

  /** Whether {@link #toolStarts} comes ahead of the hook, with the model's own input. */
  protected boolean startsToolsBeforeHook() {
    return true;
  }

  /** Asks the host's hook, if the CLI was given one. */
  protected ToolDecision beforeTool(Action action) throws InterruptedException {
    return ToolDecision.proceed();
  }

  /** Prints what comes of a call that the hook has denied. */
  protected void stoppedByHook(Action action, String reason) {
    tool(action, new Action.Effect(Action.Status.FAILED, reason));
  }

  /** Asks the host, and carries out the action if that is allowed. */
  protected Action.Effect ask(Action action) throws InterruptedException {
    return Action.Effect.DENIED;
  }

  protected abstract void tool(Action action, Action.Effect effect);

  /** The host has denied the call that has just ended. */
  protected void afterDenial() throws InterruptedException {}

  /** Ends the turn here if it was interrupted. */
  protected void checkpoint() {}

  /** Prints the ending of a failure of one of this CLI's own kinds, and gives the exit code. */
  protected abstract int failure(Failure.Kind kind, Optional<Duration> retryAfter);

  protected abstract void success();

  protected abstract String sessionOf(Json record);

  /** Whether a resume of an unknown session runs in a new one, where most CLIs fail. */
  public boolean runsUnknownSessions() {
    return false;
  }

  /** Prints nothing of the turn until the future is done. */
  public void pause(CompletableFuture<?> until) throws InterruptedException {
    Threads.await(until);
  }

  /** A recorded record as this process should print it, or empty to leave it out. */
  protected Optional<Json> restate(Json record) {
    return Optional.of(record);
  }

  /** Leaves the output at a point where a turn cannot be taken as finished. */
  protected void breakOff() {}

  /** Whether these arguments start a server for a two-way protocol, and not one turn. */
  public static boolean isServer(List<String> arguments) {
    return !arguments.isEmpty() && Set.of("app-server", "acp").contains(arguments.get(0));
  }

  /** For a turn that was started with these arguments, and is to replay a fixture. */
  public static UnsupportedOperationException otherProtocol(List<String> arguments) {
    return new UnsupportedOperationException(
        "The engine needs its %s protocol, and the fixture is of the other. Record it with this agent's options"
            .formatted(isServer(arguments) ? "two-way" : "one-way"));
  }

  public final boolean knows(Call call) {
    return warm || call.session().map(sessions::has).orElse(true);
  }

  /** Has the whole turn report this usage, in place of a fixed amount for each response. */
  public final void reports(Usage usage) {
    scriptedUsage = Optional.of(usage);
  }

  public final void costs(BigDecimal usd) {
    scriptedCost = costing(usd);
  }

  public final void begin() {
    if (!begun) {
      begun = true;
      save();
      chat.savePrompt();
      start();
    }
  }

  public final void streams(String piece) {
    begin();
    if (!speaking) {
      chat.takeSteering();
      speaking = true;
      messageStarts();
    }
    streamed.append(piece);
    if (!piece.isEmpty()) {
      delta(piece);
    }
  }

  /** Streams the text by words, or by runs of them if it is long, and ends the message. */
  public final void says(String text) {
    int start = 0;
    do {
      int space = text.indexOf(' ', start + text.length() / MAX_DELTAS);
      int end = space < 0 ? text.length() : space + 1;
      streams(text.substring(start, end));
      start = end;
    } while (start < text.length());
    endMessage();
  }

  /** The model is asked again, and so gets what the host has sent meanwhile. */
  final void startStep() {
    endMessage();
    chat.takeSteering();
  }

  final void endMessage() {
    begin();
    if (speaking) {
      speaking = false;
      String text = streamed.toString();
      streamed.setLength(0);
      message(text);
      chat.remember(Sessions.Entry.Kind.MODEL, text);
    }
  }

  public final void answers(Json value) {
    startStep();
    value(value);
  }

  public final void reasons(String text) {
    startStep();
    reasoning(text);
  }

  public final void acts(Action action, boolean risky) throws InterruptedException {
    startStep();
    if (action instanceof Action.Shell shell && rule(shell, risky) == Action.Rule.DENY) {
      // Where its own shell is off, the model has the host's.
      Optional<Action> call = new HostToolCalls(this).asCall(shell, risky);
      use(call.orElse(action), risky && call.isEmpty());
    } else {
      use(action, risky);
    }
  }

  /** Plays one call of a tool, from its start to its end. */
  protected void use(Action asked, boolean risky) throws InterruptedException {
    if (startsToolsBeforeHook()) {
      toolStarts(asked, rule(asked, risky));
    }
    ToolDecision decision = beforeTool(asked);
    if (decision.isDenied()) {
      stoppedByHook(asked, decision.reason());
    } else {
      Action action =
          decision.input().map(input -> asked.withInput(input, nextCall.directory)).orElse(asked);
      Action.Rule rule = rule(action, risky);
      if (!startsToolsBeforeHook()) {
        toolStarts(action, rule);
      }
      Action.Effect effect =
          switch (rule) {
            case ALLOW -> perform(action);
            case ASK -> ask(action);
            case DENY -> Action.Effect.DENIED;
          };
      tool(action, effect);
      if (effect.status() == Action.Status.DECLINED) {
        checkpoint();
        afterDenial();
      }
    }
    checkpoint();
    chat.fetchSteering();
  }

  /** Carries out an action that is allowed. */
  public final Action.Effect perform(Action action) throws InterruptedException {
    return action instanceof Action.Mcp mcp && mcp.server().equals(HostServer.NAME)
        ? new HostToolCalls(this).call(mcp)
        : nextCall.workspace().apply(action);
  }

  /** Sends an MCP request to the server of the host's tools, and gives the response. */
  protected Json askHost(Json request) throws InterruptedException {
    McpServer.Http host = nextCall.httpServer(HostServer.NAME).orElseThrow();
    return await(HostClient.post(host.url(), host.headers(), request));
  }

  /** Waits for the host's answer, unless it interrupts the turn. */
  public final Json await(CompletableFuture<Json> answer) throws InterruptedException {
    pause(answer);
    return answer.join();
  }

  /** Reads a file that is not there, with a result of this size that is never held in memory. */
  public final void readsOversized(long bytes) {
    endMessage();
    Action read = new Action.Read(resolve("oversized.txt"));
    toolStarts(read, Action.Rule.ALLOW);
    padding = bytes;
    tool(read, new Action.Effect(Action.Status.DONE, PADDING));
  }

  public final Path resolve(String path) {
    return PathText.resolve(nextCall.directory, path).normalize();
  }

  /** Ends the turn badly, and gives the exit code. */
  public final int fails(Failure.Kind kind, Optional<Duration> retryAfter) {
    switch (kind) {
      case CLI_ERROR, PROTOCOL -> {
        return breakDown(kind);
      }
      case INCOMPLETE -> {
        begin();
        breakOff();
        throw new Exit(0);
      }
      case SESSION_NOT_FOUND, SESSION_BUSY -> {}
      case OUTPUT_LIMIT, REFUSED, LIMIT_REACHED, PERMISSION_DENIED, INVALID_OUTPUT -> endMessage();
      default -> begin();
    }
    return failure(kind, retryAfter);
  }

  /** Fails as {@code CLI_ERROR} or {@code PROTOCOL}, before anything of the turn is printed. */
  protected int breakDown(Failure.Kind kind) {
    throw kind == Failure.Kind.PROTOCOL
        ? new Exit(0)
        : reject(1, "Error: the script has the CLI fail");
  }

  public final void completes() {
    endMessage();
    success();
  }

  /** Plays a recorded turn in this process's session. The handshake is already done. */
  public final int replays(Transcript recorded, boolean paced) throws InterruptedException {
    if (!speaksAs(recorded)) {
      throw otherProtocol(process.arguments());
    }
    save();
    chat.savePrompt();
    Optional<String> id =
        recorded.entries().stream()
            .map(entry -> sessionOf(entry.json()))
            .filter(found -> !found.isEmpty())
            .findFirst();
    return replay(
        recorded,
        entry -> id.map(old -> entry.withText(entry.text().replace(old, session))).orElse(entry),
        paced);
  }

  protected boolean speaksAs(Transcript recorded) {
    return isServer(recorded.arguments()) == isServer(process.arguments());
  }

  protected int replay(
      Transcript recorded, UnaryOperator<Transcript.Entry> inSession, boolean paced)
      throws InterruptedException {
    List<Transcript.Entry> entries =
        recorded.entries().stream()
            .map(inSession)
            .flatMap(entry -> restated(entry).stream())
            .toList();
    return new Replayer(process).play(recorded.withEntries(entries), paced);
  }

  /** Empty for what the host sent. */
  public final Optional<Transcript.Entry> restated(Transcript.Entry entry) {
    if (entry.isRecord()) {
      return restate(entry.json())
          .map(record -> record.equals(entry.json()) ? entry : entry.withText(record + "\n"));
    }
    return Optional.of(entry)
        .filter(
            e -> e.channel() == Transcript.Channel.OUT || e.channel() == Transcript.Channel.ERR);
  }

  public final String session() {
    return session;
  }

  public final boolean hasBegun() {
    return begun;
  }

  /** Takes up the session that the call names, or a fork of it, or else a new one. */
  public final void join(String newId) {
    session = nextCall.fork ? newId : nextCall.session.orElse(newId);
    earlier = nextCall.session.map(sessions::total).orElse(Usage.UNKNOWN);
    if (nextCall.fork && nextCall.session.isPresent() && !nextCall.ephemeral) {
      List<Sessions.Entry> source = sessions.history(nextCall.session.get());
      sessions.setHistory(session, source.stream().limit(nextCall.forkLength).toList());
    }
  }

  /** Forgets the turn that has ended. */
  public final void rewind() {
    warm = true;
    chat.turnEnded();
    earlier = total();
    used = Usage.UNKNOWN;
    scriptedUsage = Optional.empty();
    scriptedCost = Usage.UNKNOWN;
    begun = false;
    speaking = false;
    streamed.setLength(0);
    nextCall.continueIn(session);
  }

  /** Whether the host gave this server, and it started. */
  public final boolean isConnected(String server) {
    return nextCall.mcpServers.stream().anyMatch(given -> given.name().equals(server))
        && !state.brokenServers.contains(server);
  }

  public final Optional<String> brokenServer() {
    return nextCall.mcpServers.stream()
        .map(McpServer::name)
        .filter(name -> !isConnected(name))
        .findFirst();
  }

  /** Stays silent until the host, which reads stderr at its own pace, ends the process. */
  public final void awaitEnd() throws InterruptedException {
    Threads.await(new CompletableFuture<>());
  }

  /** Counts one response of the model, and gives its usage. */
  public final Usage respond(boolean last) {
    return count(expected(last));
  }

  protected final boolean hasScriptedUsage() {
    return scriptedUsage.isPresent();
  }

  public final Usage expected(boolean last) {
    return scriptedUsage
        .map(usage -> last ? usage : Usage.of(0, 0))
        .orElse(PER_RESPONSE)
        .plus(last ? scriptedCost : Usage.UNKNOWN);
  }

  public final Usage count(Usage usage) {
    used = used.plus(usage);
    save();
    return usage;
  }

  public final void save() {
    if (!nextCall.ephemeral) {
      sessions.put(session, nextCall.directory, total());
    }
  }

  /** The session's usage, this turn's included. */
  public final Usage total() {
    return earlier.plus(used);
  }

  public final String nextId(String prefix) {
    return prefix + ids++;
  }

  /** A file that the command line names. Every CLI stops if it cannot read one. */
  public final String read(String file) {
    try {
      return Files.readString(PathText.resolve(process.directory(), file));
    } catch (IOException e) {
      throw reject(1, "Error: cannot read " + file);
    }
  }

  /** A setting that is either a JSON object or the name of a file with one. */
  public final Json jsonOrFile(String setting) {
    Json json = Json.parse(setting.startsWith("{") ? setting : read(setting));
    if (!json.isObject()) {
      throw reject(1, "Error: not valid JSON: " + setting);
    }
    return json;
  }

  /** Prints a probe's answer, for the caller to throw what it returns. */
  public final Exit answer(Object text) {
    process.println(text.toString());
    return new Exit(0);
  }

  public final Exit reject(int status, String message) {
    process.errorln(message);
    return new Exit(status);
  }

  public final UnsupportedOperationException notImitated() {
    return notImitated(process.arguments());
  }

  protected static UnsupportedOperationException notImitated(Object what) {
    return new UnsupportedOperationException("The fake does not imitate " + what);
  }

  public final void print(Json record) {
    String line = record.toString();
    int at = padding > 0 ? line.indexOf(PADDING) : -1;
    if (at >= 0) {
      process.stdout(line.substring(0, at).getBytes(UTF_8));
      Filler.write(padding, "x", process::stdout);
      padding = 0;
    }
    process.println(at < 0 ? line : line.substring(at + PADDING.length()));
  }
}
