package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** Where OpenCode loads text from. */
final class OpenCodeParity implements Parity {
  private static final List<String> LOADED = List.of("opencode", "user-claude");

  private final boolean first;

  OpenCodeParity(boolean first) {
    this.first = first;
  }

  @Override
  public void author(Markers markers) throws IOException {
    markers.in("AGENTS.md", "src/AGENTS.md", "docs/rules/style.md", "TEAM.md");
    markers.in("~/.config/opencode/AGENTS.md", "~/notes.md").unloaded("CLAUDE.md");
    markers.bench.home.opencodeConfig(object("instructions", List.of("~/notes.md", "TEAM.md")));
    for (String folder :
        List.of(
            ".opencode",
            ".claude",
            ".agents",
            "extra",
            "~/.config/opencode",
            "~/.claude",
            "~/.agents")) {
      String name = (folder.startsWith("~") ? "user-" : "") + folder.replaceAll("\\W", "");
      String skill = folder + "/skills/" + name + "/SKILL.md";
      markers.described(skill, name);
      if (!LOADED.contains(name)) {
        markers.unsent(skill + " body");
      }
    }
    for (String agent : List.of(".opencode/agent/critic.md", "~/.config/opencode/agents/own.md")) {
      markers.file(
          agent,
          "---\nmode: subagent\ndescription: %s\n---\n%s\n"
              .formatted(markers.of(agent + " description"), markers.of(agent + " body")));
    }
    markers.unsent("~/.config/opencode/agents/own.md body").in("prompts/build.txt");
    Json helper = object("mode", "subagent", "description", markers.of("opencode.json helper"));
    markers.file(
        "opencode.json",
        object("instructions", List.of("docs/**/*.md"), "model", "scripted/m2")
            .with("skills", object("paths", List.of("extra/skills")))
            .with(
                "agent",
                object("helper", helper, "build", object("prompt", "{file:./prompts/build.txt}"))));
  }

  @Override
  public List<Reply> steps(CliBench bench) {
    Reply loads = bench.read(Reply.empty(), bench.workspace.resolve(ParityTest.NESTED_SOURCE));
    for (String skill : LOADED) {
      loads = loads.andToolCall("skill", object(first ? "name" : "id", skill));
    }
    RealCli cli = first ? RealCli.OPENCODE_1 : RealCli.OPENCODE_2;
    return List.of(loads, OpenCodeTest.delegate(cli, "critic", "Look"));
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return first ? List.of("run", prompt) : List.of("run", "--standalone", prompt);
  }
}
