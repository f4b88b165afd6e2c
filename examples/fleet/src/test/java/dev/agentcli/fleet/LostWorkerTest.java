package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentcli.Session;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.api.workflowservice.v1.DescribeWorkflowExecutionRequest;
import io.temporal.common.converter.GlobalDataConverter;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Worker processes on a real Temporal server, whose address is the property "temporal.address". */
@Tag("temporal")
class LostWorkerTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  @RegisterExtension FakeAgent claude = FakeAgent.of("claude");
  @RegisterExtension FakeAgent codex = FakeAgent.of("codex");
  @TempDir Path folder;

  private final String address =
      requireNonNull(System.getProperty("temporal.address"), "Set temporal.address");
  private final String id = "test-" + UUID.randomUUID();
  private final List<Process> workers = new ArrayList<>();
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @AfterEach
  void stopWorkers() throws InterruptedException {
    for (Process worker : workers) {
      worker.destroyForcibly().waitFor();
    }
  }

  @Test
  void fortyRepositoriesOutliveAKilledWorker() throws Exception {
    // The first worker finishes a job on each engine, and then both its slots hang.
    List<FakeAgent> fakes = List.of(claude, codex);
    for (FakeAgent fake : fakes) {
      fake.next().writesFile("DONE.md", "Done\n").says("Done");
      fake.next().leavesDaemon().ignoresSigterm().writesFile("HALF.md", "Half\n").hangs();
      fake.otherwise().writesFile("DONE.md", "Done\n").says("Done");
    }
    Process victim = startWorker("victim");
    CompletableFuture<Integer> exit = submit(40, "claude,codex");
    List<Call> hung = List.of(awaitHalfDone(claude, 1), awaitHalfDone(codex, 1));

    try (Server server = Server.at(address)) {
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(directoriesInHeartbeats(server))
                      .contains(hung.get(0).directory(), hung.get(1).directory()));
      startWorker("survivor");
      await().atMost(PATIENCE).until(() -> claude.calls().size() > 2);
      List<ProcessHandle> orphans = victim.descendants().toList();
      assertThat(orphans)
          .extracting(ProcessHandle::pid)
          .contains(hung.get(0).pid(), hung.get(1).pid());

      assertThat(victim.destroyForcibly().waitFor()).isEqualTo(128 + 9);

      assertThat(exit.get()).as("%s", output).isZero();
      List<JobResult> results = results(server);
      assertThat(results.stream().map(result -> result.job().name()))
          .containsExactlyElementsOf(IntStream.range(0, 40).mapToObj(i -> "repo-" + i).toList());
      assertThat(results).filteredOn(result -> result.worker().equals("victim")).hasSize(2);
      assertThat(results)
          .filteredOn(result -> result.attempts() > 1)
          .hasSizeGreaterThanOrEqualTo(2);
      for (JobResult result : results) {
        Path patch = folder.resolve("patches/" + result.job().name() + ".patch");
        Path repository = Path.of(result.job().repository());
        Git.run(repository, "apply", patch.toString());
        assertThat(repository.resolve("DONE.md")).hasContent("Done");
        assertThat(repository.resolve("HALF.md")).doesNotExist();
      }
      // A process that has ended has no command, whether or not it has been reaped.
      await()
          .atMost(PATIENCE)
          .until(() -> orphans.stream().allMatch(orphan -> orphan.info().command().isEmpty()));
      for (FakeAgent fake : fakes) {
        fake.verify();
      }
    }
  }

  @Test
  void aWorkerThatIsRestartedResumesItsJob() throws Exception {
    claude.next().writesFile("HALF.md", "Half\n").hangs();
    claude.next().writesFile("DONE.md", "Done\n").says("Done");
    Process first = startWorker("restarted");
    CompletableFuture<Integer> exit = submit(1, "claude");
    Call hung = awaitHalfDone(claude, 0);
    try (Server server = Server.at(address)) {
      await()
          .atMost(PATIENCE)
          .until(() -> directoriesInHeartbeats(server).contains(hung.directory()));
    }

    first.destroy();
    first.waitFor();
    startWorker("restarted");

    assertThat(exit.get()).as("%s", output).isZero();
    assertThat(claude.calls().get(1).session()).isPresent();
    assertThat(folder.resolve("patches/repo-0.patch")).content().contains("HALF.md", "DONE.md");
  }

  private Process startWorker(String name) throws IOException {
    Path home = Files.createDirectories(folder.resolve(name));
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "worker",
            "--server=" + address,
            "--queue=" + id,
            "--name=" + name,
            "--workspace=" + home.resolve("workspace"),
            "--engine=claude=1",
            "--engine=codex=1",
            "--executable=claude=" + claude.executable(),
            "--executable=codex=" + codex.executable());
    builder.environment().clear();
    builder
        .environment()
        .putAll(Map.of("HOME", home.toString(), "PATH", "/usr/bin:/bin", "LANG", "C.UTF-8"));
    File log = new File("target", "worker-" + name + ".log");
    Process worker = builder.redirectErrorStream(true).redirectOutput(log).start();
    workers.add(worker);
    await()
        .atMost(PATIENCE)
        .until(() -> Files.readString(log.toPath()).contains("ready") || !worker.isAlive());
    assertThat(log).content().contains(name + ": ready");
    return worker;
  }

  private CompletableFuture<Integer> submit(int repositories, String engines)
      throws IOException, InterruptedException {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "submit",
                "--server=" + address,
                "--queue=" + id,
                "--id=" + id,
                "--task=Do it",
                "--engines=" + engines,
                "--heartbeat-timeout=15",
                "--patches=" + folder.resolve("patches")));
    for (int i = 0; i < repositories; i++) {
      arguments.add(DemoCommand.newRepository(folder.resolve("repo-" + i)));
    }
    PrintStream out = new PrintStream(output, true, UTF_8);
    return CompletableFuture.supplyAsync(
        () -> Main.run(out, out, arguments.toArray(String[]::new)),
        task -> new Thread(task).start());
  }

  private static Call awaitHalfDone(FakeAgent fake, int index) throws InterruptedException {
    Call call = fake.awaitCall(index);
    await().atMost(PATIENCE).until(() -> Files.exists(call.directory().resolve("HALF.md")));
    return call;
  }

  private List<JobResult> results(Server server) {
    return List.of(server.client().newUntypedWorkflowStub(id).getResult(JobResult[].class));
  }

  /** The directories of the sessions whose tokens the server has from running activities. */
  private List<Path> directoriesInHeartbeats(Server server) {
    DescribeWorkflowExecutionRequest request =
        DescribeWorkflowExecutionRequest.newBuilder()
            .setNamespace("default")
            .setExecution(WorkflowExecution.newBuilder().setWorkflowId(id))
            .build();
    return server
        .client()
        .getWorkflowServiceStubs()
        .blockingStub()
        .describeWorkflowExecution(request)
        .getPendingActivitiesList()
        .stream()
        .flatMap(activity -> activity.getHeartbeatDetails().getPayloadsList().stream())
        .map(
            payload ->
                GlobalDataConverter.get()
                    .fromPayload(payload, Checkpoint.class, Checkpoint.class)
                    .session())
        .filter(token -> !token.isEmpty())
        .flatMap(token -> Session.parse(token).directory().stream())
        .toList();
  }
}
