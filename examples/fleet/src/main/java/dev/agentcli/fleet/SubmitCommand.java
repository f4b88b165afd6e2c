package dev.agentcli.fleet;

import dev.agentcli.Engines;
import dev.agentcli.Outcome;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "submit",
    description = "Runs a task in each repository, and waits for the results.",
    mixinStandardHelpOptions = true)
final class SubmitCommand implements Callable<Integer> {
  private final PrintStream out;

  @Mixin FleetOptions fleet = new FleetOptions();

  @Option(names = "--task", required = true, description = "The prompt.")
  String task = "";

  @Option(
      names = "--engines",
      required = true,
      split = ",",
      paramLabel = "ID",
      description = "The engines, which take the repositories in turn.")
  List<String> engines = new ArrayList<>();

  @Option(
      names = "--patches",
      required = true,
      description = "A new or empty folder for the diffs.")
  Path patches = Path.of("");

  @Option(names = "--id", description = "The workflow's id. Default: a new one.")
  String id = "fleet-" + UUID.randomUUID();

  @Option(
      names = "--heartbeat-timeout",
      paramLabel = "SECONDS",
      description = "The silence after which a worker counts as lost. Default: ${DEFAULT-VALUE}.")
  int heartbeatTimeout = 60;

  @Parameters(
      arity = "1..*",
      paramLabel = "REPOSITORY",
      description = "A path that every worker has.")
  List<Path> repositories = new ArrayList<>();

  SubmitCommand(PrintStream out) {
    this.out = out;
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    Plan plan = new Plan(task, jobs(), Duration.ofSeconds(heartbeatTimeout));
    try (Stream<Path> earlier = Files.list(Files.createDirectories(patches))) {
      if (earlier.findAny().isPresent()) {
        throw new IllegalArgumentException("The folder for patches is not empty: " + patches);
      }
    }
    try (Server server = Server.at(fleet.server)) {
      Submission submission = new Submission(server.client(), fleet.queue, id, plan);
      out.println("Started. To stop it: temporal workflow cancel --workflow-id " + id);
      List<JobResult> results = submission.await(out);
      for (JobResult result : results) {
        if (result.diff().length > 0) {
          Files.write(patches.resolve(result.job().name() + ".patch"), result.diff());
        }
      }
      Table.print(results, out);
      return results.stream().allMatch(result -> result.outcome() == Outcome.COMPLETED) ? 0 : 1;
    }
  }

  private List<Job> jobs() {
    Engines known = Engines.load();
    List<String> ids =
        engines.stream().map(engine -> known.engine(engine).descriptor().id()).toList();
    Map<String, Job> byName = new LinkedHashMap<>();
    for (Path repository : repositories) {
      Job job =
          new Job(
              repository.toAbsolutePath().normalize().toString(),
              ids.get(byName.size() % ids.size()));
      if (byName.put(job.name(), job) != null) {
        throw new IllegalArgumentException(
            "Two repositories are named '" + job.name() + "', so their patches would be too");
      }
    }
    return List.copyOf(byName.values());
  }
}
