package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The pinned CLIs, and how a scripted model asks each of them for a tool. */
public enum RealCli {
  CLAUDE("claude", "claude", "claude-sonnet-5-6"),
  CODEX("codex", "codex", "gpt-6.2-sol"),
  OPENCODE_1("opencode", "opencode1", "scripted/m2"),
  OPENCODE_2("opencode", "opencode2", "scripted/m2");

  public final String engine;

  /** The name of its install folder, and of its fake. */
  public final String prefix;

  /** A model other than the default, which takes the effort "low". */
  final String otherModel;

  RealCli(String engine, String prefix, String otherModel) {
    this.engine = engine;
    this.prefix = prefix;
    this.otherModel = otherModel;
  }

  /** All of them, or those that the system property agentcli.only names, between commas. */
  public static Stream<RealCli> selected() {
    return PinnedCli.selected()
        .flatMap(pinned -> Stream.of(values()).filter(cli -> cli.name().equals(pinned.name())));
  }

  public Path executable() {
    String cache = System.getProperty("agentcli.clis");
    assertThat(cache).as("agentcli.clis; run this tier with .ci/real").isNotNull();
    Path executable = Path.of(cache, prefix, "node_modules", ".bin", engine);
    assertThat(executable).isExecutable();
    return executable;
  }

  public Reply shell(Reply reply, String command) {
    return switch (this) {
      case CLAUDE -> reply.andToolCall("Bash", Json.object("command", command));
      case CODEX ->
          reply.andToolCall("exec_command", Json.object("cmd", command, "yield_time_ms", 30_000));
      case OPENCODE_1 -> reply.andToolCall("bash", Json.object("command", command));
      case OPENCODE_2 -> reply.andToolCall("shell", Json.object("command", command));
    };
  }

  Reply shell(String command) {
    return shell(Reply.empty(), command);
  }

  Reply read(Path file) {
    return read(Reply.empty(), file);
  }

  public Reply read(Reply reply, Path file) {
    return switch (this) {
      case CLAUDE -> reply.andToolCall("Read", Json.object("file_path", file));
      case CODEX -> shell(reply, "cat '" + PathText.of(file) + "'");
      case OPENCODE_1 -> reply.andToolCall("read", Json.object("filePath", file));
      case OPENCODE_2 -> reply.andToolCall("read", Json.object("path", file));
    };
  }

  public Reply search(Reply reply, String pattern, Path path) {
    return switch (this) {
      case CLAUDE ->
          reply.andToolCall(
              "Grep", Json.object("pattern", pattern, "path", path, "output_mode", "content"));
      case CODEX ->
          shell(reply, "grep -Rh " + pattern + " '" + PathText.of(path) + "' --exclude-dir=.git");
      case OPENCODE_1, OPENCODE_2 ->
          reply.andToolCall("grep", Json.object("pattern", pattern, "path", path));
    };
  }

  boolean offersWebFetch(ScriptedModel.Request request) {
    return request.body().list("tools").stream()
        .map(tool -> tool.string("name") + tool.get("function").string("name"))
        .anyMatch("webfetch"::equalsIgnoreCase);
  }

  String unknownSessionId() {
    return engine.equals("opencode")
        ? "ses_d33f8aa83ffed5U66RokIpQz1f"
        : "01900000-0000-7000-8000-000000000000";
  }

  public Reply write(Reply reply, Path file) {
    return switch (this) {
      case CLAUDE ->
          reply.andToolCall("Write", Json.object("file_path", file, "content", "written\n"));
      case CODEX ->
          reply.andCustomToolCall(
              "apply_patch",
              "*** Begin Patch\n*** Add File: " + PathText.of(file) + "\n+written\n*** End Patch");
      case OPENCODE_1 ->
          reply.andToolCall("write", Json.object("filePath", file, "content", "written\n"));
      case OPENCODE_2 ->
          reply.andToolCall("write", Json.object("path", file, "content", "written\n"));
    };
  }

  Reply write(Path file) {
    return write(Reply.empty(), file);
  }

  public Reply mcpCall(String server, String tool) {
    return switch (this) {
      case CLAUDE, CODEX ->
          Reply.empty().andNamespacedToolCall("mcp__" + server, tool, Json.object());
      case OPENCODE_1, OPENCODE_2 -> Reply.toolCall(server + "_" + tool, Json.object());
    };
  }

  /**
   * A command that the CLI asks about at a confined level. Codex asks only to leave its sandbox.
   */
  public Reply unconfinedShell(Reply reply, String command) {
    if (this != CODEX) {
      return reply.andToolCall(
          this == CLAUDE ? "mcp__agentcli__run_command" : "agentcli_run_command",
          Json.object("command", command, "unconfined", true));
    }
    return reply.andToolCall(
        "exec_command",
        Json.object(
            "cmd",
            command,
            "sandbox_permissions",
            "require_escalated",
            "justification",
            "Needed",
            "yield_time_ms",
            30_000));
  }

  /** The responses in which a model gives this typed answer. */
  public Reply[] answers(Json value) {
    return this == CLAUDE
        ? new Reply[] {Reply.toolCall("StructuredOutput", value)}
        : new Reply[] {Reply.text(value.toString())};
  }
}
