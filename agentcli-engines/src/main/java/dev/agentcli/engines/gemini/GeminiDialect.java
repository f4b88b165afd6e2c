package dev.agentcli.engines.gemini;

import dev.agentcli.Denial;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.ProviderErrors;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What Gemini CLI's messages mean. */
final class GeminiDialect implements AcpDecoder {
  static final AcpTraits TRAITS = AcpTraits.ORDERLY.withCommandMarks("/$");

  /** The model's own thoughts start with a bold subject, so none looks like this. */
  private static final Pattern RETRY =
      Pattern.compile("(?s)\\[Retry \\d+/\\d+] (.*)\\. Retrying in (\\d{1,6})s\\.\\.\\.");

  private static final Pattern MODE_NOTICE =
      Pattern.compile("\\[MODE_UPDATE] (default|autoEdit|yolo|plan)");

  /** A command's result is saved just after its end is sent. */
  private static final Duration POLL = Duration.ofMillis(50);

  private static final int POLLS = 40;

  private final GeminiResponses responses;
  private final GeminiTranscript transcript;
  private final double compactsAt;
  private final Optional<GeminiShell> shell;
  private String session = "";
  private String compaction = "";

  /** What the model was told of the commands that are about to be reported. */
  private final Map<String, String> results = Records.boundedMap();

  /** The calls that Gemini CLI itself has reported as failed. */
  private final Map<String, Boolean> failed = Records.boundedMap();

  private int answers;

  /** Whether no response has come since the last tool call. */
  private boolean afterTool;

  /** Whether the transcript was found, so that this is Gemini CLI itself and no recording. */
  private boolean isSaved;

  /** Whether the context is so full that the next prompt will start with a compaction. */
  private boolean isFull;

  /** The reason for the last retry, until a response with content has come to its end. */
  private @Nullable Failure retried;

  private boolean spokeSinceRetry;

  GeminiDialect(
      GeminiResponses responses,
      GeminiTranscript transcript,
      GeminiSettings settings,
      Optional<GeminiShell> shell) {
    this.shell = shell;
    compactsAt = settings.compactsAt();
    this.responses = responses;
    this.transcript = transcript;
  }

  void beforePrompt(String sessionId, Out out, Consumer<Out> ready) {
    if (session.equals(sessionId)) {
      responses.begin(out, ready);
    } else {
      session = sessionId;
      findCompaction(out, (isNew, later) -> responses.begin(later, ready));
    }
  }

  /** Calls back with whether the transcript has a later compaction than when it was last read. */
  private void findCompaction(Out out, BiConsumer<Boolean, Out> then) {
    String id = session;
    out.probe(
        probes -> GeminiTranscript.lastCompaction(transcript.files(id, probes), probes),
        (found, later) -> {
          boolean isNew = !found.isEmpty() && !found.equals(compaction);
          compaction = found;
          then.accept(isNew, later);
        });
  }

  /** The responses show only that something was summarised. */
  private void reportCompaction(Out out, Consumer<Out> then) {
    if (responses.turn().filter(turn -> !turn.compacted()).isPresent()) {
      then.accept(out);
      return;
    }
    findCompaction(
        out,
        (isNew, later) -> {
          if (isNew) {
            later.compacted();
          }
          then.accept(later);
        });
  }

  @Override
  public void begin() {
    retried = null;
    answers = 0;
    afterTool = false;
    failed.clear();
  }

  @Override
  public boolean intercept(Json update, Out out) {
    String text = update.get("content").string("text");
    switch (update.string("sessionUpdate")) {
      case "usage_update" -> {
        answers++;
        afterTool = false;
        isFull =
            update.integer("used").orElse(0)
                >= compactsAt * update.integer("size").orElse(Long.MAX_VALUE);
        retried = spokeSinceRetry ? null : retried;
      }
      case "tool_call", "tool_call_update" -> {
        retried = null;
        afterTool = true;
        if (update.string("status").equals("failed")) {
          failed.put(update.string("toolCallId"), true);
        }
      }
      case "agent_message_chunk" -> {
        if (MODE_NOTICE.matcher(text).matches()) {
          out.unknown();
          return true;
        }
        spokeSinceRetry = true;
      }
      case "agent_thought_chunk" -> {
        if (isRestart(update) || RETRY.matcher(text).matches()) {
          spokeSinceRetry = false;
          return true;
        }
      }
      default -> {}
    }
    return false;
  }

  private static boolean isRestart(Json update) {
    return update.string("sessionUpdate").equals("agent_thought_chunk")
        && update.get("_meta").isTrue("retry");
  }

  @Override
  public Optional<Retry> retry(Json update) {
    Matcher notice = RETRY.matcher(update.get("content").string("text"));
    if (update.string("sessionUpdate").equals("agent_thought_chunk") && notice.matches()) {
      retried = ProviderErrors.classify(0, notice.group(1), "", Failure.Kind.PROVIDER_ERROR);
      return Optional.of(
          new Retry(retried, Optional.of(Duration.ofSeconds(Long.parseLong(notice.group(2))))));
    } else if (isRestart(update) && retried == null) {
      // Most restarts follow a notice, which has been reported.
      retried = Failure.of(Failure.Kind.PROVIDER_ERROR, "The model's response broke off");
      return Optional.of(new Retry(retried, Optional.empty()));
    }
    return Optional.empty();
  }

  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    return GeminiTools.call(tool, standard);
  }

  @Override
  public void beforeToolEnd(ToolCall call, Out out, Consumer<Out> then) {
    if (call.kind() == ToolCall.Kind.SHELL && !failed.containsKey(call.id())) {
      lookUp(call.id(), POLLS, out, then);
    } else {
      then.accept(out);
    }
  }

  private record Lookup(boolean isSaved, Optional<String> result) {}

  private void lookUp(String callId, int polls, Out out, Consumer<Out> then) {
    String id = session;
    out.probe(
        probes -> {
          List<Path> files = transcript.files(id, probes);
          return new Lookup(!files.isEmpty(), GeminiTranscript.result(callId, files, probes));
        },
        (found, later) -> {
          found.result().ifPresent(result -> results.put(callId, result));
          if (found.result().isPresent() || !found.isSaved()) {
            then.accept(later);
          } else if (polls > 0) {
            later.after(POLL, again -> lookUp(callId, polls - 1, again, then));
          } else {
            later.warning("Gemini CLI saved no exit code for a command, which may have failed");
            then.accept(later);
          }
        });
  }

  @Override
  public ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    if (GeminiTools.isDeniedByPolicy(standard)) {
      out.denied(new Denial(call.name(), Records.target(call)));
    }
    String told = results.remove(call.id());
    ToolEnd end = told == null ? standard : GeminiTools.commandEnd(standard, told);
    shell.ifPresent(road -> road.ended(call.id(), end, out));
    return end;
  }

  @Override
  public void beforeVerdict(AcpSession open, Json result, Out out, Consumer<Out> then) {
    // The session's own model may be a name for a choice among several.
    out.probe(
        probes -> {
          List<Path> files = transcript.files(open.id(), probes);
          return new Lookup(!files.isEmpty(), GeminiTranscript.model(files, probes));
        },
        (model, later) -> {
          isSaved = model.isSaved();
          model.result().ifPresent(later::model);
          if (result.string("stopReason").equals("end_turn") || answers > 0) {
            Json counts = result.get("_meta").get("quota").get("token_count");
            responses.read(
                answers,
                counts.integer("input_tokens").orElse(0),
                later,
                read -> reportCompaction(read, then));
          } else {
            then.accept(later);
          }
        });
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    // Input includes the cached tokens, but output leaves the thoughts out.
    Usage reported =
        new Usage(
            standard.inputTokens(),
            standard.cachedInputTokens(),
            standard.cacheWriteTokens(),
            result.get("usage").integer("outputTokens"),
            standard.reasoningTokens(),
            Optional.empty(),
            responses.isOff());
    return responses.turn().map(GeminiUsage::total).orElse(reported);
  }

  @Override
  public boolean hasCompacted() {
    return isFull || responses.turn().filter(GeminiUsage::compacted).isPresent();
  }

  @Override
  public Failure failure(String method, Json error, Failure standard) {
    return GeminiFailures.ofError(method, standard);
  }

  @Override
  public void stderr(String line, Out out) {
    GeminiFailures.ofStderr(line).ifPresent(out::abort);
  }

  /** Gemini CLI says "end_turn" however the last response ended, and when its retries run out. */
  @Override
  public Verdict verdict(Json result, Verdict standard, Out out) {
    String reason = result.string("stopReason");
    if (reason.equals("max_tokens")) {
      return Verdict.failed(
          Failure.Kind.CONTEXT_OVERFLOW, "The conversation no longer fits the model's context");
    } else if (!reason.equals("end_turn")) {
      return standard;
    }
    Optional<Failure> failure =
        responses
            .turn()
            .flatMap(turn -> GeminiFailures.ofFinish(turn.finish()))
            .or(() -> Optional.ofNullable(retried));
    if (failure.isPresent()) {
      return new Verdict.Failed(failure.get());
    } else if (standard instanceof Verdict.Completed && wasHalted()) {
      return Verdict.failed(
          Failure.Kind.INCOMPLETE,
          "The turn ended before the model had answered. A hook can cause that");
    } else if (standard instanceof Verdict.Completed && responses.isOff()) {
      out.warning(
          "Gemini CLI's telemetry goes elsewhere, so nothing shows whether this answer was cut short."
              + " Set GEMINI_TELEMETRY_ENABLED=false for this agent to have that checked");
    } else if (standard instanceof Verdict.Completed && responses.turn().isEmpty()) {
      out.warning("Gemini CLI did not say if an output limit or a content filter cut the answer");
    }
    return standard;
  }

  /** A hook can stop the agent, or put its own text in the place of a response. */
  private boolean wasHalted() {
    return (afterTool && answers > 0) || (isSaved && responses.isEmpty());
  }
}
