package dev.agentcli.testkit.internal.fake;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.cli.antigravity.Antigravity;
import dev.agentcli.testkit.internal.cli.claude.Claude;
import dev.agentcli.testkit.internal.cli.codex.Codex;
import dev.agentcli.testkit.internal.cli.codex.CodexAppServer;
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
  CLAUDE("claude", "claude", Claude.FAILURES, Claude::new),
  CODEX("codex", "codex", Codex.FAILURES, Codex::new),
  OPENCODE1("opencode", "opencode", OpenCode1.FAILURES, OpenCode1::new),
  OPENCODE2("opencode", "opencode", OpenCode2.FAILURES, OpenCode2::new),
  ANTIGRAVITY("antigravity", "agy", Antigravity.FAILURES, Antigravity::new);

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
      default ->
          throw new IllegalArgumentException(
              "The fake knows claude, codex, opencode1, opencode2 (or opencode) and antigravity,"
                  + " not '"
                  + name
                  + "'. For another engine, record a turn and use FakeAgent.replaying");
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

  /** The kinds of failure that this CLI's output can stand for. */
  public Set<Failure.Kind> failures() {
    Set<Failure.Kind> all =
        EnumSet.of(Failure.Kind.INCOMPLETE, Failure.Kind.PROTOCOL, Failure.Kind.CLI_ERROR);
    all.addAll(failures);
    return all;
  }

  public String newSessionId() {
    return engine.equals("opencode") ? Sessions.newOpenCodeId() : Sessions.newId();
  }

  /** Whether the CLI has a server for its two-way protocol, apart from its command for one turn. */
  public boolean hasServer() {
    return this != CLAUDE && this != ANTIGRAVITY;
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
