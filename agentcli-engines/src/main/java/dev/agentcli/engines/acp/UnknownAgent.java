package dev.agentcli.engines.acp;

import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The dialect of an agent of which only the host's declarations are known. */
public final class UnknownAgent implements AcpDecoder, AcpPolicy {
  private static final Set<String> OPENINGS =
      Set.of("session/new", "session/resume", "session/load", "session/fork");

  private final Request planned;
  private final String mode;
  private final Json meta;
  private final String signInMethod;
  private List<String> signInMethods = List.of();
  private Usage responses = Usage.UNKNOWN;

  private UnknownAgent(Request planned, String mode, Json meta, String signInMethod) {
    this.meta = meta;
    this.planned = planned;
    this.mode = mode;
    this.signInMethod = signInMethod;
  }

  /** The mode and the sign-in method are "" if there is none, and the meta is missing. */
  public static AcpDialect dialect(Request planned, String mode, Json meta, String signInMethod) {
    UnknownAgent agent = new UnknownAgent(planned, mode, meta, signInMethod);
    return new AcpDialect(AcpTraits.STANDARD, agent, agent);
  }

  @Override
  public List<Choice> choices(Request request) {
    List<Choice> choices = new ArrayList<>(AcpPolicy.super.choices(request));
    if (!mode.isEmpty()) {
      choices.add(Choice.mode(mode));
    }
    return choices;
  }

  @Override
  public Set<Capability> switches() {
    return Set.of(Capability.MODEL, Capability.EFFORT);
  }

  @Override
  public Json params(String method, Json standard) {
    if (OPENINGS.contains(method) && meta.exists()) {
      Json all = meta;
      for (Map.Entry<String, Json> own : standard.get("_meta").fields().entrySet()) {
        all = all.with(own.getKey(), own.getValue());
      }
      return standard.with("_meta", all);
    }
    Json compaction = Json.object("compaction", Json.object());
    return method.equals("initialize")
        ? standard.with(
            "clientCapabilities", standard.get("clientCapabilities").with("session", compaction))
        : standard;
  }

  @Override
  public String signInMethod() {
    return signInMethod;
  }

  @Override
  public void initialized(Json result) {
    signInMethods = result.list("authMethods").stream().map(way -> way.string("id")).toList();
  }

  /** No method is selected unasked, since one may open a browser or replace the user's sign-in. */
  @Override
  public Failure failure(String method, Json error, Failure standard) {
    if (standard.kind() != Failure.Kind.AUTHENTICATION
        || method.equals("session/prompt")
        || signInMethods.isEmpty()) {
      return standard;
    }
    return Failure.of(
        standard.kind(),
        "%s (sign in to the agent, or give AcpEngine's authenticatingBy one of its methods: %s)"
            .formatted(standard.message(), String.join(", ", signInMethods)));
  }

  @Override
  public String instructions() {
    return planned.instructions().orElse("");
  }

  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    return McpCalls.name(tool, planned)
        .filter(name -> standard.kind() == ToolCall.Kind.OTHER)
        .map(name -> ToolCall.of(standard.id(), ToolCall.Kind.MCP, name, standard.input()))
        .orElse(standard);
  }

  @Override
  public void begin() {
    responses = Usage.UNKNOWN;
  }

  /** Some agents, such as Qwen Code, count each model response on a chunk, and never the turn. */
  @Override
  public boolean intercept(Json update, Out out) {
    Usage response = AcpUsage.read(update.get("_meta").get("usage"));
    if (!update.string("sessionUpdate").equals("agent_message_chunk") || !response.hasFigures()) {
      return false;
    }
    responses = responses.plus(response);
    out.usage(responses);
    return update.get("content").string("text").isEmpty();
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return standard.hasFigures() ? standard : responses;
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    return call.kind() == ToolCall.Kind.MCP
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }
}
