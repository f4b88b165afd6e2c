package dev.agentcli.fleet;

import dev.agentcli.Agent;
import dev.agentcli.process.Launchers;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "worker",
    description = "Runs jobs on this machine until it is stopped.",
    mixinStandardHelpOptions = true)
final class WorkerCommand implements Callable<Integer> {
  private final PrintStream out;

  @Mixin FleetOptions fleet = new FleetOptions();

  @Option(
      names = "--engine",
      required = true,
      paramLabel = "ID=TURNS",
      description = "An engine, and how many of its turns may run at once.")
  Map<String, Integer> capacity = new LinkedHashMap<>();

  @Option(names = "--executable", paramLabel = "ID=PATH", description = "An engine's CLI.")
  Map<String, Path> executables = new LinkedHashMap<>();

  @Option(
      names = "--workspace",
      required = true,
      description = "This worker's folder for worktrees.")
  Path workspace = Path.of("");

  @Option(names = "--name", description = "Its name in results. Default: the machine's.")
  @Nullable String name;

  @Option(
      names = "--container",
      paramLabel = "IMAGE",
      description = "Runs each turn in a new container.")
  @Nullable String image;

  @Option(names = "--pass", paramLabel = "NAME", description = "A variable for those containers.")
  List<String> variables = new ArrayList<>();

  WorkerCommand(PrintStream out) {
    this.out = out;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (!capacity.keySet().containsAll(executables.keySet())) {
      throw new IllegalArgumentException("Each --executable needs an --engine with the same id");
    }
    if (image == null && !variables.isEmpty()) {
      throw new IllegalArgumentException("--pass needs --container");
    }
    List<FleetWorker.Capacity> engines = capacity.entrySet().stream().map(this::engine).toList();
    String worker = name != null ? name : InetAddress.getLocalHost().getHostName();
    Path lock = Files.createDirectories(workspace).resolve("lock");
    try (FileChannel channel =
        FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      if (channel.tryLock() == null) {
        throw new IOException("Another worker uses " + workspace + ". Give each its own");
      }
      FleetWorker running =
          new FleetWorker(
              Server.at(fleet.server).client(), fleet.queue, worker, workspace, engines, out);
      Runtime.getRuntime().addShutdownHook(new Thread(running::close));
      out.println(worker + ": ready for " + capacity);
      new CountDownLatch(1).await();
    }
    return 0;
  }

  private FleetWorker.Capacity engine(Map.Entry<String, Integer> entry) {
    if (entry.getValue() < 1) {
      throw new IllegalArgumentException("A capacity is at least 1, not " + entry);
    }
    Agent.Builder agent = Agent.builder(entry.getKey());
    Optional.ofNullable(executables.get(entry.getKey())).ifPresent(agent::executable);
    if (image != null) {
      Launchers.ContainerBuilder container =
          Launchers.container(image).home(workspace.resolve("home"));
      variables.forEach(container::passVariable);
      agent.launcher(container.build());
    }
    return new FleetWorker.Capacity(agent, entry.getValue());
  }
}
