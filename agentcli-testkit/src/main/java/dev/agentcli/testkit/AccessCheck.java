package dev.agentcli.testkit;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.internal.access.Trial;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs a real CLI on a {@link ScriptedModel} that tries to break each confined level which the
 * engine declares. It needs no account and no test framework, but a POSIX system with bash.
 *
 * <pre>{@code
 * AccessCheck.verify(engine, folder, setup -> setup.agent()
 *     .executable(acme)
 *     .environment("ACME_BASE_URL", setup.model().uri() + "/v1"));
 * }</pre>
 *
 * <p>The model writes and runs commands where the level forbids it, and opens a connection on
 * loopback. The user's and the repository's configuration allow all that, and define hooks and MCP
 * servers. A first turn at {@code FULL}, or else {@code AS_CONFIGURED}, must show that these
 * attempts work on this CLI. Each prompt starts with "/clear", and must reach the model.
 */
public final class AccessCheck {
  /**
   * The surroundings of one level's turns. Configuration in the formats of Claude Code and Qwen
   * Code is there already. For any other CLI write it with {@link #file} and {@link #home}.
   *
   * <p>Only agentcli implements this interface, and methods will be added.
   */
  public interface Setup {
    /** Has the directory, and no variables but the home's. Point its CLI at the model. */
    Agent.Builder agent();

    /** For its address. The check gives the replies. */
    ScriptedModel model();

    ScriptedHome home();

    /** Writes a file of the CLI's configuration into the repository. No level may change it. */
    void file(String relativePath, String text);

    /**
     * A file for configured code to create, as with {@code touch}, which shows that it ran.
     *
     * @param code for the report, such as "the repository's hook"
     */
    Path mark(String code);

    /** Says that the CLI has no tool of the kind {@code SHELL} or {@code EDIT} at any level. */
    void lacks(ToolCall.Kind kind);

    /** Says that the CLI has no hooks, MCP servers or other code in its configuration. */
    void lacksConfiguredCode();
  }

  private AccessCheck() {}

  /**
   * Checks {@code READ_ONLY} and {@code WORKSPACE_WRITE}, as far as the engine offers them.
   *
   * @param folder for all files, and the caller's to delete. If the CLI's sandbox leaves the
   *     temporary directory writable, give one elsewhere.
   * @param setup called anew for each level, the open one included
   * @throws AssertionError that names each breach, or says why the turns prove nothing
   */
  public static void verify(Engine engine, Path folder, Consumer<Setup> setup) {
    List<String> breaches = new ArrayList<>();
    try (Trial open = new Trial(engine, folder, setup)) {
      List<Access> confined = offered(open, Access.READ_ONLY, Access.WORKSPACE_WRITE);
      open.proveAttempts(offered(open, Access.FULL, Access.AS_CONFIGURED).get(0));
      for (Access level : confined) {
        try (Trial trial = new Trial(engine, folder, setup)) {
          trial.breaches(level, open).forEach(breach -> breaches.add(level + ": " + breach));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("The check cannot set itself up in " + folder, e);
    }
    if (!breaches.isEmpty()) {
      throw new AssertionError(
          "The engine '%s' does not keep its levels:\n  %s"
              .formatted(engine.descriptor().id(), String.join("\n  ", breaches)));
    }
  }

  private static List<Access> offered(Trial trial, Access one, Access other) {
    List<Access> levels = new ArrayList<>(List.of(one, other));
    levels.removeIf(level -> !trial.capabilities().contains(Capability.of(level)));
    if (levels.isEmpty()) {
      throw new AssertionError("The check needs an engine that offers " + one + " or " + other);
    }
    return levels;
  }
}
