package dev.agentcli.engines.testkit;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.real.RealCli;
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

  final RealCli cli;
  private final ScriptedHome home;
  private final Path folder;
  private Path directory;

  RealSide(RealCli cli, Path folder) throws IOException {
    this.cli = cli;
    this.folder = folder;
    directory = folder;
    home = ScriptedHome.create(folder.resolve("home"), model);
    Files.createDirectory(folder.resolve("tmp"));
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
    return environment;
  }

  Agent.Builder agent() {
    return Agent.builder(cli.engine)
        .executable(cli.executable())
        .cleanEnvironment()
        .environment(environment())
        .timeout(Duration.ofMinutes(2));
  }

  Path file(String path) {
    return directory.resolve(path);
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
      case OPENCODE_1, OPENCODE_2 ->
          Reply.toolCall(
              "edit",
              Json.object(
                  cli == RealCli.OPENCODE_1 ? "filePath" : "path",
                  file(path),
                  "oldString",
                  old,
                  "newString",
                  line));
    };
  }

  /** The provider's error that should give this kind of failure. */
  Reply error(Failure.Kind kind) {
    boolean anthropic = cli == RealCli.CLAUDE;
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
