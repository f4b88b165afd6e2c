package dev.agentcli.engines.real;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.ProviderErrors;
import java.util.List;

/** Engines for real CLIs, on the public plugin API alone. docs/plugins.md quotes them. */
final class PluginEngines {
  private PluginEngines() {}

  static AcpEngine qwen() {
    return AcpEngine.of("qwen", "qwen", "--acp")
        .versionBy("--version")
        .supporting(Capability.RESUME)
        .keepingByArguments(
            Access.READ_ONLY,
            "--safe-mode",
            "--exclude-tools=run_shell_command,edit,write_file,enter_worktree,web_fetch")
        .keepingByMode(Access.READ_ONLY, "default");
  }

  static AcpEngine claude() {
    Json options =
        Json.object("tools", List.of("Read", "Grep", "Glob"))
            .with("settingSources", List.of("user"))
            .with("settings", Json.object("disableAllHooks", true))
            .with("strictMcpConfig", true);
    return AcpEngine.of("claude-acp", "claude-agent-acp")
        .versionBy("--version")
        .supporting(Capability.RESUME, Capability.MCP_SERVERS, Capability.HOST_TOOLS)
        .keepingByMeta(Access.READ_ONLY, Json.object("claudeCode", Json.object("options", options)))
        .keepingByMode(Access.READ_ONLY, "default");
  }

  static JsonLinesEngine qwenOverLines() {
    return JsonLinesEngine.builder("qwen")
        .version("--version")
        .args("--output-format", "stream-json")
        .access(
            Access.READ_ONLY,
            "--safe-mode",
            "--approval-mode=default",
            "--exclude-tools=enter_worktree,web_fetch")
        .access(Access.FULL, "--yolo")
        .resume("--resume")
        .instructionsInPrompt()
        .schemaInPrompt()
        .streaming("--include-partial-messages")
        .failureOnStderr("No saved session", Failure.Kind.SESSION_NOT_FOUND)
        .on("system", (json, out) -> out.session(json.string("session_id")))
        .on(
            "stream_event",
            (json, out) -> out.textDelta(json.get("event").get("delta").string("text")))
        .on(
            "assistant",
            (json, out) ->
                json.get("message")
                    .list("content")
                    .forEach(block -> out.message(block.string("text"))))
        .on("result", PluginEngines::result)
        .build();
  }

  private static void result(Json json, Out out) {
    Json usage = json.get("usage");
    usage
        .integer("input_tokens")
        .ifPresent(input -> out.usage(Usage.of(input, usage.integer("output_tokens").orElse(0))));
    if (json.isTrue("is_error")) {
      out.failed(ProviderErrors.classify(json.get("error").string("message")));
    } else {
      out.completed();
    }
  }
}
