package dev.agentcli.engines.gemini;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The model's responses, as Gemini CLI writes them to a private file. Its ACP messages say neither
 * why a response ended nor what a compaction or a subagent used.
 */
final class GeminiResponses {
  private static final String FILE = "responses.json";
  private static final int PIECE = 1 << 20;
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int POLLS = 150;

  private enum Source {
    /** Written before the prompt is answered. */
    RECORDING,
    /** For a Google account. While it records, Gemini CLI does not fetch the account's rules. */
    TELEMETRY,
    /** For a Google account whose telemetry goes where its owner wants it. */
    COPY
  }

  /**
   * Copies each record's name and counts as Gemini CLI hands it to OpenTelemetry. It takes itself
   * out of the variable, or a Gemini CLI that a command starts would write to the same file.
   */
  private static final String COPY_SCRIPT =
      """
      const fs = require('fs'), key = Symbol.for('io.opentelemetry.js.api.logs');
      const wanted = /^(event\\.name|role|finish_reasons|\\w+_token_count)$/;
      Object.defineProperty(globalThis, key, { configurable: true, set(provider) {
        Object.defineProperty(globalThis, key, { value: provider, writable: true });
        try {
          process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ ?--require "[^"]*copy\\.cjs"/, '');
          const logger = Object.getPrototypeOf(provider(1).getLogger('agentcli')), emit = logger.emit;
          logger.emit = function (record) {
            const kept = Object.entries(record.attributes ?? {}).filter(([name]) => wanted.test(name));
            const text = JSON.stringify({ attributes: Object.fromEntries(kept) }, null, 1);
            try { fs.appendFileSync(__dirname + '/responses.json', text + '\\n'); } catch {}
            return emit.call(this, record);
          };
        } catch {}
      } });
      """;

  private record Piece(GeminiUsage usage, long end) {}

  private final Source source;

  /** How many polls pass before telemetry is surely written. The start alone has some. */
  private final int pollsOfAFlush;

  private long offset;
  private GeminiUsage turn = GeminiUsage.NONE;

  /** Whether a turn ended before its responses were read, as a cancelled one does. */
  private boolean unread;

  private boolean whole;

  private GeminiResponses(Source source, int pollsOfAFlush) {
    this.source = source;
    this.pollsOfAFlush = pollsOfAFlush;
  }

  /** Has the process write its responses. */
  static GeminiResponses request(
      Plan plan,
      Command.Builder command,
      GeminiSettings settings,
      GeminiVariables variables,
      GeminiSignIn signIn,
      boolean isRecent) {
    command.privateFile(FILE, "");
    if (!signIn.isAccount()) {
      command.arguments("--record-responses=" + Command.pathOf(FILE));
      return new GeminiResponses(Source.RECORDING, 0);
    }
    String enabled = variables.get("GEMINI_TELEMETRY_ENABLED");
    if (enabled.isEmpty()
        ? GeminiSettings.value(settings.own(), "telemetry.enabled").equals(Json.of(true))
        : enabled.matches("true|1")) {
      if (!plan.isWindows()) {
        GeminiPreloads.add(plan, command, "copy.cjs", COPY_SCRIPT);
      }
      return new GeminiResponses(Source.COPY, 0);
    }
    command
        .variable("GEMINI_TELEMETRY_ENABLED", "true")
        .variable("GEMINI_TELEMETRY_TARGET", "local")
        .variable("GEMINI_TELEMETRY_USE_CLI_AUTH", "false")
        .variable("GEMINI_TELEMETRY_LOG_PROMPTS", "false")
        .variable("GEMINI_TELEMETRY_OUTFILE", Command.pathOf(FILE));
    return new GeminiResponses(Source.TELEMETRY, isRecent ? 15 : 55);
  }

  /** Passes over what an earlier turn left, and then starts a turn. */
  void begin(Out out, Consumer<Out> then) {
    Consumer<Out> start =
        later -> {
          turn = GeminiUsage.NONE;
          unread = true;
          whole = false;
          then.accept(later);
        };
    if (!unread) {
      start.accept(out);
    } else if (source == Source.TELEMETRY) {
      out.after(POLL.multipliedBy(pollsOfAFlush), later -> readMore(later, start));
    } else {
      readMore(out, start);
    }
  }

  /** Reads the turn's responses, which are at least this many and had this much input. */
  void read(int answers, long input, Out out, Consumer<Out> then) {
    poll(Math.max(answers, 1), input, 0, out, then);
  }

  private void poll(int answers, long input, int polls, Out out, Consumer<Out> then) {
    readMore(
        out,
        later -> {
          whole = turn.answers() >= answers && turn.answerInput() >= input;
          if (whole
              || source != Source.TELEMETRY
              || polls >= (offset == 0 ? pollsOfAFlush : POLLS)) {
            unread = !whole;
            then.accept(later);
          } else {
            later.after(POLL, again -> poll(answers, input, polls + 1, again, then));
          }
        });
  }

  private void readMore(Out out, Consumer<Out> then) {
    long start = offset;
    out.probe(
        probes -> readFrom(start, probes),
        (piece, later) -> {
          offset = piece.end();
          turn = turn.plus(piece.usage());
          then.accept(later);
        });
  }

  /** Takes each byte for a character, which keeps the offsets and harms no field that is read. */
  private Piece readFrom(long start, Probes probes) {
    String separator = source == Source.RECORDING ? "\n" : "\n}\n";
    Optional<Path> file = probes.privateFile(FILE);
    GeminiUsage usage = GeminiUsage.NONE;
    StringBuilder rest = new StringBuilder();
    long end = start;
    boolean more = file.isPresent();
    while (more) {
      byte[] bytes = probes.readFrom(file.get(), end + rest.length(), PIECE);
      more = bytes.length == PIECE;
      int searched = Math.max(0, rest.length() - separator.length());
      rest.append(new String(bytes, ISO_8859_1));
      int from = 0;
      for (int at = rest.indexOf(separator, searched);
          at >= 0;
          at = rest.indexOf(separator, from)) {
        Json record = Json.parse(rest.substring(from, at + separator.length()));
        usage =
            usage.plus(
                source == Source.RECORDING
                    ? GeminiUsage.ofRecorded(record)
                    : GeminiUsage.ofTelemetry(record));
        from = at + separator.length();
      }
      rest.delete(0, from);
      end += from;
    }
    return new Piece(usage, end);
  }

  /** The turn's responses, if all have been read. */
  Optional<GeminiUsage> turn() {
    return Optional.of(turn).filter(read -> whole);
  }

  /** Whether they were asked for, and the turn has none. */
  boolean isEmpty() {
    return !isOff() && turn.answers() == 0;
  }

  /** Whether nothing is copied, as behind a wrapper that drops {@code NODE_OPTIONS}. */
  boolean isOff() {
    return source == Source.COPY && offset == 0;
  }
}
