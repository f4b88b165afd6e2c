package dev.agentcli.engines.acp;

import dev.agentcli.Capability;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The dialect of an agent of which only the host's declarations are known. */
public final class UnknownAgent implements AcpDecoder, AcpPolicy {
  /** The protocol has no field for a call's server. These are the titles that agents give. */
  private static final Pattern HOST_CALL =
      Pattern.compile(
          "(?:Tool: )?(?:mcp(?:__|[_.]))?%1$s(?:__|[-_./:])(.+)|(.+) \\(%1$s MCP Server\\)"
              .formatted(HostServer.NAME));

  private final Request planned;
  private final String mode;
  private final String signInMethod;

  private UnknownAgent(Request planned, String mode, String signInMethod) {
    this.planned = planned;
    this.mode = mode;
    this.signInMethod = signInMethod;
  }

  /** The mode and the sign-in method are "" if there is none to select. */
  public static AcpDialect dialect(Request planned, String mode, String signInMethod) {
    UnknownAgent agent = new UnknownAgent(planned, mode, signInMethod);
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
  public String instructions() {
    return planned.instructions().orElse("");
  }

  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    Matcher title = HOST_CALL.matcher(standard.name());
    if (standard.kind() != ToolCall.Kind.OTHER || !title.matches()) {
      return standard;
    }
    String name = title.group(title.group(1) == null ? 2 : 1);
    return planned.hostTools().stream().map(HostTool::name).anyMatch(name::equals)
        ? ToolCall.of(
            standard.id(), ToolCall.Kind.MCP, HostServer.NAME + "_" + name, standard.input())
        : standard;
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    return call.kind() == ToolCall.Kind.MCP
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }
}
