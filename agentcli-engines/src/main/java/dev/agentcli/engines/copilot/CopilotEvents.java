package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.ProviderErrors;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Copilot's own events, which it sends on request beside the protocol's updates. In those, an error
 * is a message like any other, and a tool has no name.
 */
final class CopilotEvents {
  static final String EXTENSION = "github.com/copilot";
  static final String METHOD = EXTENSION + "/sessionEvent";
  static final List<String> WANTED =
      List.of(
          "assistant.message_delta",
          "assistant.reasoning_delta",
          "assistant.message",
          "assistant.usage",
          "model.call_failure",
          "session.compaction_start",
          "session.error",
          "session.mcp_server_status_changed",
          "session.mcp_servers_loaded",
          "subagent.started",
          "tool.execution_start");

  private final List<McpServer> servers;
  private final Map<String, Json> tools = Records.boundedMap();

  /** The call that started each subagent. */
  private final Map<String, String> parents = Records.boundedMap();

  /** The text that the model last produced, which the next chunk repeats, and whose it is. */
  private String said = "";

  private String speaker = "";
  private @Nullable Failure failedCall;
  private @Nullable Failure failure;
  private Usage usage = Usage.UNKNOWN;
  private boolean compacted;

  CopilotEvents(List<McpServer> servers) {
    this.servers = servers;
  }

  void begin() {
    said = "";
    speaker = "";
    failedCall = null;
    failure = null;
    usage = Usage.UNKNOWN;
    compacted = false;
  }

  void take(Json event, Out out) {
    Json data = event.get("data");
    String agent = event.string("agentId");
    switch (event.string("type")) {
      case "assistant.message_delta", "assistant.reasoning_delta", "assistant.message" -> {
        said = Records.firstString(data, "deltaContent", "content");
        speaker = agent;
      }
      case "assistant.usage" -> responded(data, agent, out);
      case "model.call_failure" ->
          failedCall =
              ProviderErrors.classify(
                  data.integer("statusCode").orElse(0),
                  data.string("errorMessage"),
                  "",
                  Failure.Kind.PROVIDER_ERROR);
      case "session.error" -> {
        said = "";
        speaker = agent;
        failure = agent.isEmpty() ? classify(data) : failure;
      }
      case "session.mcp_server_status_changed" -> check(data.string("serverName"), data, out);
      case "session.mcp_servers_loaded" ->
          data.list("servers").forEach(server -> check(server.string("name"), server, out));
      case "session.compaction_start" -> {
        compacted = true;
        out.unknown();
      }
      case "subagent.started" -> parents.put(agent, data.string("toolCallId"));
      case "tool.execution_start" ->
          tools.put(data.string("toolCallId"), data.with("arguments", null));
      default -> out.unknown();
    }
  }

  private void responded(Json data, String agent, Out out) {
    OptionalLong cached = data.integer("cacheReadTokens");
    OptionalLong written = data.integer("cacheWriteTokens");
    OptionalLong reasoning = data.integer("reasoningTokens");
    usage =
        usage.plus(
            new Usage(
                Records.without(Records.without(data.integer("inputTokens"), cached), written),
                cached,
                written,
                Records.without(data.integer("outputTokens"), reasoning),
                reasoning,
                Optional.empty(),
                false));
    out.usage(usage);
    if (agent.isEmpty() && data.string("interactionType").matches("|conversation-agent")) {
      out.model(data.string("model"));
      failure =
          switch (data.string("finishReason")) {
            case "content_filter" ->
                Failure.of(Failure.Kind.REFUSED, "A content filter stopped the answer");
            case "length" ->
                Failure.of(
                    Failure.Kind.OUTPUT_LIMIT, "The answer reached the model's output limit");
            default -> null;
          };
    }
  }

  private static Failure classify(Json error) {
    String message = error.string("message");
    Failure.Kind otherwise =
        switch (error.string("errorType")) {
          case "authentication", "authorization" -> Failure.Kind.AUTHENTICATION;
          case "rate_limit" -> Failure.Kind.RATE_LIMITED;
          case "context_limit" -> Failure.Kind.CONTEXT_OVERFLOW;
          case "query" -> Failure.Kind.PROVIDER_ERROR;
          default -> Failure.Kind.CLI_ERROR;
        };
    return error.string("errorType").equals("quota")
        ? Failure.of(Failure.Kind.QUOTA_EXHAUSTED, message)
        : ProviderErrors.classify(error.integer("statusCode").orElse(0), message, "", otherwise);
  }

  private void check(String name, Json state, Out out) {
    if (!state.string("status").matches("connected|pending")
        && servers.stream().anyMatch(server -> server.name().equals(name))) {
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "The MCP server %s did not start: %s"
                  .formatted(name, Records.firstString(state, "error", "status"))));
    }
  }

  /** A compaction's tokens are in none of the counts, and it may outlast the turn. */
  boolean hasCompacted() {
    return compacted;
  }

  boolean wasSaid(String text) {
    return text.equals(said);
  }

  /** Copilot drops its events when the reader is slow, and then only an error's text is left. */
  void errorNoticed(String message) {
    if (failure == null && speaker.isEmpty()) {
      failure = ProviderErrors.classify(0, message, "", Failure.Kind.CLI_ERROR);
    }
  }

  Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  Optional<Failure> failedCall() {
    return Optional.ofNullable(failedCall);
  }

  /** The call whose subagent an update comes from, or "". Chunks do not say so themselves. */
  String parent(Json update) {
    String agent = update.get("_meta").get(EXTENSION).string("agentId");
    if (agent.isEmpty() && wasSaid(update.get("content").string("text")) && !said.isEmpty()) {
      agent = speaker;
    }
    return agent.isEmpty() ? "" : parents.getOrDefault(agent, agent);
  }

  Json tool(String id) {
    return tools.getOrDefault(id, Json.MISSING);
  }
}
