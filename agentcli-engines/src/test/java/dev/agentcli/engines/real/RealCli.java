package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;

/** The pinned CLIs, and how a scripted model asks each of them for a tool. */
public enum RealCli {
  CLAUDE("claude", "claude", "claude-sonnet-5-6"),
  CODEX("codex", "codex", "gpt-6.2-sol"),
  OPENCODE_1("opencode", "opencode1", "scripted/m2"),
  OPENCODE_2("opencode", "opencode2", "scripted/m2");

  final String engine;
  private final String prefix;

  /** A model other than the default, which takes the effort "low". */
  final String otherModel;

  RealCli(String engine, String prefix, String otherModel) {
    this.engine = engine;
    this.prefix = prefix;
    this.otherModel = otherModel;
  }

  Path executable() {
    String cache = System.getProperty("agentcli.clis");
    assertThat(cache).as("agentcli.clis; run this tier with .ci/real").isNotNull();
    Path executable = Path.of(cache, prefix, "node_modules", ".bin", engine);
    assertThat(executable).isExecutable();
    return executable;
  }

  Reply shell(Reply reply, String command) {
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
    return switch (this) {
      case CLAUDE -> Reply.toolCall("Read", Json.object("file_path", file));
      case CODEX -> shell("cat '" + file + "'");
      case OPENCODE_1 -> Reply.toolCall("read", Json.object("filePath", file));
      case OPENCODE_2 -> Reply.toolCall("read", Json.object("path", file));
    };
  }

  Reply write(Reply reply, Path file) {
    return switch (this) {
      case CLAUDE ->
          reply.andToolCall("Write", Json.object("file_path", file, "content", "written\n"));
      case CODEX ->
          reply.andCustomToolCall(
              "apply_patch",
              "*** Begin Patch\n*** Add File: " + file + "\n+written\n*** End Patch");
      case OPENCODE_1 ->
          reply.andToolCall("write", Json.object("filePath", file, "content", "written\n"));
      case OPENCODE_2 ->
          reply.andToolCall("write", Json.object("path", file, "content", "written\n"));
    };
  }
}
