package dev.agentcli.testkit.internal.contract;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The rules on what an engine gives its CLI. Each throws {@link AssertionError}. */
public final class LaunchRules {
  private static final Prompt PROMPT = Prompt.of(Bench.PROMPT);
  private static final String INSTRUCTIONS = "contract-instructions";

  private static final String SECRET = "contract-secret";

  private final Bench bench;

  private final Predicate<Capability> keepsItself;
  private final boolean takesCommandsAsText;

  public LaunchRules(Bench bench, Predicate<Capability> keepsItself, boolean takesCommandsAsText) {
    this.takesCommandsAsText = takesCommandsAsText;
    this.keepsItself = keepsItself;
    this.bench = bench;
  }

  public void describesItself() {
    Descriptor descriptor = bench.engine.descriptor();
    Check.that(!descriptor.displayName().isBlank(), "The display name is blank");
    Check.that(
        !descriptor.executableNames().isEmpty()
            && descriptor.executableNames().stream().allMatch(name -> name.matches("[^/\\\\]+")),
        "Executable names are bare names, and there is at least one: "
            + descriptor.executableNames());
    Check.same(
        "The recording's engine", descriptor.id(), bench.recording.header().string("engine"));
  }

  public void keepsTextPrivate() {
    boolean instructs = bench.capabilities().contains(Capability.INSTRUCTIONS);
    Bench.Trial trial =
        bench
            .ask(PROMPT, agent -> instructs ? agent.instructions(INSTRUCTIONS) : agent)
            .orElseThrow(() -> new AssertionError("The engine started no CLI"));
    Check.that(
        !trial.exposed().contains(Bench.PROMPT), "The prompt is in an argument or a variable");
    Check.that(
        trial.process().stream().noneMatch(p -> p.arguments().toString().contains(INSTRUCTIONS)),
        "The instructions are in an argument");
    Check.that(trial.given().contains(Bench.PROMPT), "The prompt did not reach the CLI");
  }

  public void namesTheDirectory() {
    Bench.Trial trial = bench.run();
    Check.that(
        trial.process().flatMap(p -> p.command().directory()).equals(Optional.of(bench.directory))
            || slashed(trial.given()).contains(slashed(PathText.of(bench.directory))),
        "The CLI neither runs in the request's directory nor is told of it");
  }

  private static String slashed(String text) {
    return text.replaceAll("\\\\+", "/");
  }

  public void honoursItsCapabilities() {
    Set<Capability> offered = bench.capabilities();
    String model = "contract/model";
    passes(offered, Capability.MODEL, model, agent -> agent.model(model));
    passes(
        offered,
        Capability.EFFORT,
        "medium",
        agent ->
            (offered.contains(Capability.MODEL) ? agent.model(model) : agent).effort("medium"));
    passes(
        offered, Capability.INSTRUCTIONS, INSTRUCTIONS, agent -> agent.instructions(INSTRUCTIONS));
    passes(
        offered,
        Capability.EXTRA_DIRECTORIES,
        "contract-extra",
        agent -> agent.extraDirectory(bench.extraDirectory));

    Map<String, Access> launches = new HashMap<>();
    for (Access level : Access.values()) {
      Optional<String> given =
          bench.ask(PROMPT, agent -> agent.access(level)).map(Bench.Trial::given);
      Access twin = given.map(text -> launches.put(text, level)).orElse(null);
      // A CLI with no checks of its own is the same at both of the open levels.
      Check.that(
          twin == null || !twin.isConfined(),
          twin + " and " + level + " start the CLI in the same way");
    }
  }

  private void passes(
      Set<Capability> offered,
      Capability capability,
      String value,
      UnaryOperator<Agent.Builder> settings) {
    if (offered.contains(capability) && !keepsItself.test(capability)) {
      Check.that(
          prompted(settings).map(trial -> trial.given().contains(value)).orElse(true),
          capability + " is offered, and then neither passed to the CLI nor refused");
    }
  }

  public void passesServersAndKeepsTheirSecrets() {
    Set<Capability> offered = bench.capabilities();
    if (offered.contains(Capability.MCP_SERVERS)) {
      McpServer server = McpServer.stdio("contract", "contract-server").withVariable("A", SECRET);
      prompted(agent -> agent.mcpServer(server))
          .ifPresent(
              trial -> {
                Check.that(trial.given().contains(SECRET), "An MCP server did not reach the CLI");
                keepsSecrets(trial);
              });
    }
    if (offered.contains(Capability.HOST_TOOLS)) {
      HostTool tool =
          HostTool.of("contract", "Does nothing", Json.object("type", "object"), input -> "");
      long without = mentionsOfTheHost(bench.run());
      prompted(agent -> agent.tool(tool))
          .ifPresent(
              trial -> {
                Check.that(
                    mentionsOfTheHost(trial) > without, "The host's tools did not reach the CLI");
                keepsSecrets(trial);
              });
    }
  }

  private static long mentionsOfTheHost(Bench.Trial trial) {
    return Pattern.compile(HostServer.NAME).matcher(trial.given()).results().count();
  }

  private static void keepsSecrets(Bench.Trial trial) {
    Command command = trial.process().orElseThrow().command();
    Check.that(
        command.secrets().stream().noneMatch(command.arguments().toString()::contains),
        "A server's secret is in an argument");
  }

  public void passesRawArguments() {
    if (bench.capabilities().contains(Capability.ARGUMENTS)) {
      List<String> raw = List.of("--contract-flag", "two words");
      bench
          .ask(PROMPT, agent -> agent.arguments(raw.toArray(String[]::new)))
          .flatMap(Bench.Trial::process)
          .ifPresent(
              process ->
                  Check.that(
                      Collections.indexOfSubList(process.arguments(), raw) >= 0,
                      "The raw arguments are not on the turn's command line as they were given"));
    }
  }

  public void escapesCommands() {
    if (takesCommandsAsText) {
      return;
    }
    for (String prompt : List.of("/clear", " \n/clear")) {
      bench
          .ask(Prompt.of(prompt), agent -> agent)
          .flatMap(Bench.Trial::process)
          .ifPresent(
              process ->
                  Check.that(
                      Stream.concat(
                              Stream.of(process.received()),
                              process.command().privateFiles().values().stream())
                          .noneMatch(LaunchRules::isCommand),
                      "The prompt '/clear' reaches the CLI as it is, which may run it and ask no model."
                          + " Send it through PromptText.escaped or, if this CLI takes it as text,"
                          + " override takesCommandsAsText()"));
    }
  }

  /** Whether the input starts with the command, or a string in one of its JSON lines does. */
  private static boolean isCommand(String input) {
    return input.strip().startsWith("/clear")
        || input.lines().map(Json::parse).anyMatch(LaunchRules::holdsCommand);
  }

  private static boolean holdsCommand(Json json) {
    return json.string().strip().startsWith("/clear")
        || Stream.concat(json.list().stream(), json.fields().values().stream())
            .anyMatch(LaunchRules::holdsCommand);
  }

  /** A handshake may go another way than the recorded one, and end before the prompt. */
  private Optional<Bench.Trial> prompted(UnaryOperator<Agent.Builder> settings) {
    return bench.ask(PROMPT, settings).filter(trial -> trial.given().contains(Bench.PROMPT));
  }

  public void resumes() {
    TurnResult first = bench.run().result();
    if (!bench.capabilities().contains(Capability.RESUME) || !first.isCompleted()) {
      return;
    }
    Session session =
        first
            .session()
            .orElseThrow(
                () -> new AssertionError("RESUME is offered, and the turn names no session"));
    Optional<String> resume =
        bench.ask(PROMPT.resuming(session), agent -> agent).map(Bench.Trial::given);
    Optional<String> fork =
        bench.ask(PROMPT.forking(session), agent -> agent).map(Bench.Trial::given);
    Check.that(
        Stream.concat(resume.stream(), fork.stream())
            .allMatch(given -> given.contains(session.id())),
        "The session's id did not reach the CLI");
    Check.that(fork.isEmpty() || !fork.equals(resume), "A fork starts the CLI as a resume does");
  }
}
