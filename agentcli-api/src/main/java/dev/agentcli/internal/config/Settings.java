package dev.agentcli.internal.config;

import dev.agentcli.Access;
import dev.agentcli.Approval;
import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.Commands;
import dev.agentcli.EngineOption;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Question;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnObserver;
import dev.agentcli.internal.concurrent.GroupRegistry;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What an agent was built with. Only a builder writes the fields, on a copy of its own, and each
 * holds an immutable value.
 */
public final class Settings implements Cloneable {
  public final Engine engine;
  public ProcessLauncher launcher = new DefaultLauncher();
  public Scheduler scheduler = Scheduler.system();
  public @Nullable Path executable;
  public @Nullable Path directory;
  public List<Path> extraDirectories = List.of();
  public Environment environment = new Environment(false, Map.of(), Set.of());

  public @Nullable String model;
  public @Nullable String effort;
  public @Nullable String instructions;
  public Map<EngineOption<?>, Object> options = Map.of();
  public List<String> arguments = List.of();
  public boolean streaming;
  public boolean ephemeral;
  public boolean trackChanges;

  public Access access = Access.READ_ONLY;
  public boolean untrusted;
  public boolean network;
  public List<List<String>> namedCommands = List.of();
  public Commands commands = Commands.WHERE_POSSIBLE;
  public Map<String, String> commandVariables = Map.of();
  public List<Path> readable = List.of();
  public List<McpServer> mcpServers = List.of();
  public @Nullable Consumer<? super Approval> approvals;

  public @Nullable Consumer<? super Question> questions;
  public List<HostTool> tools = List.of();
  public @Nullable Function<? super ToolCall, ToolDecision> beforeTool;
  public Duration hookTimeout = Duration.ZERO;

  public Duration timeout = Duration.ofMinutes(60);
  public Duration idleTimeout = Duration.ofMinutes(15);
  public Duration keepWarm = Duration.ofMinutes(10);
  public Duration busyWait = Duration.ZERO;
  public int maxRecordBytes = 64 << 20;
  public Optional<BigDecimal> maxCost = Optional.empty();
  public OptionalLong maxTokens = OptionalLong.empty();
  public OptionalInt maxSteps = OptionalInt.empty();

  public List<TurnObserver> observers = List.of();
  public GroupRegistry group = new GroupRegistry();

  /** Whether the host gave a group, with which it ends the turns itself at shutdown. */
  public boolean grouped;

  public Settings(Engine engine) {
    this.engine = engine;
  }

  public Settings copy() {
    try {
      return (Settings) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  /** Checks a value that may become an argument. */
  public static String line(String what, String value) {
    if (value.isBlank()
        || value.startsWith("-")
        || value.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "The %s must be one line of text that does not start with '-', not %s"
              .formatted(what, Json.of(value)));
    }
    return value;
  }

  /** A copy at another level, without the settings that only widen a lower one. */
  public Settings at(Access level) {
    Settings copy = copy();
    copy.access = level;
    if (!level.isConfined()) {
      copy.namedCommands = List.of();
      copy.network = false;
      copy.approvals = level == Access.FULL ? null : approvals;
    }
    copy.check();
    return copy;
  }

  /** A copy under which nothing can be changed. */
  public Settings forPlanning() {
    Settings copy = copy();
    copy.access = Access.READ_ONLY;
    copy.namedCommands = List.of();
    copy.approvals = null;
    return copy;
  }

  /** Only what finds the CLI and its sessions, for a process that calls no model. */
  public Settings forQuery() {
    Settings query = new Settings(engine);
    query.launcher = launcher;
    query.scheduler = scheduler;
    query.executable = executable;
    query.directory = directory;
    query.environment = environment;
    query.untrusted = untrusted;
    query.commands = Commands.NONE;
    query.timeout = timeout;
    query.busyWait = busyWait;
    query.maxRecordBytes = maxRecordBytes;
    query.group = group;
    query.grouped = grouped;
    query.options = options;
    return query;
  }

  /**
   * What a warm process that was started with these settings must be able to switch, to go on with
   * those.
   */
  public Set<Capability> changesTo(Settings next) {
    Set<Capability> changes = EnumSet.noneOf(Capability.class);
    if (!Objects.equals(model, next.model)) {
      changes.add(Capability.MODEL);
    }
    if (!Objects.equals(effort, next.effort)) {
      changes.add(Capability.EFFORT);
    }
    if (access != next.access
        || (approvals == null) != (next.approvals == null)
        || !namedCommands.equals(next.namedCommands)) {
      changes.addAll(List.of(Capability.of(access), Capability.of(next.access)));
    }
    return changes;
  }

  /**
   * Checks the settings against each other.
   *
   * @throws RequestRefusedException if two of them contradict
   */
  public void check() {
    if (!namedCommands.isEmpty() && !access.isConfined()) {
      throw new RequestRefusedException(
          "Named commands widen READ_ONLY or WORKSPACE_WRITE, and would do nothing at " + access);
    }
    if (commands == Commands.NONE && !access.isConfined()) {
      throw new RequestRefusedException(
          "Commands can be switched off only at READ_ONLY or WORKSPACE_WRITE, not at " + access);
    }
    if (commands == Commands.NONE && !readable.isEmpty()) {
      throw new RequestRefusedException(
          "readable is for sandboxed commands, which Commands.NONE switches off");
    }
    if (tools.stream().anyMatch(tool -> tool.name().equals(HostServer.SHELL))) {
      throw new RequestRefusedException(
          "The tool name " + HostServer.SHELL + " is that of the shell. Rename yours");
    }
    if (mcpServers.stream()
        .anyMatch(server -> server.name().matches(HostServer.NAME + "(-hook)?"))) {
      throw new RequestRefusedException(
          "The MCP server names agentcli and agentcli-hook are reserved. Rename yours");
    }
    if (network && !access.isConfined()) {
      throw new RequestRefusedException(
          "The network switch widens READ_ONLY or WORKSPACE_WRITE, and would do nothing at "
              + access);
    }
    if (approvals != null && access == Access.FULL) {
      throw new RequestRefusedException(
          "At FULL nothing asks, so the approval handler would never be called");
    }
    if (untrusted && (!access.isConfined() || !namedCommands.isEmpty() || approvals != null)) {
      throw new RequestRefusedException(
          "An untrusted directory needs READ_ONLY or WORKSPACE_WRITE, with no named command and no approval handler, which could read anything");
    }
  }

  public String engineId() {
    return engine.descriptor().id();
  }

  public String engineName() {
    return engine.descriptor().displayName();
  }

  public Set<Capability> neededCapabilities() {
    Map<Capability, Boolean> asked =
        Map.ofEntries(
            Map.entry(Capability.of(access), true),
            Map.entry(Capability.MODEL, model != null),
            Map.entry(Capability.EFFORT, effort != null),
            Map.entry(Capability.INSTRUCTIONS, instructions != null),
            Map.entry(Capability.EXTRA_DIRECTORIES, !extraDirectories.isEmpty()),
            Map.entry(Capability.STREAMING, streaming),
            Map.entry(Capability.APPROVALS, approvals != null),
            Map.entry(Capability.NAMED_COMMANDS, !namedCommands.isEmpty()),
            Map.entry(
                Capability.COMMANDS,
                access.isConfined()
                    && (commands == Commands.REQUIRED
                        || !readable.isEmpty()
                        || !commandVariables.isEmpty())),
            Map.entry(Capability.QUESTIONS, questions != null),
            Map.entry(Capability.NETWORK, network),
            Map.entry(Capability.MCP_SERVERS, !mcpServers.isEmpty()),
            Map.entry(Capability.HOST_TOOLS, !tools.isEmpty()),
            Map.entry(Capability.BEFORE_TOOL, beforeTool != null),
            Map.entry(Capability.ARGUMENTS, !arguments.isEmpty()),
            Map.entry(Capability.COST_CAP, maxCost.isPresent()),
            Map.entry(Capability.TOKEN_CAP, maxTokens.isPresent()),
            Map.entry(Capability.STEP_CAP, maxSteps.isPresent()),
            Map.entry(Capability.UNTRUSTED, untrusted),
            Map.entry(Capability.EPHEMERAL, ephemeral));
    return asked.entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .collect(Collectors.toCollection(() -> EnumSet.noneOf(Capability.class)));
  }

  public boolean hasDefaultLauncher() {
    return launcher instanceof DefaultLauncher;
  }

  public Machine machine() {
    return launcher.machine();
  }

  /** With a session of its own for a launcher, if the CLI runs elsewhere and there is none yet. */
  public Settings inSession() {
    Optional<LauncherSession> opened =
        session().isPresent() ? Optional.empty() : launcher.session();
    if (opened.isEmpty()) {
      return this;
    }
    Settings copy = copy();
    copy.launcher = opened.get();
    return copy;
  }

  public Optional<LauncherSession> session() {
    return launcher instanceof LauncherSession session ? Optional.of(session) : Optional.empty();
  }

  /** Does work whose files a machine that is elsewhere can fetch together. */
  public <T> T reading(String kind, Supplier<T> work) {
    return launcher instanceof LauncherSession session
        ? session.reading(engineId() + " " + access + " " + kind, work)
        : work.get();
  }

  public void read(String kind, Runnable work) {
    reading(
        kind,
        () -> {
          work.run();
          return true;
        });
  }

  /** Gives up what the session holds for a process. */
  public Cleanup release() {
    try {
      return session().map(LauncherSession::release).orElse(Cleanup.confirmed());
    } catch (Throwable e) {
      return Cleanup.unconfirmed(List.of(), "The launcher failed: " + e);
    }
  }

  /** Above the confined levels the CLI runs commands itself, so it gets their variables. */
  public Environment cliEnvironment() {
    Environment all = environment;
    if (!access.isConfined()) {
      for (Map.Entry<String, String> variable : commandVariables.entrySet()) {
        all = all.with(variable.getKey(), variable.getValue());
      }
    }
    return all;
  }

  /** The variables as the CLI will see them. */
  public Map<String, String> variables() {
    return cliEnvironment().resolve(machine());
  }

  /** The secrets of the environment and of the MCP servers, for a turn in these directories. */
  public Secrets secrets(List<Path> directories) {
    Secrets secrets =
        new Secrets(String.join("\n", directories.stream().map(PathText::of).toList()));
    secrets.addCredentials(variables());
    secrets.addCredentials(commandVariables);
    mcpServers.forEach(secrets::add);
    return secrets;
  }

  /** Finds the local launcher only once it is needed, since the user may set another. */
  private static final class DefaultLauncher implements ProcessLauncher {
    private @Nullable ProcessLauncher local;

    private synchronized ProcessLauncher local() {
      if (local == null) {
        local = ProcessLauncher.local();
      }
      return local;
    }

    @Override
    public void prepare() {
      local().prepare();
    }

    @Override
    public RunningProcess launch(Command command) throws IOException {
      return local().launch(command);
    }

    @Override
    public Optional<Sandbox> sandbox(Map<String, String> environment) {
      return local().sandbox(environment);
    }

    @Override
    public Lookup find(
        List<String> names, List<String> installPlaces, Map<String, String> environment) {
      return local().find(names, installPlaces, environment);
    }
  }
}
