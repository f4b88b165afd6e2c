package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.Probes;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is checked before a turn, and what the CLI is started with. */
class AgentTest {
  private final Puppet.Launcher launcher = new Puppet.Launcher();
  @TempDir Path directory;

  private Agent.Builder agent() {
    return Agent.builder(Puppet.engine().build()).launcher(launcher);
  }

  private Command commandOf(Agent.Builder agent, Prompt prompt) throws InterruptedException {
    agent.directory(directory).build().start(prompt).close();
    return launcher.next().command;
  }

  @Test
  void aDefinitionsFlagsArePassedAndReadOnlyIsTheDefault() throws Exception {
    Command command =
        commandOf(
            agent().model("big one").extraDirectory(directory),
            Prompt.of("question").resuming(Session.of("acme", "s1")));

    assertThat(command.arguments())
        .containsExactly(
            "run",
            "--no-write",
            "--model",
            "big one",
            "--also=" + directory.toRealPath(),
            "--session",
            "s1");
    assertThat(command.directory()).hasValue(directory.toRealPath());
  }

  @Test
  void whatCannotRunIsRefusedWithItsCauseAndStartsNothing() throws Exception {
    Agent agent = agent().build();
    Path file = Files.createFile(directory.resolve("file"));

    assertThatThrownBy(() -> agent.run("question"))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("no directory");
    assertThatThrownBy(() -> agent.in(file).run("question"))
        .hasMessageContaining("is not a directory");
    assertThatThrownBy(() -> agent.in(directory.resolve("gone")).run("question"))
        .hasMessageContaining("does not exist");
    assertThatThrownBy(() -> agent.in(directory).run(" \n")).hasMessageContaining("blank");
    assertThatThrownBy(agent().effort("high").access(Access.FULL).build()::check)
        .hasMessageContaining("[FULL, EFFORT]");
    assertThatThrownBy(agent().executable(directory.resolve("gone")).build()::check)
        .isInstanceOf(EngineNotInstalledException.class)
        .hasMessageContaining("gone");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> agent().model("--yolo"))
        .withMessageContaining("--yolo");
    assertThatIllegalArgumentException().isThrownBy(() -> agent().timeout(Duration.ZERO));
    assertThat(launcher.launched).isEmpty();
  }

  @Test
  void theCliGetsNoRelativePathEntryAndItsOwnFolder() throws Exception {
    String path =
        String.join(File.pathSeparator, "", ".", "node_modules/.bin", directory.toString());
    Command command =
        commandOf(agent().cleanEnvironment().environment("PATH", path), Prompt.of("question"));

    assertThat(command.inheritsEnvironment()).isFalse();
    assertThat(command.variables())
        .containsEntry("PATH", directory + File.pathSeparator + command.program().getParent());
  }

  @Test
  void misleadingVariablesOfTheHostAreRemovedAndOthersInherited() throws Exception {
    // The build sets these for the test JVM.
    assertThat(System.getenv()).containsKeys("CLAUDECODE", "GIT_DIR", "ACME_SETTING");

    Command inherited = commandOf(agent(), Prompt.of("question"));
    assertThat(inherited.inheritsEnvironment()).isTrue();
    assertThat(inherited.unsetVariables())
        .contains("CLAUDECODE", "GIT_DIR")
        .doesNotContain("ACME_SETTING");
    assertThat(
            commandOf(agent().withoutVariable("ACME_SETTING"), Prompt.of("question"))
                .unsetVariables())
        .contains("ACME_SETTING");
    assertThat(commandOf(agent().cleanEnvironment(), Prompt.of("question")).variables())
        .doesNotContainKey("ACME_SETTING");
  }

  @Test
  void anInstallationIsInspectedAgainOnlyWhenItsFileChangesOrItFailsToStart() throws Exception {
    AtomicInteger inspections = new AtomicInteger();
    Engine counting =
        new JsonLinesEngine(Puppet.engine()) {
          @Override
          public Installation inspect(Path executable, Probes probes) {
            inspections.incrementAndGet();
            return super.inspect(executable, probes);
          }
        };
    Path executable = Files.writeString(directory.resolve("acme"), "one");
    Agent agent = Agent.builder(counting).launcher(launcher).executable(executable).build();

    agent.check();
    agent.in(directory).check();
    assertThat(inspections).hasValue(1);
    Files.writeString(executable, "updated");
    Turn turn = agent.in(directory).start("question");
    assertThat(inspections).hasValue(2);
    launcher.next().exits(2);
    turn.result();
    agent.check();
    assertThat(inspections).hasValue(3);
  }

  public static final class First extends JsonLinesEngine {
    public First() {
      super(Puppet.engine());
    }
  }

  public static final class Second extends JsonLinesEngine {
    public Second() {
      super(Puppet.engine());
    }
  }

  @Test
  void enginesComeFromTheGivenLoaderAndADuplicateIdNamesBoth() throws Exception {
    Path services =
        Files.createDirectories(directory.resolve("META-INF/services"))
            .resolve(Engine.class.getName());
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {directory.toUri().toURL()}, getClass().getClassLoader())) {
      Files.write(services, List.of(First.class.getName()));
      assertThat(Engines.load(loader).ids()).containsExactly("acme");
      assertThatThrownBy(() -> Engines.load(loader).engine("acne"))
          .hasMessageContainingAll("acne", "acme");

      Files.write(services, List.of(First.class.getName(), Second.class.getName()));
      assertThatThrownBy(() -> Engines.load(loader))
          .hasMessageContainingAll("'acme'", "$First", "$Second");
    }
  }
}
