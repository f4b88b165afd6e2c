package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.acp.AcpPolicy.Choice;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Plans one process, on either protocol. */
final class OpenCodeLaunch {
  private final Request request;
  private final Installation installation;
  private final Probes probes;
  private final Major major;
  private final OpenCodeQueries queries;
  private final RunConfig config;
  private final OpenCodeServers servers;
  private final boolean acp;
  private final Command.Builder command;
  private final List<String> warnings = new ArrayList<>();

  private Optional<OpenCodeConfinement> confinement = Optional.empty();
  private Optional<String> agent;

  /** The model that the agent or the user's configuration names, where that is known. */
  private Optional<String> configuredModel = Optional.empty();

  OpenCodeLaunch(Request request, Installation installation, Probes probes) {
    this.request = request;
    this.installation = installation;
    this.probes = probes;
    major = Major.of(installation);
    ModelChecks.spelling(request, major);
    queries = new OpenCodeQueries(installation, probes);
    config = new RunConfig(probes);
    servers = new OpenCodeServers(request);
    acp = AcpNeeds.apply(request, major, probes);
    command =
        acp ? Major.server(installation) : Major.command(installation, "run", "--format=json");
    command.directory(request.directory());
    agent = request.option(OpenCodeOptions.AGENT);
  }

  Launch launch() {
    if (request.access().isConfined()) {
      confine();
    } else {
      leaveUnconfined();
    }
    if (request.session().isPresent() && !reopen(request.session().get())) {
      return new Launch.Fail(
          Failure.of(
              Failure.Kind.SESSION_NOT_FOUND,
              "OpenCode has no session " + request.session().get().id()));
    }
    if (!request.mcpServers().isEmpty()) {
      servers.allow(major, OpenCodeSettings.read(probes), config);
    }
    if (request.isEphemeral()) {
      command.variable("OPENCODE_DB", ":memory:");
      config.merge(Json.object("snapshot", false));
    }
    // Only the log has the servers that failed, and version 1's retries and causes of errors.
    if (major == Major.V1 && installation.flags().contains("--print-logs")) {
      command.arguments("--print-logs", "--log-level=" + (acp ? "INFO" : "WARN"));
    } else if (!request.mcpServers().isEmpty()) {
      command.variable("OPENCODE_PRINT_LOGS", "1").variable("OPENCODE_LOG_LEVEL", "WARN");
    }
    Protocol protocol = acp ? overAcp() : overRun();
    config.applyTo(command);
    return new Launch.Start(command.build(), acp ? AcpProtocol.NAME : "run", protocol, warnings);
  }

  private void confine() {
    OpenCodeConfinement confined =
        new OpenCodeConfinement(request, major, queries, config, command, probes);
    confinement = Optional.of(confined);
    agent = Optional.of(confined.agent);
    configuredModel = confined.profile.model().or(() -> OpenCodeSettings.read(probes).model());
    warnings.addAll(confined.warnings);
    String repository =
        request.isUntrusted()
            ? ""
            : RepositoryInstructions.read(
                request.directory(), List.of("AGENTS.md", "CLAUDE.md"), probes, warnings::add);
    config.instructions(RepositoryInstructions.combined(request, repository));
  }

  private void leaveUnconfined() {
    if (!request.extraDirectories().isEmpty()) {
      Json rules = new PathRules().allowUnder(request.extraDirectories()).toJson(false, false);
      config.merge(Json.object("permission", Json.object("external_directory", rules)));
    }
    // Version 1's run would fall back to its default agent, and ACP leaves out an agent's model.
    if (agent.isPresent() && (major == Major.V1 || acp)) {
      configuredModel =
          queries.agent(agent.get(), probe -> probe.directory(request.directory())).model();
    }
    config.instructions(RepositoryInstructions.combined(request));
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
          "An OpenCode session goes on only in the directory where it began, which is " + home);
    }
    if (agent.isEmpty() && stored.get().agent().startsWith(OpenCodeConfinement.AGENT_PREFIX)) {
      agent = queries.defaultAgent(request.directory());
    }
    return true;
  }

  private Protocol overRun() {
    agent.ifPresent(name -> command.arguments("--agent=" + name));
    if (request.access() == Access.FULL) {
      command.arguments("--auto");
    }
    if (major == Major.V1) {
      command.arguments("--dir=" + request.directory());
      request.model().ifPresent(id -> command.arguments("--model=" + id));
      if (request.effort().isPresent()) {
        ModelChecks.variant(request.effort().get(), likelyModel(), queries, probes);
        command.arguments("--variant=" + request.effort().get());
      }
    } else {
      String variant = request.effort().map(effort -> "#" + effort).orElse("");
      request.model().ifPresent(id -> command.arguments("--model=" + id + variant));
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
    return new OpenCodeProtocol(major, servers);
  }

  private Protocol overAcp() {
    config.merge(Json.object("agent", Json.object("title", Json.object("disable", true))));
    Optional<String> likely = request.attachments().isEmpty() ? Optional.empty() : likelyModel();
    ModelChecks.images(request, likely, queries, probes);
    Optional<String> model = request.model().or(() -> configuredModel);
    OpenCodeDialect.Setup setup =
        new OpenCodeDialect.Setup(
            installation, choices(model), model, confinement, servers, Locations.home(probes));
    if (major == Major.V2) {
      return new AcpProtocol(request, new OpenCodeDialect(setup).dialect());
    }
    // It also serves HTTP, by default to anyone, and the user's configuration may name the address.
    command
        .arguments("--cwd=" + request.directory())
        .arguments("--hostname=127.0.0.1", "--port=0", "--mdns=false")
        .variable("OPENCODE_SERVER_PASSWORD", UUID.randomUUID().toString());
    if (confinement.isPresent()) {
      // As with a rule that denies, the model hears of it and goes on.
      config.merge(Json.object("experimental", Json.object("continue_loop_on_deny", true)));
    }
    return new AcpProtocol(
        request,
        new OpenCode1Dialect(setup, request, OpenCodeSettings.read(probes).lowestOutputLimit())
            .dialect());
  }

  /** The configured model is named too, since ACP would swap one that is gone for a hosted one. */
  private List<Choice> choices(Optional<String> model) {
    List<Choice> choices = new ArrayList<>();
    agent.map(Choice::mode).ifPresent(choices::add);
    // Version 2's configuration may put a variant after the model.
    List<String> parts =
        model.map(id -> List.of(id.split("#", major == Major.V2 ? 2 : 1))).orElse(List.of());
    parts.stream().findFirst().map(Choice::model).ifPresent(choices::add);
    request
        .effort()
        .or(() -> parts.stream().skip(1).findFirst())
        .map(Choice::effort)
        .ifPresent(choices::add);
    return choices;
  }

  private Optional<String> likelyModel() {
    return request.model().or(() -> configuredModel).or(() -> OpenCodeSettings.read(probes).model());
  }
}
