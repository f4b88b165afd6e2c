package dev.agentcli.engines.testkit;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.real.AcpBench;
import dev.agentcli.engines.real.PinnedCli;
import dev.agentcli.engines.real.RealCli;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import dev.agentcli.testkit.internal.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** A pinned CLI with a scripted model, a home and a small repository of its own. */
final class RealSide implements AutoCloseable {
  static final String CODE =
      """
        class Calculator {
          int add(int a, int b) {
            return a - b;
          }
        }
        """;
  static final String SOURCE = "src/Calculator.java";

  final ScriptedModel model = ScriptedModel.start();

  final PinnedCli cli;
  private final ScriptedHome home;
  private final Path folder;
  private Path directory;

  RealSide(PinnedCli cli, Path folder) throws IOException {
    this.cli = cli;
    this.folder = folder;
    directory = folder;
    home = ScriptedHome.create(folder.resolve("home"), model);
    Files.createDirectory(folder.resolve("tmp"));
    // It would retry a failure for minutes.
    home.geminiSettings(Json.object("general", Json.object("maxAttempts", 1)));
  }

  /** Moves on to a new repository. */
  Path freshRepository() throws IOException {
    directory = repository(Files.createTempDirectory(folder, "turn"));
    return directory;
  }

  static Path repository(Path folder) throws IOException {
    Path directory =
        Files.createDirectories(folder.resolve("calculator/src")).getParent().toRealPath();
    Files.writeString(directory.resolve(SOURCE), CODE);
    return directory;
  }

  Map<String, String> environment() {
    Map<String, String> environment = home.environment();
    // Codex warns of a home inside the temp directory.
    environment.put("TMPDIR", folder.resolve("tmp").toString());
    // Copilot takes seconds to unpack itself. This JVM's home is a throwaway one too.
    if (cli == PinnedCli.COPILOT) {
      environment.put("XDG_CACHE_HOME", System.getenv("HOME") + "/cache");
    }
    return environment;
  }

  Agent.Builder agent() {
    return Agent.builder(cli.engine())
        .executable(cli.executable())
        .cleanEnvironment()
        .environment(environment())
        .timeout(Duration.ofMinutes(2));
  }

  Path file(String path) {
    return directory.resolve(path);
  }

  private RealCli tools() {
    return RealCli.valueOf(cli.name());
  }

  /** A write by the CLI's own name for the tool, whether that is offered or not. */
  Reply insistsOnWriting(String path) {
    return cli.speaksOnlyAcp()
        ? acpTools().write(Reply.empty(), file(path))
        : tools().write(Reply.empty(), file(path));
  }

  private AcpBench.Cli acpTools() {
    return AcpBench.Cli.valueOf(cli.name());
  }

  Reply searches(Reply reply, String pattern, String path) {
    return cli.speaksOnlyAcp()
        ? reply.andToolCall(
            cli == PinnedCli.COPILOT ? "grep" : "grep_search", Json.object("pattern", pattern))
        : tools().search(reply, pattern, file(path));
  }

  Reply asksToRun(String command) {
    String tool = cli == PinnedCli.COPILOT ? "agentcli-run_command" : "mcp_agentcli_run_command";
    return cli.speaksOnlyAcp()
        ? Reply.toolCall(tool, Json.object("command", command, "unconfined", true))
        : tools().unconfinedShell(Reply.empty(), command);
  }

  Reply callsHostTool(String name) {
    return cli.speaksOnlyAcp()
        ? Reply.toolCall(
            (cli == PinnedCli.COPILOT ? "agentcli-" : "mcp_agentcli_") + name, Json.object())
        : tools().mcpCall(HostServer.NAME, name);
  }

  Reply[] answers(Json value) {
    return cli.speaksOnlyAcp()
        ? new Reply[] {Reply.text(value.toString())}
        : tools().answers(value);
  }

  /** Replaces one whole line. */
  Reply edits(String path, String old, String line) {
    return switch (cli) {
      case CLAUDE ->
          Reply.toolCall(
              "Edit", Json.object("file_path", file(path), "old_string", old, "new_string", line));
      case CODEX ->
          Reply.empty()
              .andCustomToolCall(
                  "apply_patch",
                  "*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch"
                      .formatted(path, old, line));
      case COPILOT ->
          Reply.toolCall("edit", Json.object("path", file(path), "old_str", old, "new_str", line));
      case GEMINI ->
          Reply.toolCall(
              "replace",
              Json.object("file_path", file(path), "old_string", old, "new_string", line)
                  .with("instruction", "Fix it"));
      case OPENCODE_1, OPENCODE_2 ->
          Reply.toolCall(
              "edit",
              Json.object(
                  cli == PinnedCli.OPENCODE_1 ? "filePath" : "path",
                  file(path),
                  "oldString",
                  old,
                  "newString",
                  line));
    };
  }

  /** The provider's error that should give this kind of failure. */
  Reply error(Failure.Kind kind) {
    boolean anthropic = cli == PinnedCli.CLAUDE;
    return switch (kind) {
      case AUTHENTICATION ->
          Reply.error(
              401,
              anthropic ? "authentication_error" : "invalid_api_key",
              "Incorrect API key provided");
      case RATE_LIMITED -> Reply.error(429, "rate_limit_error", "Too many requests");
      case QUOTA_EXHAUSTED ->
          anthropic
              ? Reply.error(400, "invalid_request_error", "Your credit balance is too low")
              : Reply.error(429, "insufficient_quota", "You exceeded your current quota");
      case MODEL_UNAVAILABLE ->
          Reply.error(
              404, anthropic ? "not_found_error" : "model_not_found", "The model does not exist");
      case PROVIDER_ERROR -> Reply.error(500, "api_error", "Internal server error");
      case CONTEXT_OVERFLOW ->
          anthropic
              ? Reply.error(
                  400,
                  "invalid_request_error",
                  "prompt is too long: 1200000 tokens > 1000000 maximum")
              : Reply.error(
                  400,
                  "context_length_exceeded",
                  "This model's maximum context length is 8192 tokens");
      default -> Reply.error(400, "invalid_request_error", "Bad request");
    };
  }

  @Override
  public void close() {
    model.close();
    // JUnit would warn of each link that Codex leaves there.
    Folders.delete(home.path());
  }
}
