package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What Copilot CLI's messages mean. */
final class CopilotDialect implements AcpDecoder {
  static final AcpTraits TRAITS =
      AcpTraits.ORDERLY.withCounting(AcpTraits.Counting.PROCESS).stoppingAtDenial();

  private static final Pattern NOTICE = Pattern.compile("(?s)(Info|Warning|Error): (.*)");
  private static final Pattern PATCHED =
      Pattern.compile("(?im)^\\s*\\*\\*\\* *(?:(?:Add|Update|Delete) File|Move to):(.*)$");

  private final CopilotEvents events;

  CopilotDialect(CopilotEvents events) {
    this.events = events;
  }

  @Override
  public void begin() {
    events.begin();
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
    Optional<Matcher> notice = notice(update);
    notice
        .filter(found -> retry(update).isEmpty())
        .ifPresent(
            found -> {
              switch (found.group(1)) {
                case "Error" -> events.errorNoticed(found.group(2));
                case "Warning" -> out.warning(found.group(2));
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
    Json started = events.tool(standard.id());
    String name =
        started.string("toolName").isEmpty() ? standard.name() : started.string("toolName");
    ToolCall.Kind kind =
        started.get("mcpServerName").exists()
            ? ToolCall.Kind.MCP
            : switch (name) {
              case "grep", "rg", "glob" -> ToolCall.Kind.SEARCH;
              case "task" -> ToolCall.Kind.SUBAGENT;
              default -> standard.kind();
            };
    Set<String> paths = new LinkedHashSet<>(standard.paths());
    if (name.equals("apply_patch")) {
      // Of a file that is moved, Copilot asks only about the new place.
      List<String> named =
          Stream.concat(Stream.of(standard.input()), standard.input().fields().values().stream())
              .flatMap(text -> PATCHED.matcher(text.string()).results())
              .map(header -> header.group(1).strip())
              .toList();
      paths = new LinkedHashSet<>(named.isEmpty() ? List.of() : paths);
      paths.addAll(named);
    }
    return new ToolCall(
        standard.id(), kind, name, standard.command(), List.copyOf(paths), standard.input());
  }

  @Override
  public ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    Json raw = tool.get("rawOutput");
    Optional<Json> exit =
        raw.list("contents").stream()
            .filter(part -> part.string("type").equals("shell_exit"))
            .findFirst();
    String output = Records.firstString(raw, "content", "message");
    return new ToolEnd(
        standard.failed(),
        output.isEmpty() ? standard.output() : output,
        Records.exitCode(exit.orElse(Json.MISSING), "exitCode"),
        standard.changes());
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return events.hasCompacted() ? standard.asPartial() : standard;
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
