package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What OpenCode is asked for and allowed over the Agent Client Protocol. */
final class OpenCodePolicy implements AcpPolicy {
  /** Version 2 offers a server's tools 100 ms after it has connected. */
  private static final Duration SERVER_PAUSE = Duration.ofMillis(500);

  private final Installation installation;
  private final Major major;
  private final Request planned;
  private final Optional<String> agent;
  private final Optional<String> model;
  private final OpenCodeServers servers;
  private final OpenCodeHook hook;

  /** The calls that OpenCode has asked about, with their commands or inputs. */
  private final Map<String, Json> asked = Records.boundedMap();

  /** What version 1's plugin has found in the configuration, or "". */
  private String configuredModel = "";

  /** The model is the host's or the configuration's, where that is known before the start. */
  OpenCodePolicy(
      Plan plan,
      Optional<String> agent,
      Optional<String> model,
      OpenCodeServers servers,
      OpenCodeHook hook) {
    this.hook = hook;
    installation = plan.installation();
    major = Major.of(installation);
    planned = plan.request();
    this.agent = agent;
    this.model = model;
    this.servers = servers;
  }

  void configured(String model) {
    configuredModel = model;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    if (!next.attachments().isEmpty()) {
      Json hostConfig = RunConfig.ofHost(next);
      ModelChecks.images(
          next,
          model.or(() -> OpenCodeSettings.read(probes, hostConfig).model()),
          new OpenCodeQueries(installation, probes, hostConfig),
          probes);
    }
    return servers.allRun();
  }

  /** The configured model is named too, since ACP would swap one that is gone for another. */
  @Override
  public List<Choice> choices(Request request) {
    List<Choice> choices = new ArrayList<>();
    agent.map(Choice::mode).ifPresent(choices::add);
    // Version 2's configuration may put a variant after the model.
    List<String> parts =
        model
            .or(() -> Optional.of(configuredModel).filter(id -> !id.isEmpty()))
            .map(id -> List.of(id.split("#", major == Major.V2 ? 2 : 1)))
            .orElse(List.of());
    parts.stream().findFirst().map(Choice::model).ifPresent(choices::add);
    request
        .effort()
        .or(() -> parts.stream().skip(1).findFirst())
        .map(Choice::effort)
        .ifPresent(choices::add);
    return choices;
  }

  @Override
  public void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    if (major == Major.V2) {
      if (planned.mcpServers().isEmpty()) {
        ready.accept(out);
      } else {
        out.after(SERVER_PAUSE, ready);
      }
    } else if (session.value("model").equals("unknown/unknown")) {
      out.abort(OpenCodeFailures.noModel("OpenCode has no model"));
    } else if (planned.effort().isPresent() || session.value("effort").matches("default|")) {
      ready.accept(out);
    } else {
      // It would use the model's first variant.
      session.call(
          "session/set_config_option",
          Json.object("sessionId", session.id(), "configId", "effort", "value", "default"),
          out,
          (result, later) -> ready.accept(later));
    }
  }

  @Override
  public void beforePrompt(AcpSession session, Out out, Consumer<Out> ready) {
    asked.clear();
    servers.requireRunning(out, running -> hook.whenInstalled(running, ready));
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    hook.called(name, body, reply, out);
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    Json toolCall = params.get("toolCall");
    if (request.access().isConfined()) {
      return isWithinLevel(call, params, request) ? Decision.ALLOW : Decision.ASK;
    }
    // A call outside the directory is asked about twice, and a denial would have ended it.
    Json subject = call.command().map(Json::of).orElse(call.input());
    boolean approved = subject.equals(asked.put(call.id(), subject));
    boolean ofHost = toolCall.string("kind").equals("other") && servers.offer(call.name());
    return approved || ofHost ? Decision.ALLOW : AcpPolicy.super.decide(call, params, request);
  }

  /** Version 1 asks a question of its own only after the plugin has let the call pass. */
  private boolean isWithinLevel(ToolCall call, Json params, Request request) {
    boolean permitted =
        switch (call.kind()) {
          case EDIT -> request.access() == Access.WORKSPACE_WRITE && !call.paths().isEmpty();
          case READ, SEARCH -> request.isUntrusted();
          default -> false;
        };
    return permitted
        && major == Major.V1
        && !params.get("_meta").isTrue("agentcli")
        && call.paths().stream()
            .map(path -> PathText.resolve(request.directory(), path).normalize())
            .allMatch(path -> Locations.roots(request).stream().anyMatch(path::startsWith));
  }
}
