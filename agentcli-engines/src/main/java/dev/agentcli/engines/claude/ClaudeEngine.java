package dev.agentcli.engines.claude;

import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.SignIn;
import dev.agentcli.engines.ClaudeOptions;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Uuids;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Claude Code, over stream-json in both directions. */
public final class ClaudeEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "claude",
          List.of(),
          "Claude Code",
          List.of("claude"),
          InstallPlaces.including("~/.claude/local"),
          "");
  private static final List<String> CONFINING =
      List.of(
          "--setting-sources",
          "--strict-mcp-config",
          "--tools",
          "--permission-mode",
          "--settings",
          "--append-system-prompt");
  private static final Map<Capability, List<String>> FLAGS =
      Map.ofEntries(
          Map.entry(Capability.READ_ONLY, CONFINING),
          Map.entry(Capability.WORKSPACE_WRITE, CONFINING),
          Map.entry(Capability.AS_CONFIGURED, List.of()),
          Map.entry(Capability.FULL, List.of("--permission-mode")),
          Map.entry(Capability.MODEL, List.of("--model")),
          Map.entry(Capability.EFFORT, List.of("--effort")),
          Map.entry(Capability.INSTRUCTIONS, List.of("--append-system-prompt")),
          Map.entry(Capability.EXTRA_DIRECTORIES, List.of("--add-dir")),
          Map.entry(Capability.RESUME, List.of("--resume")),
          Map.entry(Capability.FORK, List.of("--resume", "--fork-session")),
          Map.entry(Capability.MODEL_LIST, List.of("--strict-mcp-config", "--settings")),
          Map.entry(Capability.STREAMING, List.of("--include-partial-messages")),
          Map.entry(Capability.APPROVALS, List.of("--disallowedTools")),
          Map.entry(Capability.WARM, List.of()),
          Map.entry(Capability.NAMED_COMMANDS, CONFINING),
          Map.entry(Capability.COMMANDS, CONFINING),
          Map.entry(Capability.NETWORK, CONFINING),
          Map.entry(Capability.SCHEMA, List.of("--json-schema")),
          Map.entry(Capability.IMAGES, List.of()),
          Map.entry(Capability.PDFS, List.of()),
          Map.entry(Capability.MCP_SERVERS, List.of("--mcp-config", "--allowedTools")),
          Map.entry(Capability.HOST_TOOLS, List.of("--allowedTools")),
          Map.entry(Capability.BEFORE_TOOL, List.of()),
          Map.entry(Capability.ARGUMENTS, List.of()),
          Map.entry(Capability.STEERING, List.of()),
          Map.entry(Capability.QUESTIONS, List.of()),
          Map.entry(Capability.SESSION_LIST, List.of()),
          Map.entry(Capability.SESSION_HISTORY, List.of()),
          Map.entry(Capability.SESSION_DELETE, List.of()),
          Map.entry(Capability.FORK_AT, List.of("--resume", "--fork-session")),
          Map.entry(Capability.SLASH_COMMANDS, List.of()),
          Map.entry(Capability.COMPACT, List.of()),
          Map.entry(Capability.CONTEXT_GAUGE, List.of("--include-partial-messages")),
          Map.entry(Capability.QUOTA_GAUGE, List.of()),
          Map.entry(Capability.COST_CAP, List.of("--max-budget-usd")),
          Map.entry(Capability.TOKEN_CAP, List.of("--include-partial-messages")),
          Map.entry(Capability.STEP_CAP, List.of()),
          Map.entry(Capability.UNTRUSTED, CONFINING),
          Map.entry(Capability.EPHEMERAL, List.of("--no-session-persistence")));

  /** These rest on the host's hooks and servers, of which the help says nothing. */
  private static final Set<Capability> BY_CALLBACK =
      Set.of(
          Capability.READ_ONLY,
          Capability.WORKSPACE_WRITE,
          Capability.UNTRUSTED,
          Capability.NAMED_COMMANDS,
          Capability.COMMANDS,
          Capability.NETWORK,
          Capability.HOST_TOOLS,
          Capability.BEFORE_TOOL);

  private static final Set<Capability> OF_CHAT =
      Set.of(Capability.STEERING, Capability.SLASH_COMMANDS);

  private static final Wire STREAM_JSON =
      new Wire(ClaudeLaunch.WIRE, FLAGS.keySet(), ClaudeEngine::launch);

  /** For {@link java.util.ServiceLoader}. */
  public ClaudeEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Help help = Help.ask(DESCRIPTOR, Command.builder(executable).build(), probes, "--help");
    help.require("--print", "--output-format", "--input-format", "--verbose");
    Set<Capability> capabilities = help.capabilities(FLAGS);
    if (!ClaudeVersion.OLDEST.isIn(help.version())) {
      capabilities.removeAll(BY_CALLBACK);
    }
    if (!ClaudeVersion.CHAT.isIn(help.version())) {
      capabilities.removeAll(OF_CHAT);
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    ClaudeVersion needed = OF_CHAT.contains(lacking) ? ClaudeVersion.CHAT : ClaudeVersion.OLDEST;
    return FLAGS.containsKey(lacking) && !needed.isIn(installation)
        ? Optional.of("Update it to " + needed.number() + " or later")
        : Optional.empty();
  }

  @Override
  public Set<EngineOption<?>> options() {
    return Set.of(ClaudeOptions.SETTINGS, ClaudeOptions.SYSTEM_PROMPT);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    return Wire.first(new Plan(request, installation, probes), List.of(STREAM_JSON));
  }

  private static Launch launch(Plan plan) {
    return switch (plan.request().task()) {
      case LIST_SESSIONS -> new Launch.Direct(new ClaudeSessions(plan)::list);
      case READ_HISTORY -> new Launch.Direct(new ClaudeSessions(plan)::history);
      case DELETE_SESSION -> new Launch.Direct(report -> new ClaudeSessions(plan).delete());
      case PROMPT, RUN_COMMAND, COMPACT, LIST_COMMANDS -> start(plan);
    };
  }

  private static Launch start(Plan plan) {
    Request request = plan.request();
    new ClaudePrompt(request, plan.installation()).check();
    ClaudeSettings settings = new ClaudeSettings(plan);
    request
        .effort()
        .ifPresent(
            effort -> ClaudeModels.checkEffort(effort, request.model().or(settings::model), plan));
    // Claude would take anything else for a title, and might resume another session.
    if (request.session().filter(session -> !Uuids.isUuid(session.id())).isPresent()) {
      return Uuids.notFound(DESCRIPTOR);
    }
    return new ClaudeLaunch(plan, settings).launch();
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    return ClaudeModels.list(installation, probes);
  }

  @Override
  public SignIn signIn(Installation installation, Probes probes) {
    Json status = Outputs.json(probes.run(installation.command("auth", "status").build()));
    if (status.isTrue("loggedIn")) {
      return SignIn.SIGNED_IN;
    }
    return status.isFalse("loggedIn") ? SignIn.SIGNED_OUT : SignIn.UNKNOWN;
  }
}
