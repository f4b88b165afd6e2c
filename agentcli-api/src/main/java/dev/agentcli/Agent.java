package dev.agentcli;

import static java.util.Objects.requireNonNull;

import dev.agentcli.internal.Environment;
import dev.agentcli.internal.Inspector;
import dev.agentcli.internal.RunningTurn;
import dev.agentcli.internal.Settings;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.ProcessLauncher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One coding-agent CLI with its settings. Immutable and thread-safe. It holds no process, so there
 * is nothing to close.
 *
 * <pre>{@code
 * Agent agent = Agent.builder("codex").directory(repo).build();
 * TurnResult first = agent.run("Why does the build fail?");
 * TurnResult next = agent.run(Prompt.of("And how to fix it?").resuming(first.session().orElseThrow()));
 * }</pre>
 *
 * <p>A turn that could not run throws {@link AgentException}. One that ran and went badly is a
 * {@link TurnResult}.
 */
public final class Agent {
  private final Settings settings;
  private final Inspector inspector;

  private Agent(Settings settings, Inspector inspector) {
    this.settings = settings;
    this.inspector = inspector;
  }

  /**
   * Starts an agent on the engine with this id or alias: "claude", "codex", "opencode",
   * "antigravity" or a plugin's.
   *
   * @throws RequestRefusedException if there is no such engine
   */
  public static Builder builder(String engine) {
    return builder(Engines.load().engine(engine));
  }

  public static Builder builder(Engine engine) {
    return new Builder(requireNonNull(engine, "engine"), new Inspector());
  }

  /** The engine's id. */
  public String engine() {
    return settings.engine().descriptor().id();
  }

  /** The same agent in another directory. */
  public Agent in(Path directory) {
    return toBuilder().directory(directory).build();
  }

  public TurnResult run(String prompt) {
    return run(Prompt.of(prompt));
  }

  /** Runs a turn to its end and keeps no events. An interrupt cancels it. */
  public TurnResult run(Prompt prompt) {
    return run(prompt, event -> {});
  }

  /**
   * Runs a turn to its end, and calls the listener on this thread for each event. If the listener
   * throws, the turn is cancelled and cleaned up, and the exception is passed on.
   */
  public TurnResult run(Prompt prompt, Consumer<? super Event> listener) {
    try (Turn turn = start(prompt)) {
      turn.events().forEach(listener);
      return turn.result();
    }
  }

  public Turn start(String prompt) {
    return start(Prompt.of(prompt));
  }

  /** Checks the request, starts the CLI and returns. The caller closes the turn. */
  public Turn start(Prompt prompt) {
    return RunningTurn.start(settings, inspector, prompt, null);
  }

  /**
   * As {@link #start(Prompt)}, with the listener called for each event on a thread of its own. The
   * result follows the last event. If the listener throws, the turn is cancelled and cleaned up,
   * and {@link Turn#result()} passes the exception on.
   */
  public Turn start(Prompt prompt, Consumer<? super Event> listener) {
    return RunningTurn.start(settings, inspector, prompt, requireNonNull(listener, "listener"));
  }

  /**
   * Checks that this executable can run a turn with these settings, and calls no model.
   *
   * @throws AgentException as a turn would
   */
  public void check() {
    inspector.check(settings);
  }

  /** Looks for the executable, and asks it for its version, capabilities and sign-in state. */
  public EngineStatus status() {
    return inspector.status(settings);
  }

  /**
   * Asks the CLI for its models.
   *
   * @throws AgentException if it is not installed or cannot list them
   */
  public List<Model> models() {
    return inspector.models(settings);
  }

  public Builder toBuilder() {
    Builder builder = new Builder(settings.engine(), inspector);
    builder.launcher = settings.launcher();
    builder.executable = settings.executable();
    builder.directory = settings.directory();
    builder.extraDirectories.addAll(settings.extraDirectories());
    builder.access = settings.access();
    builder.model = settings.model();
    builder.effort = settings.effort();
    builder.instructions = settings.instructions();
    builder.options.putAll(settings.options());
    builder.cleanEnvironment = settings.environment().clean();
    builder.variables.putAll(settings.environment().variables());
    builder.unsetVariables.addAll(settings.environment().unset());
    builder.timeout = settings.limits().timeout();
    builder.idleTimeout = settings.limits().idleTimeout();
    builder.busyWait = settings.limits().busyWait();
    builder.maxRecordBytes = settings.limits().maxRecordBytes();
    return builder;
  }

  @Override
  public String toString() {
    return "Agent[" + engine() + ", " + settings.access() + ", " + settings.directory() + "]";
  }

  /**
   * Collects an agent's settings. A setter throws {@link IllegalArgumentException} on a bad value.
   */
  public static final class Builder {
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private final Engine engine;
    private final Inspector inspector;
    private @Nullable ProcessLauncher launcher;
    private @Nullable Path executable;
    private @Nullable Path directory;
    private final List<Path> extraDirectories = new ArrayList<>();
    private Access access = Access.READ_ONLY;
    private @Nullable String model;
    private @Nullable String effort;
    private @Nullable String instructions;
    private final Map<EngineOption<?>, Object> options = new HashMap<>();
    private boolean cleanEnvironment;
    private final Map<String, String> variables = new HashMap<>();
    private final Set<String> unsetVariables = new HashSet<>();
    private Duration timeout = Duration.ofMinutes(60);
    private Duration idleTimeout = Duration.ofMinutes(15);
    private Duration busyWait = Duration.ZERO;
    private int maxRecordBytes = 64 << 20;

    private Builder(Engine engine, Inspector inspector) {
      this.engine = engine;
      this.inspector = inspector;
    }

    /** Where the agent works. A turn needs one; the JVM's own is never the default. */
    public Builder directory(Path directory) {
      this.directory = directory.toAbsolutePath();
      return this;
    }

    /** Adds a directory that the agent may read, and write where its access level allows. */
    public Builder extraDirectory(Path directory) {
      extraDirectories.add(directory.toAbsolutePath());
      return this;
    }

    /** What a turn may change. Default {@link Access#READ_ONLY}. */
    public Builder access(Access access) {
      this.access = requireNonNull(access, "access");
      return this;
    }

    /** The CLI to run. By default it is looked for on PATH and in its usual install places. */
    public Builder executable(Path executable) {
      this.executable = executable.toAbsolutePath();
      return this;
    }

    /** A model id in the CLI's own terms. Default: the CLI's. */
    public Builder model(String model) {
      this.model = line("model", model);
      return this;
    }

    /** A reasoning effort in the CLI's own terms; see {@link Model#efforts}. Default: the CLI's. */
    public Builder effort(String effort) {
      this.effort = line("effort", effort);
      return this;
    }

    /** Standing instructions, added to the CLI's own on every turn. */
    public Builder instructions(String instructions) {
      if (instructions.isBlank()) {
        throw new IllegalArgumentException("The instructions are blank");
      }
      this.instructions = instructions;
      return this;
    }

    /** A setting that only this engine has. */
    public <T> Builder option(EngineOption<T> option, T value) {
      String id = engine.descriptor().id();
      if (!option.engine().equals(id)) {
        throw new IllegalArgumentException(
            "The option '%s' belongs to %s, not to %s"
                .formatted(option.name(), option.engine(), id));
      }
      options.put(option, requireNonNull(value, option.name()));
      return this;
    }

    /** Bounds a whole turn. Default 60 minutes. */
    public Builder timeout(Duration timeout) {
      this.timeout = positive("timeout", timeout);
      return this;
    }

    /** Bounds the CLI's silence, less time spent waiting for the host. Default 15 minutes. */
    public Builder idleTimeout(Duration idleTimeout) {
      this.idleTimeout = positive("idle timeout", idleTimeout);
      return this;
    }

    /**
     * How long a turn waits for a {@link Hold} of another before it throws {@link BusyException}.
     * Default zero. The wait counts towards the timeout.
     */
    public Builder waitWhenBusy(Duration wait) {
      busyWait = wait.isZero() ? wait : positive("wait", wait);
      return this;
    }

    /**
     * The longest record to read; a longer one is skipped and reported. Default 64 MiB, at most 1
     * GiB.
     */
    public Builder maxRecordBytes(int bytes) {
      if (bytes < 1024 || bytes > 1 << 30) {
        throw new IllegalArgumentException("The record limit is 1 KiB to 1 GiB, not " + bytes);
      }
      maxRecordBytes = bytes;
      return this;
    }

    /** Sets a variable for the CLI. PATH and HOME also decide where it is looked for. */
    public Builder environment(String name, String value) {
      if (name.isEmpty() || name.contains("=") || (name + value).contains("\0")) {
        throw new IllegalArgumentException("A variable has a name without '=', and holds no NUL");
      }
      unsetVariables.remove(name);
      variables.put(name, requireNonNull(value, name));
      return this;
    }

    /** As {@link #environment(String, String)} for each entry. */
    public Builder environment(Map<String, String> variables) {
      variables.forEach(this::environment);
      return this;
    }

    /** Keeps one of the host's variables from the CLI, such as a key that would outrank a login. */
    public Builder withoutVariable(String name) {
      variables.remove(name);
      unsetVariables.add(name);
      return this;
    }

    /**
     * Passes on only what any program needs of the host's variables: PATH, HOME, the user's name,
     * the locale, the temp directory and Windows' system folders. By default all are inherited.
     */
    public Builder cleanEnvironment() {
      cleanEnvironment = true;
      return this;
    }

    /** What finds and starts the CLI. Default {@link ProcessLauncher#local()}. */
    public Builder launcher(ProcessLauncher launcher) {
      this.launcher = requireNonNull(launcher, "launcher");
      return this;
    }

    /** Makes the agent. It runs nothing; {@link Agent#check()} does. */
    public Agent build() {
      return new Agent(
          new Settings(
              engine,
              launcher == null ? ProcessLauncher.local() : launcher,
              executable,
              directory,
              List.copyOf(extraDirectories),
              access,
              model,
              effort,
              instructions,
              Map.copyOf(options),
              new Environment(cleanEnvironment, Map.copyOf(variables), Set.copyOf(unsetVariables)),
              new Settings.Limits(timeout, idleTimeout, busyWait, maxRecordBytes)),
          inspector);
    }

    private static String line(String what, String value) {
      if (value.isBlank()
          || value.startsWith("-")
          || value.chars().anyMatch(Character::isISOControl)) {
        throw new IllegalArgumentException(
            "The %s must be one line of text that does not start with '-', not %s"
                .formatted(what, Json.of(value)));
      }
      return value;
    }

    private static Duration positive(String what, Duration value) {
      if (value.isNegative() || value.isZero()) {
        throw new IllegalArgumentException("The " + what + " must be positive, not " + value);
      }
      // Anything longer means "never", and would overflow a count of nanoseconds.
      return value.compareTo(LONGEST) > 0 ? LONGEST : value;
    }
  }
}
