package dev.agentcli.testkit;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import dev.agentcli.testkit.internal.record.Recording;
import dev.agentcli.testkit.internal.record.Scrubber;
import dev.agentcli.testkit.internal.record.TappedProcess;
import dev.agentcli.testkit.internal.record.TappedSession;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Makes a {@link Fixture} from a turn of a real CLI. Use one recorder for one turn of a newly built
 * agent, so that it sees the engine's probes too.
 *
 * <pre>{@code
 * Recorder recorder = new Recorder();
 * Agent agent = Agent.builder("codex").directory(repo).launcher(recorder).build();
 * TurnResult result = agent.run("Review the change");
 * recorder.fixture(agent, result).write(Path.of("src/test/resources/review.jsonl"));
 * }</pre>
 *
 * <p>It removes the paths and secrets that it can recognise. The prompt and whatever the model read
 * or wrote are kept, so read a fixture before you publish it.
 */
public final class Recorder implements ProcessLauncher {
  private final ProcessLauncher launcher;
  private final List<TappedProcess> processes = new CopyOnWriteArrayList<>();
  private final List<String> secrets = new CopyOnWriteArrayList<>();

  private final List<TappedProcess> alone = new CopyOnWriteArrayList<>();

  /** Records what {@link ProcessLauncher#local()} starts. */
  public Recorder() {
    this(ProcessLauncher.local());
  }

  public Recorder(ProcessLauncher launcher) {
    this.launcher = launcher;
  }

  /** Has this text removed as well, wherever it appears. */
  public Recorder redact(String secret) {
    if (secret.isBlank()) {
      throw new IllegalArgumentException("The text to redact is blank");
    }
    secrets.add(secret);
    return this;
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    return launchOn(launcher, command);
  }

  @Override
  public Optional<LauncherSession> session() {
    return launcher.session().map(far -> new TappedSession(far, command -> launchOn(far, command)));
  }

  private RunningProcess launchOn(ProcessLauncher on, Command command) throws IOException {
    TappedProcess process = new TappedProcess(command, on.launch(command), on.machine());
    // A protocol may run probes while its own process does.
    if (processes.stream().allMatch(earlier -> earlier.onExit().isDone())) {
      alone.add(process);
    }
    processes.add(process);
    return process;
  }

  @Override
  public Machine machine() {
    return launcher.machine();
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return launcher.sandbox(environment);
  }

  @Override
  public Lookup find(
      List<String> names, List<String> installPlaces, Map<String, String> environment) {
    return launcher.find(names, installPlaces, environment);
  }

  /**
   * The fixture of the turn that gave this result, which must be the last thing that the agent ran.
   * For a conversation it has all the turns of that turn's process.
   *
   * @throws IllegalStateException if that turn started no CLI through this recorder, or its
   *     conversation is still open
   */
  public Fixture fixture(Agent agent, TurnResult result) {
    // Named commands and git are launched here too, and so is a probe of the status.
    List<TappedProcess> launched = List.copyOf(processes);
    Optional<Path> cli = agent.status().executable();
    List<TappedProcess> all =
        launched.stream()
            .filter(each -> cli.equals(Optional.of(each.command().program())))
            .toList();
    TappedProcess turn = all.stream().filter(alone::contains).reduce((a, b) -> b).orElse(null);
    if (turn == null || result.protocol().isEmpty()) {
      throw new IllegalStateException(
          "No turn was recorded. Give the recorder to Agent.Builder.launcher, and run a turn that"
              + " starts the CLI");
    }
    if (!turn.onExit().isDone()) {
      throw new IllegalStateException("The CLI is still running. Close the conversation first");
    }
    Scrubber scrubber = scrubber(turn.command());
    // The last of each: an earlier one may be a failure that the engine tried again.
    Map<List<String>, Transcript> probes = new TreeMap<>(Comparator.comparing(Object::toString));
    for (TappedProcess process : all) {
      Transcript probe = scrubber.probe(process.transcript());
      if (!probe.resembles(turn.command().arguments())) {
        probes.put(probe.arguments(), probe);
      }
    }
    Json header =
        Json.object("fixture", Recording.FORMAT, "engine", agent.engine(), "origin", "recorded")
            .with("version", result.cliVersion())
            .with("protocol", result.protocol())
            .with("outcome", result.outcome());
    if (result.isCompleted()) {
      header = header.with("text", scrubber.text(result.text()));
    } else if (result.failure().isPresent()) {
      header = header.with("failure", result.failure().get().kind());
    }
    return new Fixture(
        new Recording(header, List.copyOf(probes.values()), scrubber.turn(turn.transcript())));
  }

  private Scrubber scrubber(Command turn) {
    Scrubber scrubber = new Scrubber();
    turn.directory().ifPresent(directory -> scrubber.folder(directory, Transcript.WORKSPACE));
    for (Map<String, String> environment : List.of(turn.variables(), System.getenv())) {
      scrubber.secretsIn(environment);
      for (String name : List.of("HOME", "USERPROFILE")) {
        Optional.ofNullable(environment.get(name))
            .filter(home -> !home.isBlank() && !home.contains("\0"))
            .ifPresent(home -> scrubber.folder(PathText.parse(home), "/home/user"));
      }
    }
    scrubber.folder(PathText.parse(System.getProperty("user.home")), "/home/user");
    scrubber.folder(PathText.parse(System.getProperty("java.io.tmpdir")), "/tmp");
    scrubber.folder(turn.program(), "/usr/local/bin/" + PathText.name(turn.program()));
    // Some CLIs are told of every folder above the workspace.
    for (Path above = turn.directory().map(Path::getParent).orElse(null);
        above != null && above.getNameCount() > 1;
        above = above.getParent()) {
      scrubber.folder(above, "/parent");
    }
    processes.forEach(process -> process.command().secrets().forEach(scrubber::secret));
    secrets.forEach(scrubber::secret);
    return scrubber;
  }
}
