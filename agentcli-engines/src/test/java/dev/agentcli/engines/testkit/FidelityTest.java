package dev.agentcli.engines.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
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
@MethodSource("clis")
class FidelityTest {
  private static RealCli real;
  private static Agent realAgent;
  private static FakeAgent fake;
  private static Agent fakeAgent;

  @Parameter String cli;
  @TempDir Path folder;

  static List<String> clis() {
    return RealCli.ALL;
  }

  @BeforeParameterizedClassInvocation
  static void start(String cli, @TempDir Path folder) throws IOException {
    real = new RealCli(cli, folder);
    realAgent = real.agent().build();
    fake = FakeAgent.of(cli);
    fakeAgent = fake.agent().build();
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    real.close();
    fake.close();
  }

  @ParameterizedTest
  @MethodSource("dev.agentcli.engines.testkit.Scenario#all")
  void sameEventsVerdictAndFiles(Scenario scenario) throws IOException {
    Path realRepository = real.freshRepository();
    scenario.real().accept(real);
    scenario.fake().accept(fake.next());

    assertThat(play(fakeAgent, RealCli.repository(folder), scenario))
        .isEqualTo(play(realAgent, realRepository, scenario));
  }

  @Test
  void sameVerdictOnASessionThatIsGone() throws IOException {
    try (FakeAgent other = FakeAgent.of(cli)) {
      Path directory = real.freshRepository();
      Prompt prompt = Prompt.of("Go on").resuming(other.newSession(directory));

      assertThat(play(fakeAgent.in(directory), prompt))
          .isEqualTo(play(realAgent.in(directory), prompt));
    }
  }

  @Test
  void sameVersionAndFlags() throws Exception {
    assertThat(output(fake.executable(), "--version"))
        .isEqualTo(output(real.executable(), "--version"));

    String[] help =
        (cli.equals("claude") ? "--help" : cli.equals("codex") ? "exec --help" : "run --help")
            .split(" ", -1);
    assertThat(flags(output(fake.executable(), help)))
        .isEqualTo(flags(output(real.executable(), help)));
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

  private List<String> play(Agent agent, Path directory, Scenario scenario) throws IOException {
    List<String> story =
        play(
            agent.toBuilder().directory(directory).access(scenario.access()).build(),
            Prompt.of(scenario.prompt()));
    for (String name : List.of(RealCli.SOURCE, "CHANGES.md", "new.txt")) {
      Path file = directory.resolve(name);
      story.add(name + ": " + (Files.exists(file) ? Files.readString(file) : "absent"));
    }
    return story;
  }

  private List<String> play(Agent agent, Prompt prompt) {
    List<String> story = new ArrayList<>();
    TurnResult result = agent.run(prompt, event -> kind(event).ifPresent(story::add));
    if (cli.equals("opencode2")) {
      // Its errors race with the other records of their step.
      story.sort(Comparator.comparing("Warning"::equals));
    }
    story.add(
        result.outcome()
            + " "
            + (result.isCompleted()
                ? result.text()
                : result.failure().map(f -> f.kind() + " retryable " + f.retryable()).orElse("")));
    story.add("session " + result.session().isPresent() + ", denials " + result.denials().size());
    story.add("tokens " + result.usage().totalTokens());
    return story;
  }

  /**
   * Empty for what has no portable meaning, and for Claude's usage, which races with the tool that
   * it has already started.
   */
  private Optional<String> kind(Event event) {
    String kind = event.getClass().getSimpleName();
    if (event instanceof Event.ToolStarted tool) {
      kind += " " + tool.kind() + " " + tool.name();
    } else if (event instanceof Event.ToolFinished tool) {
      kind += " " + tool.status() + " " + tool.exitCode();
    } else if (event instanceof Event.FileChanged file) {
      kind += " " + file.change();
    }
    boolean races = event instanceof Event.UsageUpdated && cli.equals("claude");
    return races || event instanceof Event.Unknown || event instanceof Event.StderrLine
        ? Optional.empty()
        : Optional.of(kind);
  }
}
