package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.ProviderErrors;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
          "session.compaction_complete",
          "session.compaction_start",
          "session.error",
          "session.mcp_server_status_changed",
          "session.mcp_servers_loaded",
          "session.model_change",
          "session.skills_loaded",
          "subagent.started",
          "tool.execution_start");

  private final CopilotServers servers;
  final CopilotCommands commands = new CopilotCommands();

  /** The model that the host has named for the coming or running turn. */
  Optional<String> namedModel;

  private final Map<String, Json> tools = Records.boundedMap();

  /** The calls that no hook has asked about. */
  private final Map<String, Integer> unclaimed = Records.boundedMap();

  /** The call that started each subagent. */
  private final Map<String, String> parents = Records.boundedMap();

  /** The text that the model last produced, which the next chunk repeats, and whose it is. */
  private String said = "";

  private String speaker = "";
  private @Nullable Failure failedCall;
  private @Nullable Failure failure;

  /** A warning that no request can be made. The error after it gives no cause. */
  private @Nullable Failure overflow;

  private Usage usage = Usage.UNKNOWN;
  private boolean compacting;
  private boolean compacted;
  private int compactions;

  CopilotEvents(CopilotServers servers, Optional<String> namedModel) {
    this.namedModel = namedModel;
    this.servers = servers;
  }

  void begin() {
    unclaimed.clear();
    said = "";
    speaker = "";
    failedCall = null;
    failure = null;
    overflow = null;
    usage = Usage.UNKNOWN;
    compacting = false;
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
      case "model.call_failure" -> failedCall = CopilotFailures.ofModelCall(data);
      case "session.error" -> {
        said = "";
        speaker = agent;
        failure = agent.isEmpty() ? CopilotFailures.ofSession(data) : failure;
      }
      case "session.mcp_server_status_changed" ->
          servers.changed(data.string("serverName"), data, out);
      case "session.mcp_servers_loaded" -> servers.listed(data.list("servers"), out);
      case "session.model_change" -> modelChanged(data, agent, out);
      case "session.compaction_start" -> {
        compacting = true;
        out.unknown();
      }
      case "session.compaction_complete" -> {
        compactions++;
        if (agent.isEmpty() && data.isTrue("success")) {
          compacted = true;
          out.compacted();
        }
      }
      case "session.skills_loaded" -> commands.skillsLoaded(data.list("skills"));
      case "subagent.started" -> parents.put(agent, data.string("toolCallId"));
      case "tool.execution_start" -> {
        tools.put(data.string("toolCallId"), data.with("arguments", null).with("agentId", agent));
        unclaimed.put(
            data.string("toolCallId"), key(data.string("toolName"), data.get("arguments")));
      }
      default -> out.unknown();
    }
  }

  /** It may swap the model at any time, as for a rate limit. */
  private void modelChanged(Json change, String agent, Out out) {
    namedModel
        .filter(named -> agent.isEmpty() && change.string("source").equals("automatic"))
        .filter(named -> !named.equals(change.string("newModel")))
        .ifPresent(named -> out.abort(CopilotFailures.ofSubstitution(named, change)));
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
      overflow = null;
      failure = CopilotFailures.ofFinishReason(data.string("finishReason")).orElse(null);
    }
  }

  /** A compaction's tokens are in none of the counts, and it may outlast the turn. */
  boolean isUsagePartial() {
    return compacting;
  }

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

  void warningNoticed(String message, Out out) {
    overflow = CopilotFailures.ofWarning(message).orElse(overflow);
    out.warning(message);
  }

  Optional<Failure> failure() {
    return Optional.ofNullable(failure == null || overflow == null ? failure : overflow);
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
    return parentOf(agent);
  }

  String parentOf(String agent) {
    return agent.isEmpty() ? "" : parents.getOrDefault(agent, agent);
  }

  /** How many there were in this process. */
  int compactions() {
    return compactions;
  }

  /** The id of the oldest such call, which is given only once. */
  Optional<String> claim(String name, Json input) {
    int wanted = key(name, input);
    Optional<String> id =
        unclaimed.entrySet().stream()
            .filter(call -> call.getValue() == wanted)
            .map(Map.Entry::getKey)
            .findFirst();
    id.ifPresent(unclaimed::remove);
    return id;
  }

  private static int key(String name, Json input) {
    return Objects.hash(name, input);
  }

  Json tool(String id) {
    return tools.getOrDefault(id, Json.MISSING);
  }
}
