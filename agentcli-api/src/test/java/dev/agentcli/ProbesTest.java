package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A probe whose program does not exit. */
class ProbesTest {
  private final Puppet.Launcher launcher = new Puppet.Launcher();
  private final FakeScheduler clock = new FakeScheduler();
  private final List<Puppet> started = new CopyOnWriteArrayList<>();
  private final CompletableFuture<String> outcome = new CompletableFuture<>();
  @TempDir Path directory;

  @Test
  void helpThatIsPrintedWithNoExitIsAskedForAgain() {
    launcher.whenLaunching =
        cli -> {
          started.add(cli);
          cli.stdout.write("answer " + started.size());
          if (started.size() > 1) {
            cli.exits(0);
          }
        };

    assertThat(inspect(ProbesTest::describe)).isEqualTo("answer 2");
    assertThat(started).hasSize(2).allMatch(cli -> cli.stopped.getCount() == 0);
  }

  @Test
  void theSecondTryIsTheLast() {
    launcher.whenLaunching = this::printsAndStays;

    assertThat(inspect(ProbesTest::describe)).endsWith("--help did not end within 120 s");
    assertThat(started).hasSize(2).allMatch(cli -> cli.stopped.getCount() == 0);
  }

  @Test
  void aProgramThatIsStillStartingHasTheWholeLimit() {
    launcher.whenLaunching =
        cli -> {
          started.add(cli);
          cli.stderr.write("Unpacking");
        };

    assertThat(inspect(ProbesTest::describe)).endsWith("--help did not end within 120 s");
    assertThat(started).hasSize(1);
    assertThat(Duration.ofNanos(clock.nanoTime())).isGreaterThanOrEqualTo(Duration.ofMinutes(2));
  }

  @Test
  void anyOtherCommandRunsOnce() {
    launcher.whenLaunching = this::printsAndStays;

    assertThat(inspect((probes, command) -> probes.run(command)))
        .endsWith("did not end within 120 s");
    assertThat(started).hasSize(1);
  }

  private void printsAndStays(Puppet cli) {
    started.add(cli);
    cli.stdout.write("answer");
  }

  private static Probes.Output describe(Probes probes, Command command) {
    return probes.describe(List.of(command), List.of()).get(0);
  }

  /** Gives what the probe printed, or the message of its failure. */
  private String inspect(BiFunction<Probes, Command, Probes.Output> probe) {
    Engine engine =
        new Engine() {
          @Override
          public Descriptor descriptor() {
            return Descriptor.of("acme", "Acme", "acme");
          }

          @Override
          public Installation inspect(Path executable, Probes probes) {
            Command help = Command.builder(executable).arguments("--help").build();
            try {
              outcome.complete(probe.apply(probes, help).stdout());
            } catch (AgentException e) {
              outcome.complete(e.getMessage());
            }
            return new Installation(executable, "1", Set.of(), EnumSet.allOf(Capability.class));
          }

          @Override
          public Launch plan(Request request, Installation installation, Probes probes) {
            throw new AssertionError("No turn was asked for");
          }
        };
    Agent agent =
        Agent.builder(engine).launcher(launcher).directory(directory).scheduler(clock).build();
    clock.run(agent::status);
    clock.advanceUntil(outcome::isDone);
    return outcome.join();
  }
}
