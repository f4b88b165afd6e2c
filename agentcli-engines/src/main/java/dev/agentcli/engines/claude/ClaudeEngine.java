package dev.agentcli.engines.claude;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.SignIn;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.engines.common.plan.Efforts;
import dev.agentcli.engines.common.plan.Uuids;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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
  private static final List<String> STREAMS =
      List.of("-p", "--output-format=stream-json", "--input-format=stream-json", "--verbose");
  private static final List<String> CONFINING =
      List.of(
          "--restricted",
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
          Map.entry(Capability.NETWORK, CONFINING),
          Map.entry(Capability.SCHEMA, List.of("--json-schema")),
          Map.entry(Capability.IMAGES, List.of()),
          Map.entry(Capability.PDFS, List.of()),
          Map.entry(Capability.MCP_SERVERS, List.of("--mcp-config", "--allowedTools")),
          Map.entry(Capability.COST_CAP, List.of("--max-budget-usd")),
          Map.entry(Capability.TOKEN_CAP, List.of("--include-partial-messages")),
          Map.entry(Capability.STEP_CAP, List.of()),
          Map.entry(Capability.UNTRUSTED, CONFINING),
          Map.entry(Capability.EPHEMERAL, List.of("--no-session-persistence")));
  private static final int MAX_PROMPT_BYTES = 10_000_000;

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
    return new Installation(executable, help.version(), help.flags(), help.capabilities(FLAGS));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    checkPrompt(request.prompt(), installation);
    request
        .effort()
        .ifPresent(
            effort ->
                checkEffort(
                    effort,
                    request.model().or(() -> ClaudeConfinement.configuredModel(probes)),
                    installation,
                    probes));
    // Claude would take anything else for a title, and might resume another session.
    if (request.session().filter(session -> !Uuids.isUuid(session.id())).isPresent()) {
      return Uuids.notFound(DESCRIPTOR);
    }

    Command.Builder command = installation.command().arguments(STREAMS);
    List<String> warnings = new ArrayList<>();
    String instructions = request.instructions().orElse("");
    if (request.access().isConfined()) {
      ClaudeConfinement.apply(request, command, probes);
      instructions = ClaudeConfinement.instructions(request, probes, warnings::add);
    } else if (request.access() == Access.FULL) {
      // Without the variable, Claude refuses this mode to root.
      command.arguments("--permission-mode=bypassPermissions").variable("IS_SANDBOX", "1");
    }
    if (!instructions.isEmpty()) {
      command
          .privateFile("instructions.md", instructions)
          .arguments("--append-system-prompt-file=" + Command.pathOf("instructions.md"));
    }
    if (installation.flags().contains("--system-prompt-snapshot")) {
      // Otherwise a resume keeps the first turn's instructions.
      command.arguments("--system-prompt-snapshot=off");
    }
    if (installation.flags().contains("--include-partial-messages")) {
      // A long answer is then no silence, and a turn that is cut short still has its usage.
      command.arguments("--include-partial-messages");
    }
    request
        .model()
        .ifPresent(
            model ->
                command
                    .arguments("--model=" + model)
                    .variable("CLAUDE_CODE_NO_MODEL_FALLBACK", "1"));
    request.effort().ifPresent(effort -> command.arguments("--effort=" + effort));
    request.extraDirectories().forEach(directory -> command.arguments("--add-dir=" + directory));
    request.session().ifPresent(session -> command.arguments("--resume=" + session.id()));
    if (request.isFork()) {
      command.arguments("--fork-session");
    }
    addFunctions(request, command);
    // A server left in the background would keep a finished turn open until its deadline.
    String background = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS";
    command.variable(background, probes.environment().getOrDefault(background, "1"));
    return new Launch.Start(
        command.directory(request.directory()).build(),
        "stream-json",
        new ClaudeProtocol(request, prompt -> checkPrompt(prompt, installation)),
        warnings);
  }

  private static void addFunctions(Request request, Command.Builder command) {
    if (Asking.isNeeded(request)) {
      command.arguments("--permission-prompt-tool=stdio");
      if (!request.access().isConfined()) {
        // It wants answers to questions, which an approval cannot give.
        command.arguments("--disallowedTools=AskUserQuestion");
      }
    }
    ClaudeMcp.configure(request.mcpServers(), command);
    request.schema().ifPresent(schema -> command.arguments("--json-schema=" + schema));
    request
        .maxCost()
        .ifPresent(usd -> command.arguments("--max-budget-usd=" + usd.toPlainString()));
    if (request.isEphemeral()) {
      command.arguments("--no-session-persistence");
    }
  }

  private static void checkPrompt(String prompt, Installation installation) {
    if (prompt.getBytes(UTF_8).length > MAX_PROMPT_BYTES) {
      throw new RequestRefusedException(
          "The prompt is over Claude Code's limit of 10 MB. Put the bulk in a file");
    }
    boolean staysText = Help.isAtLeast(installation.version(), 2, 1, 248);
    if (!staysText && (prompt.startsWith("/") || prompt.contains("@"))) {
      throw new RequestRefusedException(
          "Claude Code "
              + installation.version()
              + " would act on the prompt's '/' or '@'. Update it to 2.1.248 or later");
    }
  }

  private static void checkEffort(
      String effort, Optional<String> model, Installation installation, Probes probes) {
    probes.once(
        "effort " + effort + " " + model,
        () -> {
          List<Json> all = listModels(installation, probes);
          List<Json> named =
              all.stream()
                  .filter(
                      m ->
                          model
                              .filter(
                                  id ->
                                      id.equals(m.string("value"))
                                          || id.equals(m.string("resolvedModel")))
                              .isPresent())
                  .toList();
          List<String> offered =
              (named.isEmpty() ? all : named)
                  .stream().flatMap(m -> efforts(m).stream()).distinct().toList();
          Efforts.require(effort, model.orElse("Claude Code"), offered);
        });
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    return listModels(installation, probes).stream()
        .map(model -> new Model(model.string("value"), model.string("displayName"), efforts(model)))
        .toList();
  }

  private static List<String> efforts(Json model) {
    return Records.strings(model.list("supportedEffortLevels"));
  }

  private static List<Json> listModels(Installation installation, Probes probes) {
    Command command =
        installation
            .command()
            .arguments(STREAMS)
            .arguments("--strict-mcp-config", "--settings=" + Command.pathOf("settings.json"))
            .privateFile("settings.json", Json.object("disableAllHooks", true).toString())
            .build();
    Probes.Output output = probes.run(command, ClaudeProtocol.controlRequest("initialize"));
    return output
        .stdout()
        .lines()
        .map(line -> Json.parse(line).get("response").get("response").list("models"))
        .filter(models -> !models.isEmpty())
        .findFirst()
        .orElseThrow(() -> Outputs.failure(output, "list Claude Code's models"));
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
