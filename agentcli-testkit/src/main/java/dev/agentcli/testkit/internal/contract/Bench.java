package dev.agentcli.testkit.internal.contract;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.EngineStatus;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import dev.agentcli.testkit.internal.record.Recording;
import dev.agentcli.testkit.internal.record.Replayer;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs an engine through the real turn loop, with one recording in place of its CLI. */
public final class Bench {
  static final String PROMPT = "contract-prompt";
  private static final Duration STALL = Duration.ofSeconds(20);

  /** What one turn did. The process is absent if the engine started none. */
  record Trial(TurnResult result, List<Event> events, Optional<MemoryProcess> process) {
    /** The outcome, with the answer or the kind of failure. */
    String verdict() {
      return Bench.verdict(
          result.outcome().name(),
          result.isCompleted()
              ? result.text()
              : result.failure().map(f -> f.kind().name()).orElse(""));
    }

    /** What other users of the machine, or the model's commands, can read of the launch. */
    String exposed() {
      return process
          .map(p -> p.command().arguments() + "" + new TreeMap<>(p.command().variables()))
          .orElse("");
    }

    /** All that the CLI was given. */
    String given() {
      return exposed()
          + process.map(p -> new TreeMap<>(p.command().privateFiles()) + p.received()).orElse("");
    }
  }

  final Engine engine;
  final Recording recording;
  final Path directory;
  final Path extraDirectory;

  private final UnaryOperator<Agent.Builder> options;
  private final Path home;
  private @Nullable Access access;

  /** The folder is empty, and the caller's to delete. */
  public Bench(
      Engine engine, Recording recording, UnaryOperator<Agent.Builder> options, Path folder)
      throws IOException {
    this.options = options;
    this.engine = engine;
    this.recording = recording;
    directory = Files.createDirectory(folder.resolve("workspace"));
    extraDirectory = Files.createDirectory(folder.resolve("contract-extra"));
    home = Files.createDirectory(folder.resolve("home"));
    Files.writeString(home.resolve(Installation.PROTOCOL_FILE), recording.protocol());
  }

  static String verdict(String outcome, String detail) {
    return outcome + " " + Json.of(detail);
  }

  Set<Capability> capabilities() {
    EngineStatus status =
        builder(engine, new Launcher(recording.turn(), Integer.MAX_VALUE)).build().status();
    if (status.problem().isPresent()) {
      throw new AssertionError("The engine rejects the recorded CLI: " + status.problem().get());
    }
    return status.capabilities();
  }

  Trial run() {
    return run(recording.turn());
  }

  Trial run(Transcript turn) {
    return run(new Launcher(turn, Integer.MAX_VALUE), Prompt.of(PROMPT), builder -> builder);
  }

  Trial runInReadsOf(int bytes) {
    return run(new Launcher(recording.turn(), bytes), Prompt.of(PROMPT), builder -> builder);
  }

  /** Runs the recorded turn with other settings; empty if they are refused. */
  Optional<Trial> ask(Prompt prompt, UnaryOperator<Agent.Builder> settings) {
    try {
      Transcript turn = prompt.session().map(this::announcing).orElse(recording.turn());
      return Optional.of(run(new Launcher(turn, Integer.MAX_VALUE), prompt, settings))
          .filter(trial -> trial.process().isPresent());
    } catch (AgentException refused) {
      return Optional.empty();
    }
  }

  /** The turn with the session named first, as an engine may wait for that on a resume. */
  private Transcript announcing(Session session) {
    List<Transcript.Entry> entries = new ArrayList<>(recording.turn().entries());
    entries.stream()
        .filter(Transcript.Entry::isRecord)
        .findFirst()
        .filter(first -> first.text().contains(session.id()))
        .ifPresent(
            first -> {
              entries.remove(first);
              entries.add(0, first);
            });
    return recording.turn().withEntries(entries);
  }

  /** Calls back with a source of fresh protocols for one request. */
  void withProtocols(BiConsumer<Request, Supplier<Protocol>> use) {
    Engine spy =
        new Engine() {
          @Override
          public Descriptor descriptor() {
            return engine.descriptor();
          }

          @Override
          public Installation inspect(Path executable, Probes probes) {
            return engine.inspect(executable, probes);
          }

          @Override
          public Launch plan(Request request, Installation installation, Probes probes) {
            use.accept(
                request,
                () -> ((Launch.Start) engine.plan(request, installation, probes)).protocol());
            return engine.plan(request, installation, probes);
          }
        };
    builder(spy, new Launcher(recording.turn(), Integer.MAX_VALUE))
        .access(access())
        .build()
        .check();
  }

  /** The strictest level that the engine offers. */
  private Access access() {
    if (access == null) {
      Set<Capability> offered = capabilities();
      access =
          Stream.of(Access.values())
              .filter(level -> offered.contains(Capability.of(level)))
              .findFirst()
              .orElseThrow(() -> new AssertionError("The engine offers no access level"));
    }
    return access;
  }

  private Trial run(Launcher launcher, Prompt prompt, UnaryOperator<Agent.Builder> settings) {
    List<Event> events = new ArrayList<>();
    TurnResult result =
        settings.apply(builder(engine, launcher).access(access())).build().run(prompt, events::add);
    return new Trial(result, events, Optional.ofNullable(launcher.started));
  }

  private Agent.Builder builder(Engine driver, Launcher launcher) {
    return options
        .apply(Agent.builder(driver))
        .launcher(launcher)
        .directory(directory)
        .cleanEnvironment()
        .environment(Map.of("HOME", PathText.of(home), "USERPROFILE", PathText.of(home)))
        .timeout(STALL);
  }

  private final class Launcher implements ProcessLauncher {
    private final Transcript turn;
    private final int readSize;
    private volatile @Nullable MemoryProcess started;

    Launcher(Transcript turn, int readSize) {
      this.turn = turn;
      this.readSize = readSize;
    }

    @Override
    public RunningProcess launch(Command command) throws IOException {
      Optional<Transcript> probe = recording.probe(command.arguments());
      if (probe.isPresent() || !recording.isTurn(command.arguments())) {
        Transcript unrecorded = new Transcript(command.arguments(), List.of(), 1);
        return playing(new MemoryProcess(command), probe.orElse(unrecorded));
      }
      MemoryProcess process =
          new MemoryProcess(command, readSize).keepingFilesIn(home.resolveSibling("private"));
      started = process;
      return playing(process, turn.renamedAsIn(command.variables().toString()));
    }

    private static MemoryProcess playing(MemoryProcess process, Transcript transcript) {
      return process.running(
          terminal -> {
            try {
              return new Replayer(terminal).play(transcript, false);
            } catch (UnsupportedOperationException diverged) {
              return 1;
            }
          });
    }

    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return new Lookup(
          names.stream().findFirst().map(entryName -> PathText.resolve(home, entryName)),
          List.of(home));
    }
  }
}
