package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.acp.CommandTemplate;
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
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** What OpenCode is asked for and allowed over the Agent Client Protocol. */
final class OpenCodePolicy implements AcpPolicy {
  /**
   * Version 2 offers a server's tools 100 ms after it has connected. The plugin waits for those of
   * the host, but another server may have none to wait for.
   */
  private static final Duration SERVER_PAUSE = Duration.ofMillis(500);

  final OpenCodeFork fork;

  private final Installation installation;
  private final Major major;
  private final Request planned;
  private final Optional<String> agent;
  private final Optional<String> model;
  private final OpenCodeServers servers;
  private final OpenCodeHook hook;
  private final boolean needsPause;

  private final OpenCodeSteering steering = new OpenCodeSteering();
  private boolean hasEffort;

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
    fork = new OpenCodeFork(planned, installation);
    this.agent = agent;
    this.model = model;
    this.servers = servers;
    needsPause = major == Major.V2 && !planned.externalMcpServers().isEmpty();
  }

  void configured(String model) {
    configuredModel = model;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    ModelChecks.spelling(next, major);
    if (Major.alwaysPicksVariant(installation)
        && next.effort().isEmpty() != planned.effort().isEmpty()) {
      return false;
    }
    // The plugin's settings say whether a model is named, and whether it is a hosted one.
    if (!next.model().map(ModelChecks::isHosted).equals(planned.model().map(ModelChecks::isHosted))
        && (model.isEmpty() || next.model().map(ModelChecks::isHosted).orElse(true))) {
      return false;
    }
    if (!next.attachments().isEmpty()) {
      Json hostConfig = RunConfig.ofHost(next);
      ModelChecks.images(
          next,
          next.model().or(() -> model).or(() -> OpenCodeSettings.read(probes, hostConfig).model()),
          new OpenCodeQueries(installation, probes, hostConfig),
          probes);
    }
    return servers.allRun();
  }

  @Override
  public void forkBefore(AcpSession session, Out out, BiConsumer<String, Out> made) {
    fork.make(session, out, made);
  }

  /** The configured model is named too, since ACP would swap one that is gone for another. */
  @Override
  public List<Choice> choices(Request request) {
    List<Choice> choices = new ArrayList<>();
    agent.map(Choice::mode).ifPresent(choices::add);
    // Version 2's configuration may put a variant after the model.
    List<String> parts =
        request
            .model()
            .or(() -> model)
            .or(() -> Optional.of(configuredModel).filter(id -> !id.isEmpty()))
            .map(id -> List.of(id.split("#", major == Major.V2 ? 2 : 1)))
            .orElse(List.of());
    parts.stream().findFirst().map(Choice::model).ifPresent(choices::add);
    request
        .effort()
        .or(() -> parts.stream().skip(1).findFirst())
        .map(Choice::effort)
        .ifPresent(choices::add);
    hasEffort = request.effort().isPresent() || parts.size() > 1;
    return choices;
  }

  @Override
  public void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    if (session.value("model").equals("unknown/unknown")) {
      out.abort(OpenCodeFailures.noModel("OpenCode has no model"));
    } else if (needsPause) {
      out.after(SERVER_PAUSE, ready);
    } else {
      ready.accept(out);
    }
  }

  @Override
  public void beforePrompt(AcpSession session, Out out, Consumer<Out> ready) {
    asked.clear();
    steering.clear();
    Consumer<Out> rest =
        later -> servers.requireRunning(later, running -> hook.whenInstalled(running, ready));
    if (major == Major.V2
        || hasEffort
        || Major.alwaysPicksVariant(installation)
        || session.value("effort").matches("default|")) {
      rest.accept(out);
      return;
    }
    // Version 1 would use the model's first variant.
    session.call(
        "session/set_config_option",
        Json.object("sessionId", session.id(), "configId", "effort", "value", "default"),
        out,
        (result, later) -> {
          session.read(result);
          rest.accept(later);
        });
  }

  @Override
  public Json params(String method, Json standard) {
    if (major == Major.V1 || !method.equals("initialize")) {
      return standard;
    }
    Json ours = standard.get("clientCapabilities");
    return standard.with(
        "clientCapabilities", ours.with("session", Json.object("compaction", Json.object())));
  }

  @Override
  public Optional<Function<Probes, List<CommandTemplate>>> templates(Request request) {
    return Optional.of(
        probes -> new OpenCodeCommands(new Plan(request, installation, probes)).all());
  }

  /** Version 1 would run a skill of that name, with the commands in it. */
  @Override
  public boolean prefersCommandToCompaction() {
    return major == Major.V1;
  }

  @Override
  public Set<Capability> switches() {
    return Set.of(Capability.MODEL, Capability.EFFORT);
  }

  @Override
  public boolean isSteerable() {
    return true;
  }

  @Override
  public void steer(AcpSession session, String id, String text, Out out) {
    steering.add(id, text);
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    if (!steering.called(name, body, reply, out)) {
      hook.called(name, body, reply, out);
    }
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
