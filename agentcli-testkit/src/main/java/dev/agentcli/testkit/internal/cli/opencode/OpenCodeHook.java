package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.ToolDecision;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.HostClient;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The calls that the host's plugin makes for its hook.
 *
 * @param settings where to call; missing if the host has no hook
 */
record OpenCodeHook(FakeCli cli, Json settings) {
  /** The host sends no prompt until it has this. */
  void announce() {
    if (settings.exists()) {
      var unused = post("installed", Json.object());
    }
  }

  ToolDecision ask(OpenCodeTool tool, Json callId) throws InterruptedException {
    if (!settings.exists()) {
      return ToolDecision.proceed();
    }
    Json call =
        json("{'tool':$,'id':$,'state':{'input':$}}", tool.name(), callId, tool.arguments());
    Json answer = cli.await(post("call", call));
    if (!answer.isTrue("proceed")) {
      return ToolDecision.deny(answer.string("reason"));
    }
    return answer.get("input").isObject()
        ? ToolDecision.proceed(answer.get("input"))
        : ToolDecision.proceed();
  }

  private CompletableFuture<Json> post(String name, Json body) {
    return HostClient.post(
        URI.create(settings.string(name)),
        Map.of("Authorization", settings.string("authorization")),
        body);
  }
}
