package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What we ask of Copilot CLI, and what we allow it. */
final class CopilotPolicy implements AcpPolicy {
  private static final String AGENT_MODE =
      "https://agentclientprotocol.com/protocol/session-modes#agent";

  private final Request planned;
  private final Installation installation;
  private final Optional<CopilotConfinement> confinement;
  private final PathScope scope;
  private final CopilotServers servers;
  private final CopilotEvents events;
  private final CopilotHooks hooks;
  private final ToolOrder order;
  private Optional<String> providersModel;

  /** An administrator's, if there are any. */
  private Optional<PermissionRules> rules = Optional.empty();

  CopilotPolicy(
      Plan plan,
      Optional<CopilotConfinement> confinement,
      PathScope scope,
      CopilotServers servers,
      CopilotEvents events,
      CopilotHooks hooks,
      ToolOrder order) {
    this.order = order;
    this.hooks = hooks;
    planned = plan.request();
    providersModel = model(planned);
    installation = plan.installation();
    this.confinement = confinement;
    this.scope = scope;
    this.servers = servers;
    this.events = events;
  }

  /** The model that the host has named. */
  static Optional<String> model(Request request) {
    return request
        .model()
        .or(() -> Optional.ofNullable(request.variables().get("COPILOT_MODEL")))
        .filter(name -> !name.isEmpty());
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    if (servers.isOneLost()) {
      return false;
    }
    Plan again = new Plan(next, installation, probes);
    try {
      return confinement.isEmpty()
          || confinement.get().equals(CopilotConfinement.of(again, new CopilotSettings(again)));
    } catch (RequestRefusedException e) {
      // Planning the next process gives the refusal.
      return false;
    }
  }

  /**
   * Copilot takes any model as a flag, and swaps one that the account lacks. With a provider of the
   * user's own, the session has no such settings and the flags hold.
   */
  @Override
  public void beforePrompt(AcpSession session, Out out, Consumer<Out> ready) {
    Optional<String> model = events.namedModel;
    Consumer<Out> then = chosen -> readRules(chosen, read -> hooks.verify(session, read, ready));
    if (!session.value("model").isEmpty()) {
      List<Choice> named =
          Stream.concat(
                  model.map(Choice::model).stream(), planned.effort().map(Choice::effort).stream())
              .toList();
      session.choose(named, false, out, then);
    } else if (model.isPresent() && !model.equals(providersModel)) {
      providersModel = model;
      Json params = Json.object("sessionId", session.id(), "modelId", model.get());
      session.call("session/set_model", params, out, (result, later) -> then.accept(later));
    } else {
      then.accept(out);
    }
  }

  private void readRules(Out out, Consumer<Out> then) {
    if (confinement.isEmpty()) {
      then.accept(out);
      return;
    }
    out.probe(
        probes -> {
          PermissionRules current = CopilotRules.of(new Plan(planned, installation, probes));
          planned.offerShell(current.forCommands());
          return current;
        },
        (current, later) -> {
          rules = Optional.of(current).filter(found -> !found.isEmpty());
          then.accept(later);
        });
  }

  /** With a provider of the user's own, a new model would lose the effort. */
  @Override
  public Set<Capability> switches() {
    return planned.effort().isEmpty() ? Set.of(Capability.MODEL) : Set.of();
  }

  @Override
  public List<SlashCommand> commands(List<SlashCommand> announced, Request request) {
    return events.commands.among(
        announced, confinement.map(confined -> confined.tools().contains("skill")).orElse(true));
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    hooks.called(name, body, reply, out);
  }

  @Override
  public Json params(String method, Json standard) {
    if (!method.equals("initialize")) {
      return standard;
    }
    Json meta = Json.object(CopilotEvents.EXTENSION, Json.object("events", CopilotEvents.WANTED));
    return standard.with(
        "clientCapabilities", standard.get("clientCapabilities").with("_meta", meta));
  }

  @Override
  public List<McpServer> mcpServers(Request request) {
    return List.of();
  }

  /** A session keeps both settings from its earlier turns, and autopilot allows everything. */
  @Override
  public List<Choice> choices(Request request) {
    events.namedModel = model(request);
    return request.access().isConfined()
        ? List.of(Choice.mode(AGENT_MODE), new Choice("allow_all", "off", Failure.Kind.CLI_ERROR))
        : List.of();
  }

  @Override
  public void beforeDecision(ToolCall call, Out out, Consumer<Out> ready) {
    scope.examine(call, out, ready);
  }

  @Override
  public void beforeAllowing(ToolCall call, Out out, Consumer<Out> ready) {
    if (isWritingCommand(call.name(), planned)) {
      order.startCommand(call.id(), out, ready);
    } else {
      ready.accept(out);
    }
  }

  static boolean isWritingCommand(String tool, Request request) {
    return commandsWrite(request) && tool.equals(CopilotTools.SHELL);
  }

  /** Whether a command that nobody has approved can change the directories. */
  static boolean commandsWrite(Request request) {
    return request.hasShell() && request.access() == Access.WORKSPACE_WRITE;
  }

  /** Copilot may load instructions and skills again, as for a subagent. */
  @Override
  public void afterCommand(Out out, Consumer<Out> then) {
    if (!commandsWrite(planned)) {
      then.accept(out);
      return;
    }
    out.probe(
        probes ->
            confinement.flatMap(
                confined -> confined.newLink(new Plan(planned, installation, probes))),
        (link, later) -> {
          if (link.isPresent()) {
            later.abort(
                Failure.of(
                    Failure.Kind.PERMISSION_DENIED,
                    "A command made %s, through which Copilot would read outside the repository"
                        .formatted(PathText.of(link.get()))));
          } else {
            then.accept(later);
          }
        });
  }

  @Override
  public String reasonForDenial(ToolCall call) {
    return order.refuses(call.name(), planned) ? ToolOrder.REFUSAL : "";
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    if (order.refuses(call.name(), planned)) {
      // The hook has denied it already, unless it overtook the file tool's announcement.
      return Decision.DENY;
    } else if (rules.filter(managed -> asksAbout(call, managed)).isPresent()) {
      return Decision.ASK;
    } else if (rules.isPresent()
        && call.kind() == ToolCall.Kind.READ
        && scope.isInDirectories(call)) {
      // Once there is a rule, Copilot asks about all that none names.
      return Decision.ALLOW;
    }
    String server = events.tool(call.id()).string("mcpServerName");
    // Copilot ignores --add-dir here. It asks to read there, and then again to write.
    boolean entersExtraDirectory =
        params.get("toolCall").string("kind").equals("read")
            && call.kind() != ToolCall.Kind.SHELL
            && scope.isInExtraDirectories(call);
    return entersExtraDirectory || scope.mayWrite(call) || servers.has(server)
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }

  /** Copilot's request does not say that a rule is behind it, so the level would answer it. */
  private boolean asksAbout(ToolCall call, PermissionRules managed) {
    return call.name().equals(CopilotTools.SHELL)
        ? managed.asksAbout(call.input().string("command"))
        : scope.touches(
            call,
            call.kind() == ToolCall.Kind.EDIT ? managed::guardsWriting : managed::guardsReading);
  }
}
