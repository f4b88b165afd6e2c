package dev.agentcli.engines.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of a running turn when its JVM shuts down. */
@DisabledOnOs(OS.WINDOWS)
class ShutdownTest {
  @ParameterizedTest
  @CsvSource({"false,CANCELLED", "true,COMPLETED"})
  void aTurnIsCancelledUnlessItsGroupWaitsForIt(
      boolean grouped, String outcome, @TempDir Path folder) throws Exception {
    Process host =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName(),
                folder.toString(),
                String.valueOf(grouped))
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();

    assertThat(host.getInputStream()).hasContent(outcome + " true");
    assertThat(host.waitFor()).isZero();
  }

  /** Exits during a turn. With a group, its hook lets the turn finish by running another. */
  static final class Host {
    private Host() {}

    public static void main(String[] arguments) throws IOException {
      boolean grouped = Boolean.parseBoolean(arguments[1]);
      Agent.Builder builder =
          ShellCli.of(
              Path.of(arguments[0]),
              "if [ -p gate ]; then echo >gate; else mkfifo gate; say waiting; read -r _ <gate; fi; finish");
      Agent agent =
          (grouped ? builder.group(new TurnGroup()) : builder)
              .timeout(Duration.ofMinutes(1))
              .build();
      CompletableFuture<Event> waiting = new CompletableFuture<>();
      Turn turn = agent.start(Prompt.of("Wait"), waiting::complete);
      waiting.join();
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    if (grouped) {
                      agent.run("Release");
                    }
                    System.out.print(
                        turn.result().outcome() + " " + turn.result().cleanup().isClean());
                  }));
      System.exit(0);
    }
  }
}
