package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import dev.agentcli.testkit.internal.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A pinned CLI with a scripted model, a home and a small repository of its own. */
final class RealCli implements AutoCloseable {
  static final List<String> ALL = List.of("claude", "codex", "opencode1", "opencode2");
  static final String SOURCE = "src/Calculator.java";

  final ScriptedModel model = ScriptedModel.start();

  private final String cli;
  private final ScriptedHome home;
  private final Path folder;
  private Path directory;

  RealCli(String cli, Path folder) throws IOException {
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
    Files.writeString(
        directory.resolve(SOURCE),
        """
        class Calculator {
          int add(int a, int b) {
            return a - b;
          }
        }
        """);
    return directory;
  }

  Path executable() {
    String cache = System.getProperty("agentcli.clis", "");
    assertThat(cache).as("-Dagentcli.clis, the path that .ci/install-clis prints").isNotEmpty();
    return Path.of(cache, cli, "node_modules", ".bin", engine());
  }

  Map<String, String> environment() {
    Map<String, String> environment = home.environment();
    // Codex warns of a home inside the temp directory.
    environment.put("TMPDIR", folder.resolve("tmp").toString());
    return environment;
  }

  Agent.Builder agent() {
    return Agent.builder(engine())
        .executable(executable())
        .cleanEnvironment()
        .environment(environment())
        .timeout(Duration.ofMinutes(2));
  }

  private String engine() {
    return cli.replaceAll("\\d", "");
  }

  Reply reads(Reply reply, String path) {
    Path file = directory.resolve(path);
    return switch (cli) {
      case "claude" -> reply.andToolCall("Read", Json.object("file_path", file));
      case "codex" -> runs(reply, "cat " + path);
      default -> reply.andToolCall("read", Json.object(pathField(), file));
    };
  }

  Reply searches(Reply reply, String pattern) {
    return switch (cli) {
      case "claude" ->
          reply.andToolCall("Grep", Json.object("pattern", pattern, "output_mode", "content"));
      case "codex" -> runs(reply, "grep -rn " + pattern + " src");
      default -> reply.andToolCall("grep", Json.object("pattern", pattern));
    };
  }

  Reply runs(Reply reply, String command) {
    return switch (cli) {
      case "claude" -> reply.andToolCall("Bash", Json.object("command", command));
      case "codex" -> reply.andToolCall("exec_command", Json.object("cmd", command));
      default ->
          reply.andToolCall(
              cli.equals("opencode1") ? "bash" : "shell", Json.object("command", command));
    };
  }

  /** The content is one line. */
  Reply writes(Reply reply, String path, String line) {
    Path file = directory.resolve(path);
    return switch (cli) {
      case "claude" ->
          reply.andToolCall("Write", Json.object("file_path", file, "content", line + "\n"));
      case "codex" -> patch(reply, "*** Add File: " + path + "\n+" + line);
      default -> reply.andToolCall("write", Json.object(pathField(), file, "content", line + "\n"));
    };
  }

  /** Replaces one whole line. */
  Reply edits(Reply reply, String path, String old, String line) {
    Path file = directory.resolve(path);
    return switch (cli) {
      case "claude" ->
          reply.andToolCall(
              "Edit", Json.object("file_path", file, "old_string", old, "new_string", line));
      case "codex" -> patch(reply, "*** Update File: " + path + "\n@@\n-" + old + "\n+" + line);
      default ->
          reply.andToolCall(
              "edit", Json.object(pathField(), file, "oldString", old, "newString", line));
    };
  }

  private static Reply patch(Reply reply, String body) {
    return reply.andCustomToolCall("apply_patch", "*** Begin Patch\n" + body + "\n*** End Patch");
  }

  private String pathField() {
    return cli.equals("opencode1") ? "filePath" : "path";
  }

  /** The provider's error that should give this kind of failure. */
  Reply error(Failure.Kind kind) {
    boolean anthropic = cli.equals("claude");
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
