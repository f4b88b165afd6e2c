package dev.agentcli.fleet;

import dev.agentcli.Failure;
import dev.agentcli.testkit.FakeAgent;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "fleet",
    description = "With no command, runs a demo: fake agents on six new repositories.",
    mixinStandardHelpOptions = true)
final class DemoCommand implements Callable<Integer> {
  private static final List<String> NAMES =
      List.of("billing", "catalog", "checkout", "gateway", "search", "shipping");
  private static final String POLICY = "Report vulnerabilities in private.\n";

  private final PrintStream out;

  @Option(
      names = "--server",
      paramLabel = "HOST:PORT",
      description = "A Temporal server for the demo. Default: an embedded one.")
  @Nullable String address;

  DemoCommand(PrintStream out) {
    this.out = out;
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    // A queue of its own, so that on a real server the fakes take no real job.
    String id = "fleet-demo-" + UUID.randomUUID();
    Path folder = Files.createTempDirectory("fleet-demo-");
    try (Server server = address == null ? Server.embedded() : Server.at(address);
        FakeAgent claude = FakeAgent.of("claude");
        FakeAgent codex = FakeAgent.of("codex")) {
      claude.next().writesFile("SECURITY.md", POLICY).rateLimited(Duration.ofSeconds(1));
      claude
          .otherwise()
          .writesFile("SECURITY.md", POLICY)
          .costs(new BigDecimal("0.02"))
          .says("Added the policy");
      codex.next().fails(Failure.Kind.CONTEXT_OVERFLOW);
      codex.otherwise().writesFile("SECURITY.md", POLICY).says("Added the policy");
      out.println(
          "The agents are fakes. One turn is scripted to meet a rate limit, and one to fail.");

      List<Job> jobs = new ArrayList<>();
      for (String name : NAMES) {
        jobs.add(
            new Job(
                newRepository(folder.resolve(name)), jobs.size() % 2 == 0 ? "claude" : "codex"));
      }
      Plan plan = new Plan("Add a SECURITY.md", jobs, Duration.ofMinutes(1));
      List<FleetWorker.Capacity> engines =
          List.of(
              new FleetWorker.Capacity(claude.agent(), 2),
              new FleetWorker.Capacity(codex.agent(), 1));
      try (FleetWorker worker =
          new FleetWorker(server.client(), id, "demo", folder.resolve("workspace"), engines, out)) {
        Table.print(new Submission(server.client(), id, id, plan).await(out), out);
      }
      return 0;
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
      }
    }
  }

  /** Makes a repository with one commit, and gives its path. */
  static String newRepository(Path path) throws IOException, InterruptedException {
    Git.run(Files.createDirectories(path), "init", "--quiet");
    Git.run(
        path,
        "-c",
        "user.name=demo",
        "-c",
        "user.email=demo@example.com",
        "commit",
        "--quiet",
        "--no-gpg-sign",
        "--allow-empty",
        "--message=Start");
    return path.toString();
  }
}
