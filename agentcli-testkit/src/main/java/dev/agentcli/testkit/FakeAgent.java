package dev.agentcli.testkit;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.Session;
import dev.agentcli.SlashCommand;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.fake.Dialect;
import dev.agentcli.testkit.internal.fake.FakeAgentServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A real executable that stands in for an agent's CLI, and plays the scripts that a test queues.
 * Thread-safe.
 *
 * <pre>{@code
 * @RegisterExtension static FakeAgent fake = FakeAgent.of("claude");
 *
 * fake.next().rateLimited(Duration.ofSeconds(1));
 * fake.next().readsFile("pom.xml").says("Looks fine");
 * service.review(pr);  // It builds its own Agent from fake.executable().
 * assertThat(fake.calls().get(1).prompt()).contains("pom.xml");
 * }</pre>
 *
 * <p>Where JUnit 5 is present a fake is also an extension, which calls {@link #verify()} and {@link
 * #reset()} after each test, and has parallel tests that share the fake take turns. Elsewhere use
 * try-with-resources. One that is never closed keeps a temporary folder until the JVM ends.
 */
public class FakeAgent implements AutoCloseable {
  private static final String JUNIT = "org.junit.jupiter.api.extension.Extension";

  private final FakeAgentServer server;

  FakeAgent(FakeAgentServer server) {
    this.server = server;
  }

  /**
   * A fake of a built-in engine's CLI.
   *
   * @param cli "claude", "codex", "antigravity", "copilot", "gemini", "opencode1" or "opencode2";
   *     "opencode" is 2
   */
  public static FakeAgent of(String cli) {
    return create(FakeAgentServer.imitating(Dialect.named(cli)));
  }

  /**
   * A fake of the agent that an {@code AcpEngine} describes. It has every optional part of the
   * Agent Client Protocol, takes any arguments, mode, model and sign-in, and keeps each access
   * level. So it tests your application, and not what the engine declares of the real agent.
   *
   * @throws IllegalArgumentException unless it is an {@code AcpEngine}
   */
  public static FakeAgent of(Engine engine) {
    // By name, since the testkit does not depend on the engines.
    if (Stream.<Class<?>>iterate(engine.getClass(), Objects::nonNull, Class::getSuperclass)
        .noneMatch(type -> type.getSimpleName().equals("AcpEngine"))) {
      throw new IllegalArgumentException(
          "The engine '%s' is no AcpEngine. Name a built-in engine's CLI, or record a turn and use FakeAgent.replaying"
              .formatted(engine.descriptor().id()));
    }
    return create(FakeAgentServer.imitatingAcp(engine));
  }

  /**
   * A fake of any engine's CLI, a plugin's too, that answers the fixture's probes and replays its
   * turn on every call. It does not understand the CLI: a {@link Call} has as its prompt what came
   * on stdin before the first output, and {@code AS_CONFIGURED} as its access, and no model, effort
   * or session.
   */
  public static FakeAgent replaying(Fixture fixture) {
    return create(FakeAgentServer.replaying(fixture.recording));
  }

  // JUnit asks that the object be an extension, not the field's type. Only a subclass names JUnit,
  // and it is not loaded without it.
  private static FakeAgent create(FakeAgentServer server) {
    try {
      Class<?> junit = Class.forName(JUNIT, false, FakeAgent.class.getClassLoader());
      FakeAgent.class.getModule().addReads(junit.getModule());
      return FakeAgentExtension.create(server);
    } catch (ClassNotFoundException e) {
      return new FakeAgent(server);
    }
  }

  /** The program to run. The path stays the same, and needs nothing from the environment. */
  public final Path executable() {
    return server.executable();
  }

  /** The id of the engine that drives this CLI. */
  public final String engine() {
    return server.engine();
  }

  /**
   * The variables that give an agent a home directory of the fake's own. Without them an engine
   * reads this machine's real agent configuration, which can change or refuse a turn.
   */
  public final Map<String, String> environment() {
    String home = PathText.of(server.home());
    return Map.of("HOME", home, "USERPROFILE", home);
  }

  /** Starts an agent of that engine on this executable, in a clean {@link #environment()}. */
  public final Agent.Builder agent() {
    return server
        .driver()
        .map(Agent::builder)
        .orElseGet(() -> Agent.builder(engine()))
        .executable(executable())
        .cleanEnvironment()
        .environment(environment());
  }

  /** Queues a script, which the first call to find it at the head of the queue plays. */
  public final Script next() {
    return new Script(engine(), server.dialect(), server.next());
  }

  /** Sets the script for every call that finds the queue empty. Without one, that is an error. */
  public final Script otherwise() {
    return new Script(engine(), server.dialect(), server.otherwise());
  }

  /** The turns asked for so far, in order. */
  public final List<Call> calls() {
    return server.calls();
  }

  /** The answers to its requests for approval so far, in order. A withdrawn request has none. */
  public final List<Decision> decisions() {
    return List.copyOf(server.state.decisions);
  }

  /** The steering messages that its turns have taken in so far, in order. */
  public final List<String> steering() {
    return List.copyOf(server.state.steering);
  }

  /** The answers to {@link Script#asks} so far, in order. One that was declined is "". */
  public final List<String> answers() {
    return List.copyOf(server.state.answers);
  }

  /** Has the processes that start from now on list this command, until {@link #reset()}. */
  public final void addCommand(SlashCommand command) {
    server.state.commands.add(command);
  }

  /**
   * Has the MCP server of this name fail to start, until {@link #reset()}. A turn that fails for
   * that reason has sent no prompt, so it is no call and takes no script.
   */
  public final void breakMcpServer(String name) {
    server.state.brokenServers.add(name);
  }

  /**
   * Waits for the call with this index, counted from 0.
   *
   * @throws AssertionError if it has not come within 60 seconds
   */
  public final Call awaitCall(int index) throws InterruptedException {
    return server.awaitCall(index);
  }

  /**
   * Makes a session that can be resumed, as if a turn had run in this directory. Like a real CLI,
   * the fake finds no session that it did not start.
   */
  public final Session newSession(Path directory) {
    return server.newSession(directory);
  }

  /** The kinds that {@link Script#fails} takes for this CLI. */
  public final Set<Failure.Kind> failureKinds() {
    return server.failureKinds();
  }

  /**
   * Checks the fake's use since the last check, and ends any process that is still running.
   *
   * @throws AssertionError if there was such a process, or a call that had no script
   */
  public final void verify() {
    List<String> problems = server.takeProblems();
    if (!problems.isEmpty()) {
      throw new AssertionError("The fake " + engine() + " saw: " + String.join("; ", problems));
    }
  }

  /** Forgets all that was queued, added and seen. Sessions stay. */
  public final void reset() {
    server.reset();
  }

  /** Does {@link #verify()}, and removes the executable. */
  @Override
  public final void close() {
    try {
      verify();
    } finally {
      server.close();
    }
  }

  @Override
  public final String toString() {
    return "FakeAgent[" + PathText.of(executable()) + "]";
  }
}
