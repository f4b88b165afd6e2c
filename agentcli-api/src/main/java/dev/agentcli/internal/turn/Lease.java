package dev.agentcli.internal.turn;

import dev.agentcli.AgentException;
import dev.agentcli.BusyException;
import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.internal.command.ShellTool;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Holds;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a single turn or a whole conversation owns: its hold, its process, and their evidence. */
final class Lease {
  final AgentState agent;
  final Secrets secrets;
  final Holds.Claim hold;
  final Survivors survivors = new Survivors();
  final DirectoryHold directoryHold = new DirectoryHold(survivors);

  /** Those of the latest turn. */
  volatile Settings settings;

  private volatile @Nullable CliProcess process;

  /** Of the process that runs, or else of the next. */
  private volatile ProcessResources resources;

  private final List<Path> directories;

  Lease(AgentState agent, TurnRequest request) {
    this.agent = agent;
    settings = request.settings();
    secrets = settings.secrets(request.roots());
    directories = request.roots();
    resources = newResources();
    hold = new Holds.Claim(settings.machine().id());
  }

  /** Probes that end when the future completes, and whose leftovers count as this lease's. */
  AgentProbes probes(CompletableFuture<Verdict> stop) {
    return agent.installations().probes(settings, secrets, survivors, stop);
  }

  void acquire(TurnRequest request, AgentProbes probes) {
    // A history may be read beside the turns of its session.
    hold.acquire(
        request.isConversation() ? List.of() : request.writableDirectories(),
        request.resumed().filter(session -> request.task() != Request.Task.READ_HISTORY),
        settings.busyWait,
        probes);
  }

  /** The warm process, if it can take this request. */
  Optional<CliProcess> processFor(TurnRequest request, AgentProbes probes) {
    settings = request.settings();
    resources.commands().use(settings);
    return process()
        .filter(
            warm -> {
              Set<Capability> changes = warm.settings().changesTo(settings);
              Protocol protocol = warm.plan.protocol();
              // The model has been told what the shell may do, and a container has its mounts.
              boolean level = !Set.of(Capability.MODEL, Capability.EFFORT).containsAll(changes);
              return protocol.switches().containsAll(changes)
                  && !(level && (resources.hasShell() || settings.session().isPresent()))
                  && protocol.accepts(request, probes);
            });
  }

  ProcessResources resources() {
    return resources;
  }

  private ProcessResources newResources() {
    return agent.resources(settings, directories, secrets, probes(new CompletableFuture<>()));
  }

  /** The last process, which may have ended. */
  Optional<CliProcess> process() {
    return Optional.ofNullable(process);
  }

  /** Ends the process, if one runs, and waits for its clean-up. */
  void stopProcess() {
    Optional<CliProcess> last = process();
    last.ifPresent(CliProcess::close);
    process = null;
    resources.port().close();
    if (last.isPresent()) {
      survivors.note(settings.release());
    }
    resources = newResources();
  }

  /** Starts a process, with its first turn or ahead of it. */
  CliProcess launch(
      Launch.Start plan,
      Installation installation,
      TurnRequest request,
      @Nullable Attempt first,
      AgentProbes probes) {
    Cleanup earlier = survivors.stopAgain();
    if (!earlier.isClean() && !request.writableDirectories().isEmpty()) {
      throw new BusyException(
          "An earlier turn or probe left processes that may still write (%s). End them first"
              .formatted(earlier));
    }
    RunningProcess running;
    try {
      Command.Builder command = plan.command().toBuilder();
      if (resources.hasShell()) {
        // The launcher removes this folder with the process, and after the JVM's death.
        command.privateFile(ShellTool.SCRATCH + "/owner", "");
      }
      running = probes.launch(command.build());
    } catch (AgentException e) {
      agent.installations().forget(request.settings());
      throw e;
    }
    CliProcess started =
        new CliProcess(this, plan, installation.version(), running, request, first);
    process = started;
    started.start();
    return started;
  }

  /**
   * Ends the process, gives up the hold as far as the evidence allows, and returns that evidence.
   */
  Cleanup release() {
    stopProcess();
    survivors.note(settings.release());
    directoryHold.release();
    hold.end(
        survivors.isEmpty() ? Cleanup.confirmed() : survivors.evidence(), survivors::stopAgain);
    return survivors.evidence();
  }
}
