package dev.agentcli.engines;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.UnknownAgent;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An engine for any program that speaks the Agent Client Protocol on stdin and stdout. Immutable.
 *
 * <pre>{@code
 * AcpEngine acme = AcpEngine.of("acme", "acme-agent", "--acp").supporting(Capability.RESUME);
 * Agent agent = Agent.builder(acme).directory(repo).access(Access.AS_CONFIGURED).build();
 * }</pre>
 *
 * <p>The protocol confines nothing: an agent asks for permission only when it chooses to. So {@code
 * READ_ONLY} and {@code WORKSPACE_WRITE} are refused until a {@code keeping} method says how this
 * agent keeps them. Prove that with the testkit's {@code AccessCheck}. At {@code FULL} every
 * request for permission is allowed. At the other levels it goes to the approval handler, or is
 * denied.
 *
 * <p>For {@link java.util.ServiceLoader}, extend it with a public constructor that passes a
 * definition on.
 */
public class AcpEngine implements Engine {
  private static final Set<Capability> OF_EVERY_AGENT =
      Set.of(
          Capability.AS_CONFIGURED,
          Capability.FULL,
          Capability.INSTRUCTIONS,
          Capability.STREAMING,
          Capability.APPROVALS,
          Capability.WARM,
          Capability.SCHEMA,
          Capability.STEP_CAP,
          Capability.ARGUMENTS);
  private static final List<Capability> OPTIONAL =
      List.of(
          Capability.RESUME,
          Capability.FORK,
          Capability.IMAGES,
          Capability.MODEL,
          Capability.EFFORT,
          Capability.HOST_TOOLS,
          Capability.MCP_SERVERS,
          Capability.QUESTIONS,
          Capability.SESSION_LIST,
          Capability.SESSION_HISTORY,
          Capability.SESSION_DELETE,
          Capability.SLASH_COMMANDS,
          Capability.COMPACT,
          Capability.CONTEXT_GAUGE);

  private record Level(
      List<String> arguments, Map<String, String> variables, String mode, Json meta) {
    static final Level PLAIN = new Level(List.of(), Map.of(), "", Json.MISSING);
  }

  private final Descriptor descriptor;
  private final List<String> arguments;
  private final Set<Capability> capabilities;
  private final Map<Access, Level> levels;
  private final String signInMethod;
  private final List<String> versionArguments;

  /** Takes a copy of the definition. */
  protected AcpEngine(AcpEngine definition) {
    this(
        definition.descriptor,
        definition.arguments,
        definition.capabilities,
        definition.levels,
        definition.signInMethod,
        definition.versionArguments);
  }

  private AcpEngine(
      Descriptor descriptor,
      List<String> arguments,
      Set<Capability> capabilities,
      Map<Access, Level> levels,
      String signInMethod,
      List<String> versionArguments) {
    this.versionArguments = versionArguments;
    this.signInMethod = signInMethod;
    this.descriptor = descriptor;
    this.arguments = arguments;
    this.capabilities = Set.copyOf(capabilities);
    this.levels = Map.copyOf(levels);
  }

  /**
   * Describes an agent.
   *
   * @param id lower-case letters, digits and dashes; session tokens store it
   * @param executableName looked for on PATH, unless {@code Agent.Builder.executable} gives a path
   * @param arguments those that make it speak the protocol
   */
  public static AcpEngine of(String id, String executableName, String... arguments) {
    Descriptor descriptor =
        new Descriptor(id, List.of(), id, List.of(executableName), InstallPlaces.including(), "");
    return new AcpEngine(descriptor, List.of(arguments), OF_EVERY_AGENT, Map.of(), "", List.of());
  }

  /**
   * Declares optional parts of the protocol that the agent has: {@code RESUME} (which conversations
   * need), {@code FORK}, {@code IMAGES}, {@code MODEL}, {@code EFFORT}, {@code HOST_TOOLS} (which
   * need MCP over HTTP), {@code MCP_SERVERS}, {@code QUESTIONS}, {@code SESSION_LIST}, {@code
   * SESSION_HISTORY}, {@code SESSION_DELETE}, {@code SLASH_COMMANDS}, {@code COMPACT} and {@code
   * CONTEXT_GAUGE}. If it turns out to lack one, a turn that needs it fails before its prompt is
   * sent.
   *
   * @throws IllegalArgumentException for any other capability
   */
  public AcpEngine supporting(Capability... more) {
    Set<Capability> all = new HashSet<>(capabilities);
    for (Capability capability : more) {
      if (!OPTIONAL.contains(capability)) {
        throw new IllegalArgumentException(
            "Only " + OPTIONAL + " can be declared, and not " + capability);
      }
      all.add(capability);
    }
    return new AcpEngine(descriptor, arguments, all, levels, signInMethod, versionArguments);
  }

  /**
   * Names the sign-in to select, for an agent that opens no session until the client has selected
   * one. Name only one that uses what the user has stored: agentcli cannot attend to a browser.
   *
   * @param methodId the id of one of the agent's {@code authMethods}
   */
  public AcpEngine authenticatingBy(String methodId) {
    if (methodId.isBlank()) {
      throw new IllegalArgumentException("The id of the sign-in method is blank");
    }
    return new AcpEngine(descriptor, arguments, capabilities, levels, methodId, versionArguments);
  }

  /** Names the arguments that print the version. Without them the agent runs only for turns. */
  public AcpEngine versionBy(String... printing) {
    return new AcpEngine(
        descriptor, arguments, capabilities, levels, signInMethod, List.of(printing));
  }

  /** Declares that the agent keeps this level when it is given these further arguments. */
  public AcpEngine keepingByArguments(Access access, String... more) {
    Level level = level(access);
    List<String> all = Stream.concat(level.arguments.stream(), List.of(more).stream()).toList();
    return keeping(access, new Level(all, level.variables, level.mode, level.meta));
  }

  /** Declares that the agent keeps this level when this variable is set. */
  public AcpEngine keepingByVariable(Access access, String name, String value) {
    Level level = level(access);
    Map<String, String> all = new HashMap<>(level.variables);
    all.put(name, value);
    return keeping(access, new Level(level.arguments, Map.copyOf(all), level.mode, level.meta));
  }

  /**
   * Declares that the agent keeps this level in the session mode with this id. No prompt is sent
   * unless the agent has taken the mode.
   */
  public AcpEngine keepingByMode(Access access, String mode) {
    if (mode.isBlank()) {
      throw new IllegalArgumentException("The mode that keeps " + access + " is blank");
    }
    Level level = level(access);
    return keeping(access, new Level(level.arguments, level.variables, mode, level.meta));
  }

  /**
   * Declares that the agent keeps this level when its session is opened with this {@code _meta},
   * which is where the protocol puts an agent's own options. It replaces an earlier one.
   */
  public AcpEngine keepingByMeta(Access access, Json meta) {
    if (!meta.isObject()) {
      throw new IllegalArgumentException("The _meta that keeps " + access + " is no JSON object");
    }
    Level level = level(access);
    return keeping(access, new Level(level.arguments, level.variables, level.mode, meta));
  }

  private Level level(Access access) {
    return levels.getOrDefault(access, Level.PLAIN);
  }

  private AcpEngine keeping(Access access, Level level) {
    Map<Access, Level> allLevels = new HashMap<>(levels);
    allLevels.put(access, level);
    Set<Capability> all = new HashSet<>(capabilities);
    all.add(Capability.of(access));
    return new AcpEngine(descriptor, arguments, all, allLevels, signInMethod, versionArguments);
  }

  @Override
  public Descriptor descriptor() {
    return descriptor;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Command asking = Command.builder(executable).arguments(versionArguments).build();
    String version = versionArguments.isEmpty() ? "" : probes.run(asking).version();
    return new Installation(executable, version, Set.of(), capabilities);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    if (lacking == Capability.READ_ONLY || lacking == Capability.WORKSPACE_WRITE) {
      return Optional.of(
          "Say how the agent keeps that level with AcpEngine's keepingByMode, keepingByArguments, keepingByVariable or keepingByMeta, or call access(Access.AS_CONFIGURED)");
    }
    return Optional.of(
            "If the agent has it, call AcpEngine's supporting(Capability." + lacking + ")")
        .filter(cure -> OPTIONAL.contains(lacking));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Level level = level(request.access());
    Plan plan = new Plan(request, installation, probes);
    // The level's arguments come last, where they outrank the host's.
    Command.Builder command =
        plan.command()
            .arguments(arguments)
            .arguments(RawArguments.of(plan))
            .arguments(level.arguments);
    level.variables.forEach(command::variable);
    AcpDialect dialect = UnknownAgent.dialect(request, level.mode, level.meta, signInMethod);
    return plan.start(command.build(), AcpProtocol.NAME, AcpProtocol.of(request, dialect));
  }
}
