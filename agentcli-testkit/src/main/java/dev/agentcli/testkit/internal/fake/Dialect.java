package dev.agentcli.testkit.internal.fake;

import static dev.agentcli.Failure.Kind.AUTHENTICATION;
import static dev.agentcli.Failure.Kind.CLI_ERROR;
import static dev.agentcli.Failure.Kind.CONTEXT_OVERFLOW;
import static dev.agentcli.Failure.Kind.INCOMPLETE;
import static dev.agentcli.Failure.Kind.INVALID_OUTPUT;
import static dev.agentcli.Failure.Kind.INVALID_REQUEST;
import static dev.agentcli.Failure.Kind.LIMIT_REACHED;
import static dev.agentcli.Failure.Kind.MODEL_UNAVAILABLE;
import static dev.agentcli.Failure.Kind.OUTPUT_LIMIT;
import static dev.agentcli.Failure.Kind.PERMISSION_DENIED;
import static dev.agentcli.Failure.Kind.PROTOCOL;
import static dev.agentcli.Failure.Kind.PROVIDER_ERROR;
import static dev.agentcli.Failure.Kind.QUOTA_EXHAUSTED;
import static dev.agentcli.Failure.Kind.RATE_LIMITED;
import static dev.agentcli.Failure.Kind.REFUSED;
import static dev.agentcli.Failure.Kind.SESSION_BUSY;
import static dev.agentcli.Failure.Kind.SESSION_NOT_FOUND;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.cli.acp.StandardAgent;
import dev.agentcli.testkit.internal.cli.antigravity.Antigravity;
import dev.agentcli.testkit.internal.cli.claude.Claude;
import dev.agentcli.testkit.internal.cli.codex.Codex;
import dev.agentcli.testkit.internal.cli.codex.CodexAppServer;
import dev.agentcli.testkit.internal.cli.copilot.Copilot;
import dev.agentcli.testkit.internal.cli.gemini.Gemini;
import dev.agentcli.testkit.internal.cli.opencode.OpenCode;
import dev.agentcli.testkit.internal.cli.opencode.OpenCode1;
import dev.agentcli.testkit.internal.cli.opencode.OpenCode2;
import dev.agentcli.testkit.internal.cli.opencode.OpenCodeAcp;
import dev.agentcli.testkit.internal.record.Recording;
import dev.agentcli.testkit.internal.relay.Connection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The CLIs that the fake can imitate. */
public enum Dialect {
  CLAUDE("claude", "claude", usual(LIMIT_REACHED, INVALID_OUTPUT), Claude::new),
  CODEX("codex", "codex", usual(SESSION_BUSY), Codex::new),
  OPENCODE1("opencode", "opencode", usual(PERMISSION_DENIED), OpenCode1::new),
  OPENCODE2("opencode", "opencode", usual(), OpenCode2::new),
  ANTIGRAVITY("antigravity", "agy", Set.of(PERMISSION_DENIED), Antigravity::new),
  COPILOT("copilot", "copilot", usual(), Copilot::new),
  GEMINI("gemini", "gemini", usual(), Gemini::new),
  /** It stands in for the CLI of any engine that speaks the protocol. */
  ACP("", "acp-agent", usual(LIMIT_REACHED), StandardAgent::new);

  private final String engine;
  private final String executable;

  @SuppressWarnings("ImmutableEnumChecker") // It is a Set.of.
  private final Set<Failure.Kind> failures;

  @SuppressWarnings("ImmutableEnumChecker") // It is a constructor.
  private final BiFunction<Connection, FakeState, FakeCli> imitation;

  Dialect(
      String engine,
      String executable,
      Set<Failure.Kind> failures,
      BiFunction<Connection, FakeState, FakeCli> imitation) {
    this.engine = engine;
    this.executable = executable;
    this.failures = failures;
    this.imitation = imitation;
  }

  public static Dialect named(String name) {
    return switch (name) {
      case "claude" -> CLAUDE;
      case "codex" -> CODEX;
      case "opencode1" -> OPENCODE1;
      case "opencode", "opencode2" -> OPENCODE2;
      case "antigravity", "agy" -> ANTIGRAVITY;
      case "copilot" -> COPILOT;
      case "gemini" -> GEMINI;
      default ->
          throw new IllegalArgumentException(
              "The fake knows claude, codex, opencode1, opencode2 (or opencode), antigravity,"
                  + " copilot and gemini, not '"
                  + name
                  + "'. For an AcpEngine, pass the engine itself. For any other, record a turn and use FakeAgent.replaying");
    };
  }

  /** The imitation of the CLI that made this recording, if there is one. */
  static Optional<Dialect> of(Recording recording) {
    boolean first = recording.header().string("version").startsWith("1.");
    return Stream.of(values())
        .filter(cli -> cli.engine.equals(recording.header().string("engine")))
        .filter(cli -> cli != OPENCODE1 || first)
        .findFirst();
  }

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  public String engine() {
    return engine;
  }

  public String executable() {
    return executable;
  }

  /** What most CLIs can report, beyond what all can, and these kinds too. */
  private static Set<Failure.Kind> usual(Failure.Kind... more) {
    Set<Failure.Kind> kinds =
        EnumSet.of(CONTEXT_OVERFLOW, OUTPUT_LIMIT, REFUSED, SESSION_NOT_FOUND);
    kinds.addAll(Set.of(more));
    return kinds;
  }

  /** The kinds of failure that this CLI's output can stand for. */
  public Set<Failure.Kind> failures() {
    Set<Failure.Kind> all =
        EnumSet.of(
            AUTHENTICATION,
            RATE_LIMITED,
            QUOTA_EXHAUSTED,
            MODEL_UNAVAILABLE,
            PROVIDER_ERROR,
            INVALID_REQUEST,
            INCOMPLETE,
            PROTOCOL,
            CLI_ERROR);
    all.addAll(failures);
    return all;
  }

  public String newSessionId() {
    return engine.equals("opencode") ? Sessions.newOpenCodeId() : Sessions.newId();
  }

  /** Whether the CLI has a server for its two-way protocol, apart from its command for one turn. */
  public boolean hasServer() {
    return this == CODEX || engine.equals("opencode");
  }

  /** Writes what a user who has set the CLI up has in their home directory. */
  public void furnish(Path home) {
    if (engine.equals("opencode")) {
      try {
        Path folder = Files.createDirectories(home.resolve(".config/opencode"));
        Files.writeString(
            folder.resolve("opencode.json"), Json.object("model", OpenCode.MODEL).toString());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  public FakeCli imitate(Connection process, FakeState state) {
    String command = process.arguments().stream().findFirst().orElse("");
    if (this == CODEX && command.equals("app-server")) {
      return new CodexAppServer(process, state);
    } else if (engine.equals("opencode") && command.equals("acp")) {
      return new OpenCodeAcp(process, state, this == OPENCODE1);
    }
    return imitation.apply(process, state);
  }
}
