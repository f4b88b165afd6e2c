package dev.agentcli.engines.real;

import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** Where Gemini loads text from. */
final class GeminiParity implements Parity {
  private static final List<String> SKILL_FOLDERS =
      List.of(".gemini", ".agents", "~/.gemini", "~/.agents");

  @Override
  public void author(Markers markers) throws IOException {
    markers
        .in("RULES.md", "src/GEMINI.md", "src/RULES.md", "docs/imported.md")
        .in("~/.gemini/RULES.md", "~/.gemini/imported.md", "~/.gemini/extensions/own/GEMINI.md")
        .unloaded("AGENTS.md")
        .unloaded("elsewhere/GEMINI.md")
        .described("~/.gemini/agents/helper.md", "helper");
    markers.file("GEMINI.md", markers.of("GEMINI.md") + " @docs/imported.md");
    markers.file("~/.gemini/GEMINI.md", markers.of("~/.gemini/GEMINI.md") + " @./imported.md");
    markers.file(
        "~/.gemini/extensions/own/gemini-extension.json",
        Json.object("name", "own", "version", "1.0.0"));
    for (int i = 0; i < SKILL_FOLDERS.size(); i++) {
      markers.described(SKILL_FOLDERS.get(i) + "/skills/s" + i + "/SKILL.md", "s" + i);
    }
    markers.file(
        ".gemini/settings.json",
        Json.object("context", Json.object("fileName", "RULES.md"))
            .with("model", Json.object("name", "gemini-2.5-pro"))
            // With no terminal to ask in, the bare CLI loads a skill only if it is allowed to.
            .with("tools", Json.object("allowed", List.of("activate_skill"))));
    markers.file(".gemini/.env", "GEMINI_API_KEY_AUTH_MECHANISM=bearer\n");
    markers.file(
        "~/.gemini/trustedFolders.json",
        Json.object(markers.bench.workspace.toString(), "TRUST_FOLDER"));
  }

  @Override
  public List<Reply> steps(CliBench bench) {
    Reply first = Parity.super.steps(bench).get(0);
    for (int i = 0; i < SKILL_FOLDERS.size(); i++) {
      first = first.andToolCall("activate_skill", Json.object("name", "s" + i));
    }
    return List.of(
        first,
        Reply.toolCall("invoke_agent", Json.object("agent_name", "helper", "prompt", "Help")),
        Reply.toolCall("complete_task", Json.object("result", "Helped")));
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
