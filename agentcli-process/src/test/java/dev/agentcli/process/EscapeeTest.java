package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way of escaping against each way of ending, as root and as an ordinary user. */
@Tag("containment")
@ParameterizedClass(name = "{0}, root: {1}")
@MethodSource("hosts")
class EscapeeTest {
  private static final List<String> ALL =
      List.of(
          "plain",
          "own-group",
          "own-session",
          "orphan",
          "orphan-in-own-session",
          "bare-daemon",
          "deaf",
          "hopper",
          "stdout-holder",
          "undumpable",
          "retitled",
          "dead-main-thread",
          "nested-namespace",
          "mark-wiper",
          "reaper-killer",
          "other-user");
  private static final List<String> WITHIN_PORTABLE_REACH =
      List.of(
          "plain",
          "own-group",
          "own-session",
          "orphan",
          "orphan-in-own-session",
          "deaf",
          "stdout-holder",
          "bare-orphan");

  @Parameter(0)
  Mode mode;

  @Parameter(1)
  boolean root;

  @TempDir Path folder;
  private Arena arena;
  private HostJvm host;
  private Process bystander;

  /** NO_PERL and NO_JNA search in the same way, so between them that runs as both users too. */
  static Stream<Arguments> hosts() {
    return Stream.of(
            Arguments.of(Mode.LOCAL, true),
            Arguments.of(Mode.LOCAL, false),
            Arguments.of(Mode.NO_PERL, false),
            Arguments.of(Mode.NO_JNA, true),
            Arguments.of(Mode.PORTABLE, false))
        .filter(host -> Mode.selected().contains(host.get()[0]));
  }

  @BeforeEach
  void startHostAndBystander() throws Exception {
    arena = new Arena(folder);
    List<String> user = root ? List.of() : Arena.AS_NOBODY;
    host = new HostJvm(mode, folder, Stream.concat(Stream.of("setsid"), user.stream()).toList());
    bystander =
        new ProcessBuilder(Stream.concat(user.stream(), Stream.of("sleep", "300")).toList())
            .start();
  }

  @AfterEach
  void theBystanderIsUntouched() throws IOException {
    host.close();
    boolean alive = bystander.isAlive();
    bystander.destroyForcibly();
    assertThat(alive).isTrue();
  }

  private List<String> escapees() {
    List<String> names = new ArrayList<>(mode == Mode.PORTABLE ? WITHIN_PORTABLE_REACH : ALL);
    names.removeIf(name -> !root && name.equals("other-user"));
    // With no reaper, the first would kill the JVM, and the second can only be reported.
    names.removeIf(
        name -> mode != Mode.LOCAL && (name.equals("reaper-killer") || name.equals("mark-wiper")));
    return names;
  }

  @ParameterizedTest
  @ValueSource(strings = {"finish", "cancel", "kill"})
  void noneSurvivesItsRunAndAnotherRunIsUntouched(String ending) throws Exception {
    start("orphan-in-own-session");
    Observe.until(
        "the shell between the program and its orphan has gone",
        () ->
            arena.processes().stream()
                    .filter(pid -> Arena.commandLine(pid).contains("escapees.sh"))
                    .count()
                == 1);
    Set<Long> others = new HashSet<>(arena.processes());
    others.removeIf(
        pid -> !Arena.commandLine(pid).matches("(?s).*(/ready|escapees.sh|agentcli-holder).*"));
    assertThat(others).hasSizeGreaterThan(1);
    others.addAll(List.of(host.process.pid(), bystander.pid()));

    for (String name : escapees()) {
      start(name);
      assertThat(arena.survivors(others)).as(name).isNotEmpty();

      String evidence = host.order(ending);

      assertThat(arena.survivors(others)).as(name).isEmpty();
      assertThat(evidence)
          .as(name)
          .isEqualTo(mode == Mode.LOCAL && !name.equals("reaper-killer") ? "CONFIRMED" : "SWEPT");
      assertThat(Observe.names(host.temporary)).as(name).hasSize(1);
    }
    assertThat(arena.processes()).containsAll(others);
  }

  @Test
  void noneSurvivesTheJvmsShutdown() throws Exception {
    for (String name : escapees()) {
      start(name);
    }

    host.process.toHandle().destroy();
    host.process.waitFor();

    assertNothingIsLeft();
  }

  @Test
  void noneSurvivesTheKillingOfTheJvmsWholeGroup() throws Exception {
    for (String name : escapees()) {
      // The watchdog's own search is too slow for a hopper, and ps shows it no session.
      if (mode == Mode.LOCAL || !(name.equals("hopper") || name.equals("bare-orphan"))) {
        start(name);
      }
    }

    assertThat(
            new ProcessBuilder("sh", "-c", "kill -KILL -" + host.process.pid()).start().waitFor())
        .isZero();

    assertNothingIsLeft();
  }

  private void assertNothingIsLeft() throws Exception {
    Observe.within(
        Duration.ofSeconds(2),
        "no process or file is left",
        () ->
            arena.processes().equals(Set.of(bystander.pid()))
                && !arena.hopperLives()
                && Observe.names(host.temporary).isEmpty());
  }

  private void start(String name) throws Exception {
    Arena.Escapee escapee = arena.escapee(name);
    assertThat(host.start(escapee.command())).containsOnlyDigits();
    escapee.awaitEscape();
  }
}
