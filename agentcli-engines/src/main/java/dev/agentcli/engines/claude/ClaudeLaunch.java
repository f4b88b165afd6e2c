package dev.agentcli.engines.claude;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.ClaudeOptions;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command of one Claude Code process. */
final class ClaudeLaunch {
  static final String WIRE = "stream-json";
  static final List<String> STREAMS =
      List.of("-p", "--output-format=stream-json", "--input-format=stream-json", "--verbose");

  private static final String EFFORT = "CLAUDE_CODE_EFFORT_LEVEL";
  private static final String NO_BACKGROUND = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS";

  private final Plan plan;
  private final Request request;
  private final ClaudeSettings settings;
  private final ClaudeEnvironment environment;
  private final Command.Builder command;

  /** The settings that outrank the user's and the repository's. */
  private final Map<String, Json> overriding = new LinkedHashMap<>();

  private String instructions = "";
  private boolean asks;
  private @Nullable ClaudeGuard guard;

  ClaudeLaunch(Plan plan, ClaudeSettings settings) {
    this.plan = plan;
    this.settings = settings;
    request = plan.request();
    environment = new ClaudeEnvironment(plan, settings);
    command = plan.command().arguments(STREAMS);
  }

  Launch launch() {
    List<String> raw = ClaudeArguments.of(plan);
    if (request.access().isConfined()) {
      confine();
    } else {
      open();
    }
    if (guard != null || request.hasBeforeTool()) {
      // It turns off the host's hooks too.
      setVariable("CLAUDE_CODE_SIMPLE", "0");
    }
    if (asks) {
      command.arguments("--permission-prompt-tool=stdio");
    }
    addInstructions();
    addModel();
    Optional<Failure> failure = addSession();
    if (failure.isPresent()) {
      return new Launch.Fail(failure.get());
    }
    ClaudeMcp.configure(request, command);
    limitOwnTurns();
    overriding.putAll(environment.toSettings().fields());
    if (!overriding.isEmpty()) {
      command
          .privateFile("settings.json", Json.of(overriding).toString())
          .arguments("--settings=" + Command.pathOf("settings.json"));
    }
    ClaudePrompt prompt = new ClaudePrompt(request, plan.installation());
    return plan.start(
        command.arguments(raw).build(),
        WIRE,
        new ClaudeProtocol(
            prompt, guard, features(), request.model().isPresent() && settings.restrictsModels()));
  }

  /** What this process can do beyond the request. */
  private Set<Capability> features() {
    Set<Capability> features = EnumSet.noneOf(Capability.class);
    if (ClaudeVersion.CHAT.isIn(plan.installation())) {
      features.add(Capability.MODEL);
      if (!environment.isSet(EFFORT)) {
        features.add(Capability.EFFORT);
      }
      // A late message's turn could not be told from a background task's.
      if (!hasBackgroundTasks()) {
        features.add(Capability.STEERING);
      }
    }
    return features;
  }

  private boolean hasBackgroundTasks() {
    return !plan.probes().environment().getOrDefault(NO_BACKGROUND, "1").equals("1");
  }

  private void confine() {
    request.offerShell(settings.permissionRules(plan.probes()).forCommands());
    ClaudeContext context = new ClaudeContext(plan, settings, command);
    ClaudeConfinement confinement = new ClaudeConfinement(plan, settings, context);
    confinement.addArguments(command);
    Stream.of(settings.repositoryChoices(), settings.host(), confinement.toSettings())
        .forEach(more -> overriding.putAll(more.fields()));
    instructions = RepositoryInstructions.combined(request, context.instructions());
    asks = confinement.asks();
    guard =
        new ClaudeGuard(
            request,
            context.loadsProject(),
            confinement.answeredTools(),
            context.excludes(),
            context.readable(),
            settings::permissionRules,
            context.leftOut());
    setVariable("CLAUDE_CODE_PLUGIN_DIRS", "");
  }

  private void open() {
    instructions = request.instructions().orElse("");
    asks = request.hasApprovalHandler() || request.hasQuestionHandler();
    overriding.putAll(settings.host().fields());
    if (request.access() == Access.FULL) {
      // Without the variable, Claude refuses this mode to root.
      command.arguments("--permission-mode=bypassPermissions").variable("IS_SANDBOX", "1");
    }
    if (asks && !request.hasQuestionHandler()) {
      // It wants answers to questions, which an approval cannot give.
      command.arguments("--disallowedTools=AskUserQuestion");
    }
    request
        .extraDirectories()
        .forEach(extra -> command.arguments("--add-dir=" + PathText.of(extra)));
  }

  /** Overrules a variable that the environment or a settings file sets. */
  private void setVariable(String name, String value) {
    environment.replace(name, value);
    if (plan.probes().environment().containsKey(name)) {
      command.variable(name, value);
    }
  }

  private void addInstructions() {
    request
        .option(ClaudeOptions.SYSTEM_PROMPT)
        .ifPresent(
            text ->
                command
                    .privateFile("system.md", text)
                    .arguments("--system-prompt-file=" + Command.pathOf("system.md")));
    if (!instructions.isEmpty()) {
      command
          .privateFile("instructions.md", instructions)
          .arguments("--append-system-prompt-file=" + Command.pathOf("instructions.md"));
    }
    if (plan.installation().flags().contains("--system-prompt-snapshot")) {
      // Otherwise a resume keeps the first turn's instructions.
      command.arguments("--system-prompt-snapshot=off");
    }
  }

  private void addModel() {
    if (plan.installation().flags().contains("--include-partial-messages")) {
      // A long answer is then no silence, and a turn that is cut short still has its usage.
      command.arguments("--include-partial-messages");
    }
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    if (ClaudeModels.forbidsFallback(request)) {
      command.variable("CLAUDE_CODE_NO_MODEL_FALLBACK", "1");
      environment.replace("CLAUDE_CODE_NO_MODEL_FALLBACK", "1");
    }
    if (request.effort().isPresent()) {
      command.arguments("--effort=" + request.effort().get());
      // The variable outranks the flag.
      setVariable(EFFORT, request.effort().get());
    }
    request
        .maxCost()
        .ifPresent(usd -> command.arguments("--max-budget-usd=" + usd.toPlainString()));
  }

  /** Gives the failure if there is nothing to fork. */
  private Optional<Failure> addSession() {
    if (request.isEphemeral()) {
      command.arguments("--no-session-persistence");
    }
    if (request.forkBefore().isEmpty()) {
      request.session().ifPresent(session -> command.arguments("--resume=" + session.id()));
      command.arguments(request.isFork() ? List.of("--fork-session") : List.of());
      return Optional.empty();
    }
    Optional<Path> file = new ClaudeSessions(plan).transcript();
    if (file.isEmpty()) {
      return Optional.of(ClaudeSessions.notFound());
    }
    // --resume-session-at cannot go back past a compaction, and a shorter copy can.
    Optional<String> earlier =
        new ClaudeTranscript(file.get(), plan.probes()).before(request.forkBefore().get());
    if (earlier.isEmpty()) {
      return Optional.of(
          Failure.of(
              Failure.Kind.INVALID_REQUEST,
              "The session has no message of the user's with that id"));
    } else if (!earlier.get().isEmpty()) {
      command
          .privateFile("earlier.jsonl", earlier.get())
          .arguments("--resume=" + Command.pathOf("earlier.jsonl"), "--fork-session");
    }
    return Optional.empty();
  }

  /** Background tasks and scheduled jobs make Claude Code start turns of its own. */
  private void limitOwnTurns() {
    // A server left in the background would keep a finished turn open until its deadline.
    if (!hasBackgroundTasks()) {
      command.variable(NO_BACKGROUND, "1");
    }
    // A job's turn cannot be told from a background task's, or on old versions from a prompt's.
    if (request.access().isConfined()
        || hasBackgroundTasks()
        || !ClaudeVersion.MARKED_PROMPTS.isIn(plan.installation())) {
      command.variable("CLAUDE_CODE_DISABLE_CRON", "1");
      environment.replace("CLAUDE_CODE_DISABLE_CRON", "1");
    }
  }
}
