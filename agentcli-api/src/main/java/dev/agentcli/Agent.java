package dev.agentcli;

import static java.util.Objects.requireNonNull;

import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.host.Grants;
import dev.agentcli.internal.machine.InstallationCache;
import dev.agentcli.internal.turn.AgentState;
import dev.agentcli.internal.turn.OpenConversation;
import dev.agentcli.internal.turn.Queries;
import dev.agentcli.internal.turn.RunningTurn;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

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
public final class Agent implements TurnRunner {
  private final Settings settings;
  private final InstallationCache installations;
  private final AgentState state;

  private Agent(Settings settings, InstallationCache installations) {
    this.settings = settings;
    this.installations = installations;
    state = new AgentState(this, settings, installations, new Grants());
  }

  /**
   * Starts an agent on the engine with this id or alias: "claude", "codex", "opencode",
   * "antigravity", "copilot", "gemini" or a plugin's.
   *
   * @throws RequestRefusedException if there is no such engine
   */
  public static Builder builder(String engine) {
    return builder(Engines.load().engine(engine));
  }

  public static Builder builder(Engine engine) {
    return new Builder(new Settings(requireNonNull(engine, "engine")), new InstallationCache());
  }

  /** The engine's id. */
  public String engine() {
    return settings.engine.descriptor().id();
  }

  /** The same agent in another directory. */
  public Agent in(Path directory) {
    return toBuilder().directory(directory).build();
  }

  public Optional<Path> directory() {
    return Optional.ofNullable(settings.directory);
  }

  public Access access() {
    return settings.access;
  }

  @Override
  public Turn start(Prompt prompt) {
    return RunningTurn.start(state, prompt, null);
  }

  @Override
  public Turn start(Prompt prompt, Consumer<? super Event> listener) {
    return RunningTurn.start(state, prompt, requireNonNull(listener, "listener"));
  }

  @Override
  public <T> TypedTurn<T> start(Prompt prompt, Class<T> answer) {
    return RunningTurn.startTyped(state, prompt, answer, null);
  }

  @Override
  public <T> TypedTurn<T> start(Prompt prompt, Class<T> answer, Consumer<? super Event> listener) {
    return RunningTurn.startTyped(state, prompt, answer, requireNonNull(listener, "listener"));
  }

  /**
   * The sessions of this directory, newest first, those begun in a terminal too. No model is
   * called.
   *
   * @throws AgentException if the engine cannot list them
   */
  public List<SessionInfo> sessions() {
    return Queries.sessions(state);
  }

  /**
   * A session's events, with the user's messages. Of a damaged transcript it gives what can be
   * read, and an {@link Event.Warning}.
   *
   * @throws AgentException if there is no such session
   */
  public List<Event> history(Session session) {
    return Queries.history(state, requireNonNull(session, "session"));
  }

  /**
   * Deletes a session's transcript for good.
   *
   * @throws AgentException if there is no such session, or it is in use
   */
  public void delete(Session session) {
    Queries.delete(state, requireNonNull(session, "session"));
  }

  /** Opens a conversation in a new session, and starts its process ahead of the first prompt. */
  public Conversation open() {
    return OpenConversation.open(state, null);
  }

  /** As {@link #open()}, going on in this session. */
  public Conversation open(Session session) {
    return OpenConversation.open(state, requireNonNull(session, "session"));
  }

  /**
   * Checks that this executable can run a turn with these settings, and calls no model. Without a
   * directory it checks only the executable and its capabilities.
   *
   * @throws AgentException as a turn would
   */
  public void check() {
    state.check();
  }

  /** Looks for the executable, and asks it for its version, capabilities and sign-in state. */
  public EngineStatus status() {
    return installations.status(settings);
  }

  /**
   * Asks the CLI for its models.
   *
   * @throws AgentException if it is not installed or cannot list them
   */
  public List<Model> models() {
    return installations.models(settings);
  }

  public Builder toBuilder() {
    return new Builder(settings.copy(), installations);
  }

  @Override
  public String toString() {
    return "Agent[" + engine() + ", " + settings.access + ", " + settings.directory + "]";
  }

  /**
   * Collects an agent's settings. A setter throws {@link IllegalArgumentException} on a bad value.
   */
  public static final class Builder {
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private final Settings draft;
    private InstallationCache installations;

    private Builder(Settings draft, InstallationCache installations) {
      this.draft = draft;
      this.installations = installations;
    }

    /** Where the agent works. A turn needs one; the JVM's own is never the default. */
    public Builder directory(Path directory) {
      draft.directory = PathText.absolute(directory);
      return this;
    }

    /** Adds a directory that the agent may read, and write where its access level allows. */
    public Builder extraDirectory(Path directory) {
      draft.extraDirectories = plus(draft.extraDirectories, PathText.absolute(directory));
      return this;
    }

    /** What a turn may change. Default {@link Access#READ_ONLY}. */
    public Builder access(Access access) {
      draft.access = requireNonNull(access, "access");
      return this;
    }

    /**
     * Asks this handler about each call that the access level does not allow, on a thread of its
     * own. It may answer later. If it throws, the call is denied.
     */
    public Builder approvals(Consumer<? super Approval> handler) {
      draft.approvals = requireNonNull(handler, "handler");
      return this;
    }

    /**
     * Lets the agent, and MCP servers, ask this handler questions, on a thread of its own. It may
     * answer later. If it throws, the question is declined. With no handler the agent cannot ask.
     */
    public Builder questions(Consumer<? super Question> handler) {
      draft.questions = requireNonNull(handler, "handler");
      return this;
    }

    /**
     * Lets the model run this exact command outside the sandbox, and never as part of a compound
     * one. A last "*" stands for any more arguments. What it runs may be files that the model
     * wrote.
     */
    public Builder allowCommand(String program, String... arguments) {
      if (program.isBlank()
          || program.equals("*")
          || (program.contains(" ") && !PathText.parse(program).isAbsolute())) {
        throw new IllegalArgumentException(
            "Give a program and its arguments one by one, as in (\"mvn\", \"test\"), not '"
                + program
                + "'");
      }
      draft.namedCommands =
          plus(
              draft.namedCommands,
              Stream.concat(Stream.of(program), List.of(arguments).stream()).toList());
      return this;
    }

    /** Whether the model has a sandboxed shell at the confined levels. Default: where possible. */
    public Builder commands(Commands commands) {
      draft.commands = requireNonNull(commands, "commands");
      return this;
    }

    /** Sets a variable for the model's commands. Sandboxed ones see no other of the host's. */
    public Builder commandVariable(String name, String value) {
      checkVariable(name, value);
      Map<String, String> variables = new HashMap<>(draft.commandVariables);
      variables.put(name, value);
      draft.commandVariables = Map.copyOf(variables);
      return this;
    }

    /** Adds a file or folder that sandboxed commands may read. */
    public Builder readable(Path path) {
      draft.readable = plus(draft.readable, path.toAbsolutePath().normalize());
      return this;
    }

    /** Whether the model's tools may use the network at the first two levels. Default false. */
    public Builder network(boolean allowed) {
      draft.network = allowed;
      return this;
    }

    /** Adds an MCP server, whose tools may be called at any access level. */
    public Builder mcpServer(McpServer server) {
      if (draft.mcpServers.stream().anyMatch(other -> other.name().equals(server.name()))) {
        throw new IllegalArgumentException("There already is an MCP server named " + server.name());
      }
      draft.mcpServers = plus(draft.mcpServers, server);
      return this;
    }

    /** Adds a tool of the host's, which may be called at any access level. */
    public Builder tool(HostTool tool) {
      if (draft.tools.stream().anyMatch(other -> other.name().equals(tool.name()))) {
        throw new IllegalArgumentException("There already is a tool named " + tool.name());
      }
      draft.tools = plus(draft.tools, tool);
      return this;
    }

    /** As {@link #tool} for each; see {@link HostTool#allOf}. */
    public Builder tools(Collection<HostTool> tools) {
      tools.forEach(this::tool);
      return this;
    }

    /**
     * Shows this hook every tool call before it runs, each on a thread of its own. If it throws,
     * returns null or takes over a minute, the call is denied. It replaces any earlier hook.
     */
    public Builder beforeTool(Function<? super ToolCall, ToolDecision> hook) {
      return beforeTool(Duration.ofMinutes(1), hook);
    }

    /** As {@link #beforeTool(Function)}, with another limit. A late hook is interrupted. */
    public Builder beforeTool(Duration limit, Function<? super ToolCall, ToolDecision> hook) {
      draft.hookTimeout = positive("hook's limit", limit);
      draft.beforeTool = requireNonNull(hook, "hook");
      return this;
    }

    /**
     * Adds arguments to the command of every turn, for what agentcli has no setting for. One that
     * is known to defeat the access level or the protocol is refused, and the rest are the caller's
     * responsibility. Other users of the machine can read them.
     */
    public Builder arguments(String... arguments) {
      if (String.join("", arguments).contains("\0")) {
        throw new IllegalArgumentException("An argument holds no NUL");
      }
      draft.arguments =
          Stream.concat(draft.arguments.stream(), List.of(arguments).stream()).toList();
      return this;
    }

    /**
     * Marks the directories as a stranger's: reads stay inside them, and their instruction files do
     * not reach the model. Default false.
     */
    public Builder untrusted(boolean untrusted) {
      draft.untrusted = untrusted;
      return this;
    }

    /**
     * Whether each result has its turn's {@link Changes}. It needs git, but no repository. Default
     * false.
     */
    public Builder trackChanges(boolean track) {
      draft.trackChanges = track;
      return this;
    }

    /** Whether text and reasoning also arrive as deltas, while they are produced. Default false. */
    public Builder streaming(boolean streaming) {
      draft.streaming = streaming;
      return this;
    }

    /**
     * Whether the CLI keeps no transcript, so that there is no session to resume. Default false.
     */
    public Builder ephemeral(boolean ephemeral) {
      draft.ephemeral = ephemeral;
      return this;
    }

    /** Ends a turn as {@code LIMIT_REACHED} once a response takes its cost past these dollars. */
    public Builder maxCost(BigDecimal usd) {
      requirePositive("cost", usd);
      draft.maxCost = Optional.of(usd);
      return this;
    }

    /** As {@link #maxCost}, for the sum of all its tokens, cached input included. */
    public Builder maxTokens(long tokens) {
      requirePositive("tokens", BigDecimal.valueOf(tokens));
      draft.maxTokens = OptionalLong.of(tokens);
      return this;
    }

    /** Ends a turn as {@code LIMIT_REACHED} when it makes more tool calls than this. */
    public Builder maxSteps(int toolCalls) {
      requirePositive("steps", BigDecimal.valueOf(toolCalls));
      draft.maxSteps = OptionalInt.of(toolCalls);
      return this;
    }

    /** How long a conversation's process waits for the next turn. Default 10 minutes. */
    public Builder keepWarm(Duration limit) {
      draft.keepWarm = positive("time to keep warm", limit);
      return this;
    }

    /** The CLI to run. By default it is looked for on PATH and in its usual install places. */
    public Builder executable(Path executable) {
      draft.executable = PathText.absolute(executable);
      return this;
    }

    /** A model id in the CLI's own terms. Default: the CLI's. */
    public Builder model(String model) {
      draft.model = Settings.line("model", model);
      return this;
    }

    /** A reasoning effort in the CLI's own terms; see {@link Model#efforts}. Default: the CLI's. */
    public Builder effort(String effort) {
      draft.effort = Settings.line("effort", effort);
      return this;
    }

    /** Standing instructions, added to the CLI's own on every turn. */
    public Builder instructions(String instructions) {
      if (instructions.isBlank()) {
        throw new IllegalArgumentException("The instructions are blank");
      }
      draft.instructions = instructions;
      return this;
    }

    /** A setting that only this engine has. */
    public <T> Builder option(EngineOption<T> option, T value) {
      String id = draft.engine.descriptor().id();
      if (!option.engine().equals(id)) {
        throw new IllegalArgumentException(
            "The option '%s' belongs to %s, not to %s"
                .formatted(option.name(), option.engine(), id));
      }
      if (!draft.engine.options().contains(option)) {
        throw new IllegalArgumentException(
            "%s has no option '%s' of type %s. It has %s"
                .formatted(
                    id,
                    option.name(),
                    option.type().getSimpleName(),
                    draft.engine.options().stream().map(EngineOption::name).sorted().toList()));
      }
      Map<EngineOption<?>, Object> options = new HashMap<>(draft.options);
      options.put(option, requireNonNull(value, option.name()));
      draft.options = Map.copyOf(options);
      return this;
    }

    /** Bounds a whole turn. Default 60 minutes. */
    public Builder timeout(Duration timeout) {
      draft.timeout = positive("timeout", timeout);
      return this;
    }

    /** Bounds the CLI's silence, less time spent waiting for the host. Default 15 minutes. */
    public Builder idleTimeout(Duration idleTimeout) {
      draft.idleTimeout = positive("idle timeout", idleTimeout);
      return this;
    }

    /**
     * How long a turn waits for a {@link Hold} of another before it throws {@link BusyException}.
     * Default zero. The wait counts towards the timeout.
     */
    public Builder waitWhenBusy(Duration wait) {
      draft.busyWait = wait.isZero() ? wait : positive("wait", wait);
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
      draft.maxRecordBytes = bytes;
      return this;
    }

    /** Sets a variable for the CLI. PATH and HOME also decide where it is looked for. */
    public Builder environment(String name, String value) {
      checkVariable(name, value);
      draft.environment = draft.environment.with(name, requireNonNull(value, name));
      return this;
    }

    /** As {@link #environment(String, String)} for each entry. */
    public Builder environment(Map<String, String> variables) {
      variables.forEach(this::environment);
      return this;
    }

    /** Keeps one of the host's variables from the CLI, such as a key that would outrank a login. */
    public Builder withoutVariable(String name) {
      draft.environment = draft.environment.without(name);
      return this;
    }

    /**
     * Passes on only what any program needs of the host's variables: PATH, HOME, the user's name,
     * the locale, the temp directory and Windows' system folders. By default all are inherited.
     */
    public Builder cleanEnvironment() {
      draft.environment = draft.environment.cleaned();
      return this;
    }

    /** What finds and starts the CLI. Default {@link ProcessLauncher#local()}. */
    public Builder launcher(ProcessLauncher launcher) {
      if (!requireNonNull(launcher, "launcher").equals(draft.launcher)) {
        // Another launcher may run another CLI by the same path.
        installations = new InstallationCache();
      }
      draft.launcher = launcher;
      return this;
    }

    Builder scheduler(Scheduler scheduler) {
      draft.scheduler = scheduler;
      return this;
    }

    /** Adds an observer of every turn. */
    public Builder observer(TurnObserver observer) {
      draft.observers = plus(draft.observers, observer);
      return this;
    }

    /**
     * Makes every turn and conversation a member of this group. When the JVM shuts down they are
     * then left to the group, so close it in a shutdown hook. Whatever still runs when the JVM has
     * ended is killed without being asked to stop.
     */
    public Builder group(TurnGroup group) {
      draft.group = group.members;
      draft.grouped = true;
      return this;
    }

    /**
     * Makes the agent. It runs nothing; {@link Agent#check()} does.
     *
     * @throws RequestRefusedException if two settings contradict each other
     */
    public Agent build() {
      draft.check();
      return new Agent(draft.copy(), installations);
    }

    private static <T> List<T> plus(List<T> list, T item) {
      return Stream.concat(list.stream(), Stream.of(requireNonNull(item))).toList();
    }

    private static void checkVariable(String name, String value) {
      if (name.isEmpty() || name.contains("=") || (name + value).contains("\0")) {
        throw new IllegalArgumentException("A variable has a name without '=', and holds no NUL");
      }
    }

    private static void requirePositive(String what, BigDecimal cap) {
      if (cap.signum() <= 0) {
        throw new IllegalArgumentException("A cap on " + what + " must be positive, not " + cap);
      }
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
