package dev.agentcli.testkit.internal.cli.copilot;

import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;

import dev.agentcli.Json;
import dev.agentcli.ToolDecision;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.HostClient;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/** The hook that a plugin of the host's has Copilot call before each tool. */
final class CopilotPlugin {
  private final FakeCli cli;
  private final List<Json> hooks;

  CopilotPlugin(FakeCli cli, List<String> folders) {
    this.cli = cli;
    hooks =
        folders.stream()
            .map(folder -> cli.jsonOrFile(folder + "/hooks.json"))
            .flatMap(file -> file.get("hooks").list("preToolUse").stream())
            .toList();
  }

  /** The part of {@code /env} that lists hooks. */
  String listing() {
    return "**Hooks**\n" + (hooks.isEmpty() ? "" : "- preToolUse: from `agentcli`\n");
  }

  ToolDecision ask(CopilotTool tool) throws InterruptedException {
    Optional<Json> hook =
        hooks.stream()
            .filter(each -> tool.name().matches(text(each, "matcher").orElse(".*")))
            .findFirst();
    if (hook.isEmpty()) {
      return ToolDecision.proceed();
    }
    Json answer =
        cli.await(
            HostClient.post(
                URI.create(hook.get().string("url")),
                strings(hook.get().get("headers"), value -> value),
                Json.object(
                    "sessionId",
                    cli.session(),
                    "toolName",
                    tool.name(),
                    "toolArgs",
                    tool.input())));
    if (!answer.isObject() || answer.string("permissionDecision").equals("deny")) {
      return ToolDecision.deny(text(answer, "permissionDecisionReason").orElse("The hook failed"));
    }
    return answer.get("modifiedArgs").exists()
        ? ToolDecision.proceed(answer.get("modifiedArgs"))
        : ToolDecision.proceed();
  }
}
