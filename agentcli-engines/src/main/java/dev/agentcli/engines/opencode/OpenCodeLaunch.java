package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Plans one process, on either protocol. */
final class OpenCodeLaunch {
  /** Those that would widen the level, drop the plugin, or change the session or the records. */
  private static final List<String> REFUSED_FLAGS =
      List.of(
          ("--agent --auto --yolo --dangerously-skip-permissions --pure --dir --cwd --attach --server"
                  + " --standalone --port --hostname --mdns --cors --session -s --continue -c --fork"
                  + " --command --interactive -i --format --print-logs --log-level --help -h --version -v")
              .split(" "));

  private final Plan plan;
  private final Request request;
  private final Installation installation;
  private final Probes probes;
  private final Major major;
  private final OpenCodeSettings user;
  private final Optional<OpenCodeConfinement> confinement;
  private final OpenCodeQueries queries;
  private final RunConfig config;
  private final OpenCodeServers servers;
  private final OpenCodeHook hook;
  private final boolean acp;
  private final Command.Builder command;

  private Optional<String> agent;

  /** The model that the agent or the configuration names, where that is known. */
  private Optional<String> configuredModel = Optional.empty();

  OpenCodeLaunch(
      Plan plan, OpenCodeSettings user, Optional<OpenCodeConfinement> confinement, boolean acp) {
    this.user = user;
    this.confinement = confinement;
    this.plan = plan;
    this.acp = acp;
    request = plan.request();
    installation = plan.installation();
    probes = plan.probes();
    major = Major.of(installation);
    Json hostConfig = RunConfig.ofHost(request);
    user.keys().forEach(key -> probes.secret("apiKey", key));
    queries = new OpenCodeQueries(installation, probes, hostConfig);
    config = new RunConfig(probes, hostConfig);
    hook = new OpenCodeHook(request);
    servers = new OpenCodeServers(request);
    command =
        acp ? Major.server(installation) : Major.command(installation, "run", "--format=json");
    command.directory(request.directory());
    agent = request.option(OpenCodeOptions.AGENT);
  }

  Launch launch() {
    boolean hosted =
        request.model().filter(ModelChecks::isHosted).isPresent() || user.namesHostedModel();
    Json settings =
        Json.object(
            "acp", acp, "servers", servers.names(), "full", request.access() == Access.FULL);
    if (confinement.isPresent()) {
      agent = Optional.of(confinement.get().agent);
      configuredModel = confinement.get().model;
      hosted |= confinement.get().isHostedByUser();
      settings = settings.with("level", confinement.get().apply(config, command));
    } else {
      hosted |= leaveUnconfined();
    }
    if (!OpenCodePlugin.loads(plan)) {
      checkWithoutPlugin();
    }
    if (major == Major.V2 && !hosted) {
      command.variable("OPENCODE_DISABLE_FREE_MODELS", "1");
    }
    if (request.session().isPresent() && !reopen(request.session().get())) {
      return new Launch.Fail(
          Failure.of(
              Failure.Kind.SESSION_NOT_FOUND,
              "OpenCode has no session " + request.session().get().id()));
    }
    servers.allow(major, user, config);
    if (request.isEphemeral()) {
      command.variable("OPENCODE_DB", ":memory:");
      config.merge(Json.object("snapshot", false));
    }
    // The log has the servers that failed and the causes of errors. Without it, version 2 would
    // also drop what the plugin reports.
    if (major == Major.V2) {
      command.variable("OPENCODE_PRINT_LOGS", "1").variable("OPENCODE_LOG_LEVEL", "WARN");
    } else if (installation.flags().contains("--print-logs")) {
      command.arguments("--print-logs", "--log-level=WARN");
    }
    if (major == Major.V1 && request.effort().isPresent() && !(acp && request.isConversation())) {
      ModelChecks.variant(request.effort().get(), likelyModel(), queries, probes);
    }
    Protocol protocol = acp ? overAcp() : overRun();
    boolean named = request.model().or(() -> configuredModel).isPresent();
    settings =
        settings
            .with("hosted", hosted)
            .with("capped", request.maxCost().isPresent() || request.maxTokens().isPresent())
            .with("picksModel", acp && !named && request.session().isEmpty());
    settings =
        settings
            .with("titles", request.session().isEmpty())
            .with("questions", request.hasQuestionHandler());
    if (acp) {
      settings =
          settings
              .with("steering", OpenCodeSteering.settings(request.hostServer()))
              .with(
                  "dropsVariant",
                  Major.alwaysPicksVariant(installation) && request.effort().isEmpty());
    }
    OpenCodePlugin.install(
        plan, OpenCodeFork.addTo(hook.addTo(settings), request), config, command);
    config.applyTo(command);
    command.arguments(RawArguments.of(plan, REFUSED_FLAGS));
    return plan.start(command.build(), acp ? AcpProtocol.NAME : "run", protocol);
  }

  private void checkWithoutPlugin() {
    String cause = "OPENCODE_PURE switches off agentcli's plugin, without which OpenCode 1 ";
    String cure = "withoutVariable(\"OPENCODE_PURE\")";
    if (acp) {
      throw new RequestRefusedException(
          cause + "does not tell a cut answer from a whole one in this kind of turn. Call " + cure);
    } else if (likelyModel().isEmpty()) {
      throw new RequestRefusedException(
          cause + "may pick a free hosted model. Name a model, or call " + cure);
    }
  }

  /** Returns whether the repository, which decides as the user does here, names a hosted model. */
  private boolean leaveUnconfined() {
    for (Path directory : request.extraDirectories()) {
      Json rule = Json.object(patternUnder(directory), "allow");
      config.merge(Json.object("permission", Json.object("external_directory", rule)));
    }
    config.instructions(RepositoryInstructions.combined(request));
    // Version 1's run would fall back to its default agent, and ACP leaves out an agent's model.
    if (agent.isPresent() && (major == Major.V1 || acp)) {
      configuredModel = queries.agent(agent.get(), request.directory()).model();
    }
    if (major == Major.V1) {
      // Its plugin sees the whole configuration.
      return false;
    }
    // Nothing is left out of this turn, so what the search notes is dropped.
    OpenCodeSettings repository =
        new OpenCodeContext(new Plan(request, installation, probes), user).settings;
    if (acp && agent.isEmpty() && request.session().isEmpty()) {
      configuredModel = repository.model().or(user::model);
    }
    return repository.namesHostedModel()
        || configuredModel.filter(ModelChecks::isHosted).isPresent();
  }

  private String patternUnder(Path directory) {
    String text = PathText.exact(directory);
    if (text.matches("(?s).*([*?]|\\{(env|file):).*")) {
      throw new RequestRefusedException(
          "OpenCode would read the name of "
              + text
              + " as a pattern. Use a directory with a plainer name");
    }
    return (plan.isWindows() ? text.replace('\\', '/') : text).replaceFirst("/?$", "/*");
  }

  /** Returns false if the session is known not to exist. */
  private boolean reopen(Session session) {
    // Version 2's run would create it, and version 2 keeps to the agent that it last had.
    boolean mustAsk = major == Major.V2 && (!acp || agent.isEmpty());
    Optional<OpenCodeQueries.Stored> stored = queries.session(session, mustAsk);
    if (stored.isEmpty()) {
      return false;
    }
    Path home = stored.get().directory();
    if (!probes.realPath(home).orElse(home).equals(request.directory())) {
      throw new RequestRefusedException(
          "An OpenCode session goes on only in the directory where it began, which is "
              + PathText.of(home));
    }
    if (agent.isEmpty() && stored.get().agent().startsWith(OpenCodeConfinement.AGENT_PREFIX)) {
      agent = queries.defaultAgent(request.directory());
    }
    return true;
  }

  private Protocol overRun() {
    agent.ifPresent(name -> command.arguments("--agent=" + name));
    if (request.access() == Access.FULL) {
      Major.approvingFlag(installation.flags()).ifPresent(command::arguments);
    }
    if (major == Major.V1) {
      command.arguments("--dir=" + PathText.of(request.directory()));
      request.model().ifPresent(id -> command.arguments("--model=" + id));
      if (request.effort().isPresent()) {
        command.arguments("--variant=" + request.effort().get());
      }
    } else {
      String variant = request.effort().map(effort -> "#" + effort).orElse("");
      request.model().ifPresent(id -> command.arguments("--model=" + id + variant));
      if (confinement.filter(level -> level.lacksPlugins).isPresent()) {
        // It would swap a configured model that is gone for another.
        configuredModel.ifPresent(id -> command.arguments("--model=" + id));
      }
    }
    if (installation.flags().contains("--thinking")) {
      command.arguments("--thinking");
    }
    if (request.session().isPresent()) {
      command.arguments("--session=" + request.session().get().id());
    } else if (installation.flags().contains("--title")) {
      // Without one, a model is called to make it up.
      command.arguments("--title=agentcli");
    }
    if (request.isFork()) {
      command.arguments("--fork");
    }
    servers.define(config);
    return new OpenCodeProtocol(major, request.directory(), servers);
  }

  private Protocol overAcp() {
    config.merge(Json.object("agent", Json.object("title", Json.object("disable", true))));
    Optional<String> likely = request.attachments().isEmpty() ? Optional.empty() : likelyModel();
    ModelChecks.images(request, likely, queries, probes);
    OpenCodePolicy policy =
        new OpenCodePolicy(plan, agent, request.model().or(() -> configuredModel), servers, hook);
    Path home = Locations.home(probes);
    if (major == Major.V2) {
      return new AcpProtocol(
          request,
          new AcpDialect(
              AcpTraits.ORDERLY,
              new OpenCodeDialect(servers, hook, home, request.isFork()),
              policy));
    }
    keepPortPrivate(plan, command);
    if (request.hasQuestionHandler()) {
      command.variable("OPENCODE_ENABLE_QUESTION_TOOL", "1");
    } else {
      command.unsetVariable("OPENCODE_ENABLE_QUESTION_TOOL");
    }
    // As with a rule that denies, the model hears of it and goes on.
    config.merge(Json.object("experimental", Json.object("continue_loop_on_deny", true)));
    AcpDecoder decoder = new OpenCode1Dialect(servers, hook, home, policy);
    return new AcpProtocol(request, new AcpDialect(AcpTraits.ORDERLY, decoder, policy));
  }

  /** Version 1 also serves HTTP, by default to anyone, at an address that the user may name. */
  static void keepPortPrivate(Plan plan, Command.Builder command) {
    // With a tilde first, masking does not cut deltas at random.
    String password = "~" + UUID.randomUUID().toString();
    plan.probes().secret("OPENCODE_SERVER_PASSWORD", password);
    command
        .arguments("--cwd=" + PathText.of(plan.request().directory()))
        .arguments("--hostname=127.0.0.1", "--port=0", "--mdns=false")
        .variable("OPENCODE_SERVER_PASSWORD", password);
  }

  private Optional<String> likelyModel() {
    return request.model().or(() -> configuredModel).or(user::model);
  }
}
