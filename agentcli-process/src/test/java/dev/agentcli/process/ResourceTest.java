package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.agentcli.Cleanup;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What many runs cost the JVM while they go, and what they leave in it. */
@Tag("containment")
class ResourceTest {
  private static final Command WAITING = PosixLauncherTest.sh("sleep 300 & read x").build();

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "NO_PERL"})
  void runsShareTheirThreadsAndLeaveNothing(Mode mode) throws Exception {
    Arena arena = new Arena(folder);
    Observe.output(mode.launcher(), PosixLauncherTest.sh("true"));
    Observe.until("the launcher is idle", () -> ownThreads() == 0);
    int descriptors = descriptors();
    int threads = Thread.getAllStackTraces().size();

    List<RunningProcess> all = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      all.add(mode.launcher().launch(WAITING));
    }
    assertThat(Thread.getAllStackTraces().size()).isLessThanOrEqualTo(threads + 3);
    List<CompletableFuture<Cleanup>> stops =
        all.stream().map(one -> Observe.inThread(() -> one.stop(Duration.ofSeconds(5)))).toList();
    assertThat(stops)
        .map(CompletableFuture::join)
        .allMatch(cleanup -> cleanup.evidence() == mode.evidence());
    all.forEach(RunningProcess::close);
    assertThatIOException()
        .isThrownBy(() -> mode.launcher().launch(Command.builder(folder).build()));

    Observe.until("the launcher is idle", () -> ownThreads() == 0);
    assertThat(descriptors()).isLessThanOrEqualTo(descriptors);
    assertThat(arena.processes()).isEmpty();
    assertThat(ProcessHandle.current().children()).as("zombies").isEmpty();
  }

  private static long ownThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("agentcli-"))
        .count();
  }

  private static int descriptors() {
    return Observe.names(Path.of("/proc/self/fd")).size();
  }
}
