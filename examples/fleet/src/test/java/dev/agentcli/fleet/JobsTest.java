package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The workflow and its activity, on the embedded server with one worker. */
class JobsTest {
  private static final PrintStream QUIET =
      new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);

  @RegisterExtension static FakeAgent fake = FakeAgent.of("codex");
  private static Server server;

  private final String id = UUID.randomUUID().toString();
  @TempDir Path folder;
  private FleetWorker worker;

  @BeforeAll
  static void startServer() {
    server = Server.embedded();
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @BeforeEach
  void startWorker() throws IOException {
    worker =
        new FleetWorker(
            server.client(),
            id,
            "one",
            folder.resolve("workspace"),
            List.of(new FleetWorker.Capacity(fake.agent(), 1)),
            QUIET);
  }

  @AfterEach
  void stopWorker() {
    worker.close();
  }

  @Test
  void aRetryOnTheSameWorkerResumesAfterTheDelay() throws Exception {
    Gate gate = new Gate();
    // Longer than the first interval of the retry policy, which would otherwise apply.
    Duration delay = Duration.ofSeconds(4);
    fake.next().writesFile("first.txt", "1\n").waitsAt(gate).rateLimited(delay);
    fake.next().writesFile("second.txt", "2\n").says("Done");

    Submission submission = submit(repository("a"));
    gate.awaitArrival();
    long failed = System.nanoTime();
    gate.release();
    Call retry = fake.awaitCall(1);
    assertThat(Duration.ofNanos(System.nanoTime() - failed)).isGreaterThanOrEqualTo(delay);
    JobResult result = submission.await(QUIET).get(0);

    assertThat(retry.session()).isPresent();
    assertThat(retry.directory()).isEqualTo(fake.calls().get(0).directory()).doesNotExist();
    assertThat(result.outcome()).isEqualTo(Outcome.COMPLETED);
    assertThat(result.attempts()).isEqualTo(2);
    // Codex does not count the response that fails.
    assertThat(result.usage().partial()).isTrue();
    assertThat(new String(result.diff(), UTF_8)).contains("b/first.txt", "b/second.txt");
    assertThat(folder.resolve("a/first.txt")).doesNotExist();
  }

  @Test
  void aSessionThatIsGoneStartsClean() throws Exception {
    fake.next().writesFile("first.txt", "1\n").rateLimited(Duration.ofSeconds(1));
    fake.next().fails(Failure.Kind.SESSION_NOT_FOUND);
    fake.next().writesFile("second.txt", "2\n").says("Done");

    JobResult result = submit(repository("a")).await(QUIET).get(0);

    assertThat(result.outcome()).isEqualTo(Outcome.COMPLETED);
    assertThat(new String(result.diff(), UTF_8)).contains("second.txt").doesNotContain("first.txt");
  }

  @Test
  void otherFailuresAreFinalAndALargeDiffStaysOnTheWorker() throws Exception {
    fake.next()
        .writesFile("large.txt", "line\n".repeat(100_000))
        .fails(Failure.Kind.AUTHENTICATION);
    Job repository = repository("a");
    Job plainFolder = new Job(Files.createDirectory(folder.resolve("a/inner")).toString(), "codex");

    List<JobResult> results = submit(repository, plainFolder).await(QUIET);

    assertThat(results).extracting(JobResult::outcome).containsOnly(Outcome.FAILED);
    assertThat(results).extracting(JobResult::attempts).containsOnly(1);
    assertThat(results.get(0).detail()).startsWith("AUTHENTICATION");
    assertThat(Path.of(results.get(0).keptAt(), "large.txt")).hasSize(500_000);
    assertThat(results.get(1).detail()).startsWith("git worktree: ");
  }

  @Test
  void cancellingTheWorkflowCancelsTheTurnAndKeepsItsDiff() throws Exception {
    Gate gate = new Gate();
    fake.next().writesFile("half.txt", "1\n").waitsAt(gate);
    Submission submission = submit(repository("a"), repository("b"));
    gate.awaitArrival();

    server.client().newUntypedWorkflowStub(id).cancel();
    List<JobResult> results = submission.await(QUIET);

    assertThat(results)
        .extracting(JobResult::outcome)
        .containsExactly(Outcome.CANCELLED, Outcome.CANCELLED);
    assertThat(results)
        .filteredOn(result -> new String(result.diff(), UTF_8).contains("half.txt"))
        .hasSize(1);
    // The other job waited, since the capacity is one.
    assertThat(fake.calls()).hasSize(1);
    assertThat(ProcessHandle.of(fake.calls().get(0).pid())).isEmpty();
  }

  private Job repository(String name) throws IOException, InterruptedException {
    return new Job(DemoCommand.newRepository(folder.resolve(name)), "codex");
  }

  private Submission submit(Job... jobs) {
    return new Submission(
        server.client(), id, id, new Plan("Do it", List.of(jobs), Duration.ofMinutes(1)));
  }
}
