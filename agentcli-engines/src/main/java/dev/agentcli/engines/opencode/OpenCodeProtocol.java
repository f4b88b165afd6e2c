package dev.agentcli.engines.opencode;

import static dev.agentcli.engines.opencode.OpenCodePlugin.REPORT;

import dev.agentcli.Denial;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * OpenCode's {@code run --format json}: the prompt in, and steps out. There is no final record, so
 * the last step decides.
 */
final class OpenCodeProtocol implements Protocol {

  private static final Pattern HARMLESS_LOSS =
      Pattern.compile("\\{\"type\":\"(tool_use|reasoning)\"");
  private static final Pattern REJECTION =
      Pattern.compile("permission requested: (\\S+) \\((.*)\\); auto-rejecting");

  private final Major major;
  private final Path directory;
  private final OpenCodeServers servers;
  private final Compactions compactions = new Compactions();
  private final Map<String, Boolean> earlierSteps = Records.boundedMap();
  private final Pieces answer = new Pieces();
  private final Map<String, Boolean> endedCalls = Records.boundedMap();
  private final OpenCodeUsage usage = new OpenCodeUsage();
  private @Nullable Failure error;
  private String loggedCause = "";
  private boolean printed;
  private boolean reachedModel;
  private boolean continuing;
  private boolean recordLost;
  private long now;
  private long errorAt;

  // The step in progress, or the last one.
  private String stepMessage = "";
  private String reason = "";
  private boolean stepHasText;
  private boolean stepHasTool;
  private boolean stepEndsInText;
  private boolean stepWasRejected;

  OpenCodeProtocol(Major major, Path directory, OpenCodeServers servers) {
    this.directory = directory;
    this.major = major;
    this.servers = servers;
  }

  @Override
  public void begin(Request request, Out out) {
    out.send(PromptText.withSchema(request.prompt(), request.schema()));
    out.closeStdin();
  }

  @Override
  public void record(Json record, Out out) {
    Json part = record.get("part");
    now = record.integer("timestamp").orElse(0);
    Runnable handler =
        switch (record.string("type")) {
          case "step_start" -> () -> stepStarted(part, out);
          case "text" -> () -> text(part, out);
          case "reasoning" -> () -> out.reasoning(part.string("text"));
          case "tool_use" -> () -> tool(part, out);
          case "step_finish" -> () -> stepFinished(part, out);
          case "error" -> () -> error(record.get("error"), out);
          default -> null;
        };
    if (handler == null) {
      if (!reported(record, out)) {
        out.unknown();
      }
      return;
    }
    printed = true;
    reachedModel |= !record.string("type").equals("error");
    out.session(record.string("sessionID"));
    handler.run();
  }

  /** Takes a report of the plugin's, or returns false if this is none. */
  private boolean reported(Json report, Out out) {
    Json params = report.get("params");
    switch (report.string("method")) {
      case REPORT + "summary" -> compactions.summarisedIn(params.string("messageID"));
      case REPORT + "step" -> {
        usage.addReported(params, out);
        if (params.isTrue("compacted")) {
          out.compacted();
        }
      }
      case REPORT + "tool" -> {
        // OpenCode prints the call of a subagent only when that has ended.
        ToolCall parent = OpenCodeTools.call(params.get("parent"), directory);
        if (!parent.id().isEmpty() && !endedCalls.containsKey(parent.id())) {
          out.toolStarted(parent);
        }
        OpenCodeTools.report(params.get("part"), directory, out.within(parent.id()));
        endedCalls.put(OpenCodeTools.call(params.get("part"), directory).id(), true);
      }
      default -> {
        return OpenCodePlugin.take(report.string("method"), params, out);
      }
    }
    return true;
  }

  private void stepStarted(Json part, Out out) {
    String message = part.string("messageID");
    // Version 2 can print an error ahead of the step that it ended.
    if ((error != null && now >= errorAt)
        || reason.equals("unknown")
        || (!message.isEmpty() && message.equals(stepMessage) && reason.isEmpty())) {
      out.retry(
          error != null ? error.message() : "The request to the model failed", Optional.empty());
    }
    // After the token limit or a broken stream, version 2 keeps the text and asks for the rest.
    boolean ended = reason.equals("stop") || reason.equals("tool-calls");
    boolean cutShort = major == Major.V2 && stepHasText && !ended;
    continuing = !stepHasTool && (cutShort || (continuing && !stepHasText));

    if (major == Major.V1 && error != null && error.kind() == Failure.Kind.CONTEXT_OVERFLOW) {
      compactions.summarisedIn(message);
    }
    compactions.forget(message);
    earlierSteps.put(stepMessage, true);
    stepMessage = message;
    reason = "";
    stepHasText = false;
    stepHasTool = false;
    stepEndsInText = false;
    stepWasRejected = false;
    out.expectExit(false);
  }

  private void text(Json part, Out out) {
    String text = part.string("text");
    if (part.isTrue("synthetic")) {
      if (part.get("metadata").isTrue("compaction_continue")) {
        summaryEnded(out);
      }
      out.unknown();
      return;
    }
    out.message(text);
    if (major == Major.V1) {
      compactions.said(stepMessage, text);
    }
    if (!text.isEmpty()) {
      if (!stepHasText && !continuing) {
        answer.clear();
      } else if (recordLost) {
        answer.lose();
      }
      answer.add(text);
      recordLost = false;
      stepHasText = true;
      stepEndsInText = part.get("time").get("end").exists();
    }
  }

  private void summaryEnded(Out out) {
    if (!reason.equals("summary")) {
      out.compacted();
    }
    compactions.summarisedIn(stepMessage);
    answer.clear();
    // Its "stop" is no finish.
    reason = "summary";
    out.expectExit(false);
  }

  private void tool(Json part, Out out) {
    stepHasTool = true;
    compactions.toolCalled();
    stepWasRejected |= OpenCodeTools.report(part, directory, out);
    ToolCall call = OpenCodeTools.call(part, directory);
    if (call.kind() == ToolCall.Kind.SUBAGENT) {
      endedCalls.put(call.id(), true);
      if (part.get("state").string("status").equals("completed")) {
        usage.delegated();
      }
    }
  }

  private void stepFinished(Json part, Out out) {
    usage.add(part, out);
    String message = part.string("messageID");
    if (!message.isEmpty() && !message.equals(stepMessage) && earlierSteps.containsKey(message)) {
      // Version 2 reports a step that failed only as it exits, perhaps after the last.
      return;
    }
    reason = part.string("reason").isEmpty() ? "unstated" : part.string("reason");
    if (reason.equals("stop")) {
      error = null;
    }
    // Some providers say "stop" after a tool call, and OpenCode then goes on.
    boolean finished = reason.equals("stop") && !stepHasTool;
    out.expectExit(finished);
    if (!finished) {
      compactions.forget(stepMessage);
    } else if (compactions.isSummary(stepMessage)) {
      summaryEnded(out);
    }
  }

  private void error(Json record, Out out) {
    Failure failure = OpenCodeFailures.of(record);
    if (!failure.equals(error)) {
      out.warning(failure.message());
    }
    error = failure;
    errorAt = now;
  }

  @Override
  public void stderr(String line, Out out) {
    servers.watch(line, out);
    OpenCodePlugin.watch(line, out);
    reported(OpenCodePlugin.reportOn(line), out);
    Matcher rejection = REJECTION.matcher(line);
    if (rejection.find()) {
      out.denied(new Denial(rejection.group(1), rejection.group(2)));
    }
    loggedCause = OpenCodeFailures.loggedCause(line).orElse(loggedCause);
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    if (HARMLESS_LOSS.matcher(loss.start()).lookingAt()) {
      stepHasTool |= loss.start().startsWith("{\"type\":\"tool_use\"");
      return false;
    }
    if (loss.start().startsWith("{\"type\":\"step_start\"")) {
      // Otherwise the last step's narration would be taken as the start of the answer.
      stepStarted(Json.MISSING, out);
    }
    recordLost |= loss.start().startsWith("{\"type\":\"text\"") && (stepHasText || continuing);
    return true;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    // Version 2 reports its own stop as a broken connection.
    boolean stoppedAfterFinish = exit.stopped() && reason.equals("stop");
    if (error != null && !stoppedAfterFinish) {
      Failure failure = OpenCodeFailures.explained(error, loggedCause);
      return !reachedModel && OpenCodeFailures.isFalseStart(failure.message())
          ? new Verdict.FalseStart(failure)
          : new Verdict.Failed(failure);
    }
    if (!printed) {
      return OpenCodeFailures.atStart(exit);
    }
    if (reason.equals("stop") && (!stepHasTool || exit.status().isSuccess())) {
      return answer(out);
    }
    // Version 1 and early builds of 2 can exit before they print the last step's finish.
    if (reason.isEmpty()
        && stepEndsInText
        && !stepHasTool
        && exit.status().isSuccess()
        && !exit.stopped()) {
      out.warning(
          "OpenCode ended without its last step_finish, so that step's usage is missing and a cut answer would not show");
      out.usage(usage.turn().asPartial());
      return answer(out);
    }
    if (reason.equals("length")) {
      return OpenCodeFailures.cut();
    } else if (reason.equals("content-filter")) {
      return Verdict.failed(
          Failure.Kind.REFUSED, "The provider's content filter stopped the answer");
    } else if (stepWasRejected && exit.status().isSuccess()) {
      return Verdict.failed(
          Failure.Kind.PERMISSION_DENIED,
          "OpenCode needed a permission that nobody could give, and ended the turn");
    }
    return exit.withoutEvidence();
  }

  private Verdict answer(Out out) {
    return compactions.earlierAnswer(out).orElseGet(() -> answer.asAnswer(out));
  }
}
