package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What Copilot CLI's messages mean. */
final class CopilotDialect implements AcpDecoder {
  static final AcpTraits TRAITS =
      AcpTraits.ORDERLY.withCounting(AcpTraits.Counting.PROCESS).stoppingAtDenial();

  private static final Pattern NOTICE = Pattern.compile("(?s)(Info|Warning|Error): (.*)");

  private final CopilotEvents events;
  private final ToolOrder order;

  CopilotDialect(CopilotEvents events, ToolOrder order) {
    this.order = order;
    this.events = events;
  }

  @Override
  public void begin() {
    events.begin();
    order.clear();
  }

  @Override
  public boolean notification(String method, Json params, Out out) {
    if (method.equals(CopilotEvents.METHOD)) {
      events.take(params, out);
    }
    return method.equals(CopilotEvents.METHOD);
  }

  /** After the output limit it asks for the rest, and a retry repeats only that request. */
  @Override
  public boolean endsMessage(Json params) {
    return params.string("type").equals("assistant.usage")
        && params.string("agentId").isEmpty()
        && params.get("data").string("finishReason").equals("length");
  }

  /** Copilot's own words, which it sends as if they were the model's. */
  private Optional<Matcher> notice(Json update) {
    String text = update.get("content").string("text");
    return Optional.of(NOTICE.matcher(text))
        .filter(notice -> update.string("sessionUpdate").equals("agent_message_chunk"))
        .filter(notice -> notice.matches() && !events.wasSaid(text));
  }

  @Override
  public boolean intercept(Json update, Out out) {
    String id = update.string("toolCallId");
    if (update.string("status").matches("completed|failed")) {
      order.ended(id, out);
    } else if (update.string("sessionUpdate").equals("tool_call")
        && CopilotTools.isOnFiles(events.tool(id), update)) {
      order.fileToolAnnounced(id);
    }
    Optional<Matcher> notice = notice(update);
    notice
        .filter(found -> retry(update).isEmpty())
        .ifPresent(
            found -> {
              switch (found.group(1)) {
                case "Error" -> events.errorNoticed(found.group(2));
                case "Warning" -> events.warningNoticed(found.group(2), out);
                default -> out.unknown();
              }
            });
    return notice.isPresent();
  }

  @Override
  public Optional<Retry> retry(Json update) {
    return notice(update)
        .filter(notice -> notice.group(1).equals("Info") && notice.group(2).endsWith("Retrying..."))
        .map(
            notice ->
                events
                    .failedCall()
                    .orElse(Failure.of(Failure.Kind.PROVIDER_ERROR, notice.group(2))))
        .map(cause -> new Retry(cause, Optional.empty()));
  }

  @Override
  public String child(Json update) {
    return events.parent(update);
  }

  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    return CopilotTools.call(events.tool(standard.id()), standard);
  }

  @Override
  public String diff(Json tool, String standard) {
    return CopilotTools.diff(tool, standard);
  }

  @Override
  public ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    return CopilotTools.end(tool.get("rawOutput"), standard);
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return events.isUsagePartial() ? standard.asPartial() : standard;
  }

  @Override
  public boolean hasCompacted() {
    return events.hasCompacted();
  }

  @Override
  public Verdict verdict(Json result, Verdict standard, Out out) {
    return events
        .failure()
        .filter(failure -> result.string("stopReason").equals("end_turn"))
        .<Verdict>map(Verdict.Failed::new)
        .orElse(standard);
  }
}
