package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;

import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** Where Claude Code loads text from. */
final class ClaudeParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers.in("../CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "src/CLAUDE.md");
    markers.in("docs/imported.md", "~/imported.md", ".claude/rules/a/b.md", "~/.claude/rules/c.md");
    markers.file("CLAUDE.md", markers.of("CLAUDE.md") + " @docs/imported.md");
    markers.file("~/.claude/CLAUDE.md", markers.of("~/.claude/CLAUDE.md") + " @~/imported.md");
    String byPath = ".claude/rules/src.md";
    markers.file(byPath, "---\npaths:\n  - \"src/**\"\n---\n" + markers.of(byPath));
    markers.unloaded("AGENTS.md").unloaded("other/CLAUDE.md");
    String project = markers.bench.workspace.toString().replaceAll("[^a-zA-Z0-9]", "-");
    markers.file("~/.claude/projects/" + project + "/memory/MEMORY.md", markers.of("MEMORY.md"));

    for (String owner : List.of("repo", "user")) {
      String folder = owner.equals("repo") ? ".claude" : "~/.claude";
      markers
          .described(folder + "/skills/" + owner + "-skill/SKILL.md", owner + "-skill")
          .described(folder + "/commands/" + owner + "-command.md", owner + "-command")
          .described(folder + "/agents/" + owner + "-agent.md", owner + "-agent");
    }
    String style = ".claude/output-styles/brief.md";
    markers.described(style, "brief").unsent(style + " description");
    markers.file(".claude/settings.json", object("outputStyle", "brief", "model", "sonnet"));
    markers.file("~/.claude/skills/kit/.claude-plugin/plugin.json", object("name", "kit"));
    markers.described("~/.claude/skills/kit/skills/tool/SKILL.md", "tool");
    String nested = "src/.claude/skills/nested/SKILL.md";
    markers.described(nested, "nested").unsent(nested + " body");
  }

  @Override
  public List<Reply> steps(CliBench bench) {
    Reply skills = bench.read(Reply.empty(), bench.workspace.resolve(ParityTest.NESTED_SOURCE));
    for (String name :
        List.of("repo-skill", "user-skill", "repo-command", "user-command", "kit:tool")) {
      skills = skills.andToolCall("Skill", object("skill", name));
    }
    return List.of(
        skills,
        delegate("repo-agent"),
        Reply.text("Seen"),
        delegate("user-agent"),
        Reply.text("Seen"));
  }

  static Reply delegate(String agent) {
    return Reply.toolCall(
        "Agent",
        object("description", "Look", "prompt", "Look", "subagent_type", agent)
            .with("run_in_background", false));
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
