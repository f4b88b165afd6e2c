package dev.agentcli.fixit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@DisabledOnOs(OS.WINDOWS)
class FixItTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final PrintStream out = new PrintStream(printed, true, UTF_8);
  private final List<String> log = new CopyOnWriteArrayList<>();
  @TempDir Path project;

  private void assertPrintedTheFix() {
    assertThat(printed.toString(UTF_8))
        .endsWith("-" + Demo.FIXED.replace('+', '-') + "+" + Demo.FIXED);
  }

  @Test
  void theDemoRetriesRevertsAndFallsBack() {
    assertThat(Main.run(List.of(), out, log::add)).as("%s", log).isZero();

    assertThat(log)
        .containsSubsequence(
            "Asking claude",
            "Asking claude",
            "The tests still fail, so the change was reverted",
            "Asking codex",
            "  $ " + Demo.TEST,
            "The tests pass");
    assertPrintedTheFix();
  }

  @Test
  void whenNoEngineSucceedsTheFilesAreAsTheyWere() throws Exception {
    Demo.writeProject(project);
    try (FakeAgent fake = FakeAgent.of("claude")) {
      fake.next()
          .writesFile("add.sh", Demo.FIXED)
          .writesFile("new", "x")
          .fails(Failure.Kind.CONTEXT_OVERFLOW);
      List<Agent.Builder> agents =
          List.of(Agent.builder("codex").executable(project.resolve("absent")), fake.agent());

      assertThat(Main.fix(agents, new Tests(project, Demo.TEST), out, log::add)).isEqualTo(1);

      assertThat(fake.calls().get(0).prompt()).contains("2 and 3 make -1");
    }
    assertThat(project.resolve("add.sh")).hasContent(Demo.FIXED.replace('+', '-'));
    assertThat(project.resolve("new")).doesNotExist();
    assertThat(printed.size()).isZero();
  }

  @Tag("real")
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "claude, claude",
    "codex, codex",
    "opencode1, opencode",
    "opencode2, opencode",
    "copilot, copilot",
    "gemini, gemini"
  })
  void aRealCliFixesAndRunsTheTestsWithNobodyApproving(
      String prefix, String engine, @TempDir Path folder) throws Exception {
    Demo.writeProject(project);
    assertThat(new Tests(project, "git init -q").failure()).isEmpty();
    try (ScriptedModel model = ScriptedModel.start()) {
      String line = "sed -i 's/ - / + /' add.sh && " + Demo.TEST + " 2>&1 | tail";
      model.enqueue(Reply.shell(line), Reply.text("Fixed."));
      Agent.Builder agent =
          Agent.builder(engine)
              .executable(
                  Path.of(System.getProperty("agentcli.clis"), prefix, "node_modules/.bin", engine))
              .cleanEnvironment()
              .environment(ScriptedHome.create(folder.resolve("home"), model).environment());

      assertThat(Main.fix(List.of(agent), new Tests(project, Demo.TEST), out, log::add))
          .as("%s", log)
          .isZero();

      assertThat(model.requests()).anyMatch(request -> request.mentions("2 and 3 make 5"));
    }
    assertThat(Files.readString(project.resolve("add.sh"))).isEqualTo(Demo.FIXED);
    assertPrintedTheFix();
  }
}
