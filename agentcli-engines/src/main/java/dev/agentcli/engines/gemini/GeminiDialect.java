package dev.agentcli.engines.gemini;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.wire.ProviderErrors;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What Gemini CLI's messages mean. */
final class GeminiDialect implements AcpDecoder {
  static final AcpTraits TRAITS = AcpTraits.ORDERLY.withCommandMarks("/$");

  /** The model's own thoughts start with a bold subject, so none looks like this. */
  private static final Pattern RETRY =
      Pattern.compile("(?s)\\[Retry \\d+/\\d+] (.*)\\. Retrying in (\\d{1,6})s\\.\\.\\.");

  private static final Pattern MODE_NOTICE =
      Pattern.compile("\\[MODE_UPDATE] (default|autoEdit|yolo|plan)");
  private static final Pattern DIRECTORY =
      Pattern.compile("(?s)\\[in (.*?)]( \\(.*| \\[background])?");

  /** The reason for the last retry, until a response has come to its end. */
  private @Nullable Failure retried;

  @Override
  public void begin() {
    retried = null;
  }

  @Override
  public boolean intercept(Json update, Out out) {
    String type = update.string("sessionUpdate");
    if (type.equals("usage_update")) {
      retried = null;
    } else if (type.equals("agent_message_chunk")
        && MODE_NOTICE.matcher(update.get("content").string("text")).matches()) {
      out.unknown();
      return true;
    }
    return isRestart(update)
        || (type.equals("agent_thought_chunk")
            && RETRY.matcher(update.get("content").string("text")).matches());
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

  /** Gemini sends no input. The name starts the id, and a shell's title is its command. */
  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    int end = standard.id().indexOf("__");
    String name = end > 0 ? standard.id().substring(0, end) : standard.name();
    ToolCall.Kind kind =
        name.startsWith("mcp_")
            ? ToolCall.Kind.MCP
            : switch (name) {
              case "invoke_agent" -> ToolCall.Kind.SUBAGENT;
              case "google_web_search" -> ToolCall.Kind.WEB;
              default -> standard.kind();
            };
    if (kind != ToolCall.Kind.SHELL) {
      return new ToolCall(
          standard.id(), kind, name, Optional.empty(), standard.paths(), standard.input());
    }
    List<String> directory =
        tool.list("content").stream()
            .map(block -> DIRECTORY.matcher(block.get("content").string("text")))
            .filter(Matcher::matches)
            .map(place -> place.group(1))
            .toList();
    Optional<String> command = Optional.of(tool.string("title")).filter(text -> !text.isEmpty());
    return new ToolCall(standard.id(), kind, name, command, directory, standard.input());
  }

  /** Input includes the cached tokens, but output leaves the thoughts out. */
  @Override
  public Usage tokens(Json result, Usage standard) {
    Json usage = result.get("usage");
    return new Usage(
        standard.inputTokens(),
        standard.cachedInputTokens(),
        standard.cacheWriteTokens(),
        usage.integer("outputTokens"),
        standard.reasoningTokens(),
        Optional.empty(),
        false);
  }

  @Override
  public Failure failure(String method, Json error, Failure standard) {
    boolean missing =
        method.equals("session/load")
            && Stream.of("Invalid session identifier", "No previous sessions")
                .anyMatch(standard.message()::startsWith);
    return missing
        ? Failure.of(
            Failure.Kind.SESSION_NOT_FOUND, "Gemini CLI has no such session in this directory")
        : standard;
  }

  @Override
  public Verdict verdict(Json result, Verdict standard, Out out) {
    String reason = result.string("stopReason");
    if (reason.equals("max_tokens")) {
      return Verdict.failed(
          Failure.Kind.CONTEXT_OVERFLOW, "The conversation no longer fits the model's context");
    } else if (reason.equals("end_turn") && retried != null) {
      // When its retries are used up, Gemini ends the turn as if the last attempt had worked.
      return new Verdict.Failed(retried);
    } else if (standard instanceof Verdict.Completed) {
      out.warning("Gemini CLI does not say if an output limit or a content filter cut an answer");
    }
    return standard;
  }
}
