package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The fat jar's start and end. */
class LifecycleTest {
  @RegisterExtension FakeAgent codex = FakeAgent.of("codex");
  @TempDir Path home;

  @Test
  void shutdownTellsTheBrowserAndLeavesNoProcess() throws Exception {
    Gate gate = new Gate();
    codex.next().leavesDaemon().ignoresSigterm().says("Thinking").waitsAt(gate).hangs();
    codex.next().hangs();

    try (Service service = onCodex()) {
      Stream<Json> events = service.events(service.start("shop"));
      gate.awaitArrival();
      gate.release();
      Stream<Json> otherEvents = service.events(service.start("shop"));
      codex.awaitCall(1);
      List<ProcessHandle> started = service.program.process.descendants().toList();
      assertThat(started).extracting(ProcessHandle::pid).contains(codex.calls().get(0).pid());

      service.program.process.destroy();

      for (Stream<Json> stream : List.of(events, otherEvents)) {
        Json report = stream.reduce((earlier, later) -> later).orElseThrow();
        assertThat(report.string("outcome")).as("%s", report).isEqualTo("CANCELLED");
        assertThat(report.string("cancelledBy")).isEqualTo("SHUTDOWN");
      }
      service.program.awaitExit();
      assertThat(ProcessHandle.of(codex.calls().get(0).pid())).isEmpty();
      Program.awaitEnd(started);
    }
  }

  @Test
  void aCapThatTheEngineCannotKeepStopsTheStart() throws Exception {
    try (Service service = onCodex("--review.max-cost=1")) {
      assertThat(service.program.awaitExit()).isEqualTo(1);
      assertThat(service.program.output())
          .contains("RequestRefusedException")
          .containsIgnoringCase("cost");
    }
  }

  @Test
  void theDemoReviewsTheSample() throws Exception {
    try (Service service =
        new Service(
            home, "--spring.profiles.active=demo", "--review.root=sample", "--demo.pause=0s")) {
      Json report = service.awaitReport(service.start("shop"));
      assertThat(report.get("review").list("findings")).as("%s", report).hasSize(2);
    }
  }

  private Service onCodex(String... more) throws IOException {
    Files.createDirectories(home.resolve("root/shop"));
    Stream<String> settings =
        Stream.of(
            "--review.root=" + home.resolve("root"),
            "--review.engine=codex",
            "--review.executable=" + codex.executable());
    return new Service(home, Stream.concat(settings, Stream.of(more)).toArray(String[]::new));
  }
}
