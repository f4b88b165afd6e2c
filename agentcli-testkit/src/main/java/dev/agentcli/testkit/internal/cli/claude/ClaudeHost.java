package dev.agentcli.testkit.internal.cli.claude;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;

import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolDecision;
import dev.agentcli.testkit.internal.cli.TwoWay;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The hooks and the MCP servers that a host serves over Claude Code's pipe. */
final class ClaudeHost {
  private final TwoWay cli;
  private Json hooks = Json.MISSING;

  /** Whether the last hook wants its call asked about. */
  boolean asks;

  ClaudeHost(TwoWay cli) {
    this.cli = cli;
  }

  void declare(Json handshake) {
    hooks = handshake.get("hooks");
    for (Json name : handshake.list("sdkMcpServers")) {
      cli.nextCall.mcpServers.add(McpServer.stdio(name.string(), "sdk"));
    }
  }

  /** Its answer changes nothing here, so nothing waits for it. */
  void promptSubmitted() {
    callback("UserPromptSubmit", Json.object(), "").ifPresent(cli::print);
  }

  /** Waits until the host has dealt with all that was printed, if it is one that can steer. */
  void catchUp() throws InterruptedException {
    Optional<Json> request =
        callback("UserPromptSubmit", Json.object("hook_event_name", "Notification"), "");
    if (request.isPresent()) {
      cli.callBetweenTurns(request.get());
    }
  }

  ToolDecision beforeTool(Json use) throws InterruptedException {
    Json input =
        json(
            "{'tool_name':$,'tool_input':$,'cwd':$}",
            use.get("name"),
            use.get("input"),
            cli.nextCall.directory);
    Optional<Json> request = callback("PreToolUse", input, use.string("id"));
    if (request.isEmpty()) {
      return ToolDecision.proceed();
    }
    Json answer = responseTo(request.get());
    Json output = answer.get("hookSpecificOutput");
    asks = output.string("permissionDecision").equals("ask");
    if (!answer.isObject() || output.string("permissionDecision").equals("deny")) {
      return ToolDecision.deny(output.string("permissionDecisionReason"));
    }
    Json changed = output.get("updatedInput");
    return changed.isObject() ? ToolDecision.proceed(changed) : ToolDecision.proceed();
  }

  Json mcp(String server, Json message) throws InterruptedException {
    Json call = json("{'subtype':'mcp_message','server_name':$,'message':$}", server, message);
    return responseTo(request(call)).get("mcp_response");
  }

  private Optional<Json> callback(String event, Json input, String toolUseId) {
    return hooks.list(event).stream()
        .map(hook -> hook.list("hookCallbackIds"))
        .flatMap(List::stream)
        .findFirst()
        .map(
            id ->
                request(
                    json(
                        "{'subtype':'hook_callback','callback_id':$,'input':$,'tool_use_id':$}",
                        id,
                        merged(Json.object("hook_event_name", event), input),
                        toolUseId)));
  }

  private static Json request(Json body) {
    return json(
        "{'type':'control_request','request_id':$,'request':$}",
        UUID.randomUUID().toString(),
        body);
  }

  private Json responseTo(Json request) throws InterruptedException {
    return cli.call(request).get("response").get("response");
  }
}
