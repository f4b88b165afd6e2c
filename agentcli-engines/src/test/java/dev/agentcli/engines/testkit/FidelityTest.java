package dev.agentcli.engines.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.engines.real.PinnedCli;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The fake against the real CLI with a scripted model, both through the same engine. */
@Tag("real")
@ParameterizedClass
@MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
class FidelityTest {
  private static RealSide real;
  private static Agent realAgent;
  private static FakeAgent fake;
  private static Agent fakeAgent;

  @Parameter PinnedCli cli;
  @TempDir Path folder;

  @BeforeParameterizedClassInvocation
  static void start(PinnedCli cli, @TempDir Path folder) throws IOException {
    real = new RealSide(cli, folder);
    realAgent = real.agent().build();
    fake = FakeAgent.of(cli.prefix());
    fakeAgent = fake.agent().build();
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    real.close();
    fake.close();
  }

  @AfterEach
  void forgetScripts() {
    fake.reset();
  }

  static List<Scenario> singleTurns() {
    return Scenario.forSingleTurns(real.cli);
  }

  @ParameterizedTest
  @MethodSource("singleTurns")
  void sameEventsVerdictAndFiles(Scenario scenario) throws IOException {

    Path realRepository = real.freshRepository();
    scenario.real().accept(real);
    scenario.fake().accept(fake.next());

    Path fakeRepository = RealSide.repository(folder);
    assertThat(play(scenario.agent(fakeAgent, fakeRepository), fakeRepository, scenario))
        .isEqualTo(play(scenario.agent(realAgent, realRepository), realRepository, scenario));
  }

  @Test
  void sameConversationWithApprovals() throws IOException {
    converse(Scenario.allowed(), List.of(Scenario.allowed(), Scenario.declined()));
  }

  @Test
  void sameStreamedConversation() throws IOException {
    converse(Scenario.named("answer").streamed(), Scenario.forOneConversation());
  }

  /** Plays the turns on one warm process of each side, with the options of the first scenario. */
  private void converse(Scenario options, List<Scenario> turns) throws IOException {
    Path realRepository = real.freshRepository();
    Path fakeRepository = RealSide.repository(folder);
    SoftAssertions softly = new SoftAssertions();
    try (Conversation realChat = options.agent(realAgent, realRepository).open();
        Conversation fakeChat = options.agent(fakeAgent, fakeRepository).open()) {
      for (Scenario scenario : turns) {
        scenario.real().accept(real);
        scenario.fake().accept(fake.next());
        softly
            .assertThat(play(fakeChat, fakeRepository, scenario))
            .as(scenario.name())
            .isEqualTo(play(realChat, realRepository, scenario));
      }
    }
    softly.assertAll();
  }

  @Test
  void sameVerdictOnASessionThatIsGone() throws IOException {
    try (FakeAgent other = FakeAgent.of(cli.prefix())) {
      Path directory = real.freshRepository();
      Prompt prompt = Prompt.of("Go on").resuming(other.newSession(directory));

      assertThat(play(fakeAgent.in(directory), prompt))
          .isEqualTo(play(realAgent.in(directory), prompt));
    }
  }

  @Test
  void sameVersionAndFlags() throws Exception {
    assertThat(output(fake.executable(), "--version"))
        .isEqualTo(output(cli.executable(), "--version"));

    String[] help =
        (cli == PinnedCli.CLAUDE || cli.speaksOnlyAcp()
                ? "--help"
                : cli == PinnedCli.CODEX ? "exec --help" : "run --help")
            .split(" ", -1);
    assertThat(flags(output(fake.executable(), help)))
        .isEqualTo(flags(output(cli.executable(), help)));
  }

  /** Those that start a line, as against those that a description mentions. */
  private static Set<String> flags(String help) {
    return Pattern.compile("(?m)^ {2,6}(-[\\w-]+(?:, +-[\\w-]+)*)")
        .matcher(help)
        .results()
        .flatMap(line -> Stream.of(line.group(1).split(", +", -1)))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private String output(Path executable, String... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(executable.toString()).directory(folder.toFile());
    builder.command().addAll(List.of(arguments));
    builder.environment().clear();
    builder.environment().putAll(real.environment());
    builder.redirectErrorStream(true);
    return new String(builder.start().getInputStream().readAllBytes(), UTF_8);
  }

  private List<String> play(TurnRunner runner, Path directory, Scenario scenario)
      throws IOException {
    List<String> story = play(runner, scenario.prompt());
    for (String name : List.of(RealSide.SOURCE, "CHANGES.md", "new.txt")) {
      Path file = directory.resolve(name);
      story.add(name + ": " + (Files.exists(file) ? Files.readString(file) : "absent"));
    }
    return story;
  }

  private List<String> play(TurnRunner runner, Prompt prompt) {
    List<String> story = new ArrayList<>();
    TurnResult result =
        runner.run(
            prompt,
            event ->
                kind(event)
                    // How many pieces a text comes in is the model's affair.
                    .filter(
                        kind ->
                            !(kind.endsWith("Delta") || kind.equals("ToolOutput"))
                                || !kind.equals(story.isEmpty() ? "" : story.get(story.size() - 1)))
                    .ifPresent(story::add));
    // These two call the SDK's shell beside their own output, so a decision has no fixed place.
    if (cli.speaksOnlyAcp()) {
      story.sort(Comparator.comparing(kind -> kind.startsWith("ToolDecided")));
    }
    story.add(
        result.outcome()
            + " "
            + (result.isCompleted()
                ? result.text()
                : result.failure().map(f -> f.kind() + " retryable " + f.retryable()).orElse("")));
    story.add("session " + result.session().isPresent());
    // Codex tells of a refused patch on stderr, which the fake's end of a warm turn can overtake.
    if (cli != PinnedCli.CODEX || !(runner instanceof Conversation)) {
      story.add("denials " + result.denials().size());
    }
    story.add("tokens " + result.usage().totalTokens() + " over " + result.protocol());
    return story;
  }

  /** Empty for what has no portable meaning, and for what varies between runs of the real CLI. */
  private Optional<String> kind(Event event) {
    String kind = event.getClass().getSimpleName();
    if (event instanceof Event.ToolStarted tool) {
      kind += " " + tool.kind() + " " + tool.name();
    } else if (event instanceof Event.ToolFinished tool) {
      kind += " " + tool.status() + " " + tool.exitCode();
    } else if (event instanceof Event.ToolDecided tool) {
      kind += " " + tool.decider() + (tool.decision().isDenied() ? " denied" : " allowed");
    } else if (event instanceof Event.FileChanged file) {
      kind += " " + file.change();
    }
    boolean races =
        switch (cli) {
          // Its usage races with the tool that it has already started.
          case CLAUDE ->
              event instanceof Event.UsageUpdated || event instanceof Event.ContextUpdated;
          // Only its log tells of retries, and that races with the ending.
          case OPENCODE_1 -> event instanceof Event.Retry;
          // Its error is a warning too if another record of the step overtakes it.
          case OPENCODE_2 -> event instanceof Event.Warning;
          // A turn that fails can end before the size of its context is told.
          // The first output of a command can come before Codex passes any on.
          case CODEX -> event instanceof Event.ContextUpdated || event instanceof Event.ToolOutput;
          case COPILOT, GEMINI -> false;
        };
    // OpenCode's plugin calls the hook, and tells of a step's usage, beside the CLI's own output.
    races |=
        (cli.engine().equals("opencode") && event instanceof Event.ToolDecided)
            || (cli == PinnedCli.OPENCODE_1 && event instanceof Event.UsageUpdated);
    return races || event instanceof Event.Unknown || event instanceof Event.StderrLine
        ? Optional.empty()
        : Optional.of(kind);
  }
}
