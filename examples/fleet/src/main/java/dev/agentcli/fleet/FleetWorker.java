package dev.agentcli.fleet;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.TurnGroup;
import io.temporal.activity.Activity;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.client.WorkflowClient;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerOptions;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Takes jobs for its engines, each up to its capacity, until it is closed. */
final class FleetWorker implements AutoCloseable {
  private final TurnGroup group = new TurnGroup();
  private final WorkerFactory factory;
  private final Attempt.Site site;
  private volatile boolean stopping;

  /** An engine, and how many of its turns may run at once. */
  record Capacity(Agent.Builder agent, int turns) {}

  /**
   * Starts the worker.
   *
   * @throws AgentException if one of the engines cannot run a job here
   */
  FleetWorker(
      WorkflowClient client,
      String queue,
      String name,
      Path workspace,
      List<Capacity> engines,
      PrintStream log)
      throws IOException {
    factory = WorkerFactory.newInstance(client);
    site =
        new Attempt.Site(
            name, Files.createDirectories(workspace).toRealPath(), () -> stopping, log);
    // Agents' builds can starve this process of CPU for longer than the default second.
    WorkerOptions patient =
        WorkerOptions.newBuilder().setDefaultDeadlockDetectionTimeout(8_000).build();
    factory.newWorker(queue, patient).registerWorkflowImplementationTypes(FanOut.class);
    for (Capacity capacity : engines) {
      serve(queue, capacity);
    }
    factory.start();
  }

  private void serve(String queue, Capacity capacity) {
    Agent agent =
        capacity
            .agent()
            .directory(site.workspace())
            .access(Access.WORKSPACE_WRITE)
            .timeout(TurnActivity.TURN_TIMEOUT)
            // A retry can arrive while the attempt that Temporal gave up on still cleans up.
            .waitWhenBusy(Duration.ofMinutes(1))
            .group(group)
            .build();
    agent.check();
    WorkerOptions options =
        WorkerOptions.newBuilder()
            .setMaxConcurrentActivityExecutionSize(capacity.turns())
            // A cancellation arrives only with a beat, and Temporal would send few of them.
            .setMaxHeartbeatThrottleInterval(Duration.ofSeconds(1))
            .build();
    factory
        .newWorker(TurnActivity.queue(queue, agent.engine()), options)
        .registerActivitiesImplementations(new Turns(agent));
  }

  private final class Turns implements TurnActivity {
    private final Agent agent;

    Turns(Agent agent) {
      this.agent = agent;
    }

    @Override
    public JobResult turn(String task, Job job, int maxDiffBytes) {
      ActivityExecutionContext context = Activity.getExecutionContext();
      try (Heartbeat heartbeat = new Heartbeat(context)) {
        return new Attempt(site, agent, job, context, heartbeat).run(task, maxDiffBytes);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw Activity.wrap(e);
      }
    }
  }

  /** Takes no more jobs, cancels the running turns, and hands their jobs back to Temporal. */
  @Override
  public void close() {
    stopping = true;
    factory.shutdown();
    group.close();
    factory.awaitTermination(30, TimeUnit.SECONDS);
  }
}
