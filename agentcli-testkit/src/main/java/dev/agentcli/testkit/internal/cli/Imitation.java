package dev.agentcli.testkit.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Connection;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.Filler;
import dev.agentcli.testkit.internal.Transcript;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One process of an imitated CLI. It reads a command line as the real one does, and says a script's
 * steps in that CLI's wire format. Any method may end the process by throwing {@link Exit}.
 */
public abstract class Imitation {
  private static final Usage PER_RESPONSE = Usage.of(100, 20);
  private static final String PADDING = "agentcli-padding";

  final Connection process;
  final Sessions sessions;

  /** This turn's session, once {@link #join} was called. */
  String session = "";

  /** What this turn has reported so far. */
  Usage used = Usage.UNKNOWN;

  private Workspace workspace = new Workspace(Access.READ_ONLY, List.of(), false);
  private Usage earlier = Usage.UNKNOWN;
  private Optional<Usage> scriptedUsage = Optional.empty();
  private boolean begun;
  private long padding;
  private int ids;

  Imitation(Connection process, Sessions sessions) {
    this.process = process;
    this.sessions = sessions;
  }

  /**
   * Answers a probe or rejects the command line, and exits; or else reads up to a turn's prompt.
   *
   * @throws UnsupportedOperationException for what the real CLI may do, and this one cannot
   */
  public abstract Call open() throws InterruptedException;

  /** Prints the records that start a turn. */
  abstract void start();

  abstract void message(String text);

  abstract void reasoning(String text);

  abstract void tool(Action action, Action.Effect effect);

  /** Prints the ending of a failure of one of this CLI's own kinds, and gives the exit code. */
  abstract int failure(Failure.Kind kind, Optional<Duration> retryAfter);

  abstract void success();

  abstract String sessionOf(Json record);

  /** Whether a resume of an unknown session runs in a new one, where most CLIs fail. */
  public boolean runsUnknownSessions() {
    return false;
  }

  /** Waits as the CLI does between its final record and its exit. */
  public void awaitDismissal() throws InterruptedException {}

  /** A recorded record as this process should print it, or empty to leave it out. */
  Optional<Json> restate(Json record) {
    return Optional.of(record);
  }

  /** Leaves the output at a point where a turn cannot be taken as finished. */
  void breakOff() {}

  public final boolean knows(Call call) {
    return call.session().map(sessions::has).orElse(true);
  }

  /** Has the whole turn report this usage, in place of a fixed amount for each response. */
  public final void reports(Usage usage) {
    scriptedUsage = Optional.of(usage);
  }

  public final void begin() {
    if (!begun) {
      begun = true;
      sessions.put(session, process.directory(), total());
      start();
    }
  }

  public final void says(String text) {
    begin();
    message(text);
  }

  public final void reasons(String text) {
    begin();
    reasoning(text);
  }

  public final void acts(Action action) {
    begin();
    tool(action, workspace.apply(action));
  }

  /** Reads a file that is not there, with a result of this size that is never held in memory. */
  public final void readsOversized(long bytes) {
    begin();
    padding = bytes;
    tool(new Action.Read(resolve("oversized.txt")), new Action.Effect(Action.Status.DONE, PADDING));
  }

  public final Path resolve(String path) {
    return workspace.roots().get(0).resolve(path).normalize();
  }

  /** Ends the turn badly, and gives the exit code. */
  public final int fails(Failure.Kind kind, Optional<Duration> retryAfter) {
    switch (kind) {
      case CLI_ERROR -> throw reject(1, "Error: the script has the CLI fail");
      case PROTOCOL -> throw new Exit(0);
      case INCOMPLETE -> {
        begin();
        breakOff();
        throw new Exit(0);
      }
      case SESSION_NOT_FOUND, SESSION_BUSY -> {}
      default -> begin();
    }
    return failure(kind, retryAfter);
  }

  public final void completes() {
    begin();
    success();
  }

  /** Plays a recorded turn in this process's session. The handshake is already done. */
  public final int replays(Transcript turn, boolean paced) throws InterruptedException {
    sessions.put(session, process.directory(), total());
    Optional<String> recorded =
        turn.entries().stream()
            .map(entry -> sessionOf(entry.json()))
            .filter(id -> !id.isEmpty())
            .findFirst();
    List<Transcript.Entry> entries = new ArrayList<>();
    for (Transcript.Entry entry : turn.entries()) {
      Transcript.Entry own =
          entry.withText(
              recorded.map(id -> entry.text().replace(id, session)).orElse(entry.text()));
      if (own.isRecord()) {
        restate(own.json())
            .map(record -> record.equals(own.json()) ? own : own.withText(record + "\n"))
            .ifPresent(entries::add);
      } else if (own.channel() == Transcript.Channel.OUT
          || own.channel() == Transcript.Channel.ERR) {
        entries.add(own);
      }
    }
    return turn.withEntries(entries).play(process, paced);
  }

  final boolean hasBegun() {
    return begun;
  }

  /** Takes up the session that the command line names, or a fork of it, or else a new one. */
  final void join(Optional<String> named, boolean fork, String newId) {
    session = fork ? newId : named.orElse(newId);
    earlier = named.map(sessions::total).orElse(Usage.UNKNOWN);
  }

  /** Describes the turn, and confines its actions to match. */
  final Call call(Call call, List<String> extraDirectories, boolean sandboxed) {
    List<Path> roots = new ArrayList<>(List.of(call.directory()));
    extraDirectories.forEach(extra -> roots.add(call.directory().resolve(extra)));
    workspace = new Workspace(call.access(), roots, sandboxed);
    return call;
  }

  /** Counts one response of the model, and gives its usage. */
  final Usage respond(boolean last) {
    return count(expected(last));
  }

  final Usage expected(boolean last) {
    return scriptedUsage.map(usage -> last ? usage : Usage.of(0, 0)).orElse(PER_RESPONSE);
  }

  final Usage count(Usage usage) {
    used = used.plus(usage);
    sessions.put(session, process.directory(), total());
    return usage;
  }

  /** The session's usage, this turn's included. */
  final Usage total() {
    return earlier.plus(used);
  }

  final String nextId(String prefix) {
    return prefix + ids++;
  }

  /** Prints a probe's answer, for the caller to throw what it returns. */
  final Exit answer(Object text) {
    process.println(text.toString());
    return new Exit(0);
  }

  final Exit reject(int status, String message) {
    process.errorln(message);
    return new Exit(status);
  }

  final UnsupportedOperationException notImitated() {
    return new UnsupportedOperationException("The fake does not imitate " + process.arguments());
  }

  final void print(Json record) {
    String line = record.toString();
    int at = padding > 0 ? line.indexOf(PADDING) : -1;
    if (at >= 0) {
      process.stdout(line.substring(0, at).getBytes(UTF_8));
      Filler.write(padding, "x", process::stdout);
      padding = 0;
    }
    process.println(at < 0 ? line : line.substring(at + PADDING.length()));
  }

  /** JSON from a template with ' for each quote and $ for each value. */
  static Json json(String template, @Nullable Object... values) {
    String[] pieces = template.replace('\'', '"').split("\\$", -1);
    StringBuilder text = new StringBuilder(pieces[0]);
    for (int i = 1; i < pieces.length; i++) {
      text.append(Json.of(values[i - 1])).append(pieces[i]);
    }
    Json json = Json.parse(text.toString());
    if (!json.exists() || values.length != pieces.length - 1) {
      throw new IllegalArgumentException("Not a template for " + values.length + ": " + template);
    }
    return json;
  }

  static long input(Usage usage) {
    return usage.inputTokens().orElse(0);
  }

  static long cached(Usage usage) {
    return usage.cachedInputTokens().orElse(0);
  }

  static long written(Usage usage) {
    return usage.cacheWriteTokens().orElse(0);
  }

  static long output(Usage usage) {
    return usage.outputTokens().orElse(0);
  }

  static long thought(Usage usage) {
    return usage.reasoningTokens().orElse(0);
  }

  static BigDecimal cost(Usage usage) {
    return usage.costUsd().orElse(BigDecimal.ZERO);
  }

  static BigDecimal seconds(Duration duration) {
    return new BigDecimal(
        BigDecimal.valueOf(duration.toMillis(), 3).stripTrailingZeros().toPlainString());
  }
}
