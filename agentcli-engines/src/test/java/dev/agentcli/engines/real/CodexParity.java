package dev.agentcli.engines.real;

import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** Where Codex loads text from. */
final class CodexParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers
        .in("AGENTS.override.md", "~/.codex/AGENTS.md")
        .unloaded("AGENTS.md")
        .unloaded("src/AGENTS.md");
    markers.bench.home.codexConfig(
        """
        developer_instructions = "%s"
        features.multi_agent_v2 = true
        features.omit_skill_descriptions = false
        [projects.%s]
        trust_level = "trusted"
        """
            .formatted(markers.of("~/.codex/config.toml"), Json.of(markers.bench.workspace)));
    markers.file(
        ".codex/config.toml",
        """
        model_instructions_file = "base.md"
        openai_base_url = "%s"
        """
            .formatted(markers.otherEndpoint.uri()));
    markers.in(".codex/base.md");
    for (String skill :
        List.of(".agents/skills/a", ".codex/skills/b", "~/.agents/skills/c", "~/.codex/skills/d")) {
      markers.described(skill + "/SKILL.md", skill.substring(skill.length() - 1));
    }
    for (String role : List.of(".codex/agents/near.toml", "~/.codex/agents/far.toml")) {
      markers.file(
          role,
          "name = \"%s\"\ndescription = \"%s\"\ndeveloper_instructions = \"%s\"\n"
              .formatted(
                  role.replaceAll(".*/|\\.toml", ""),
                  markers.of(role + " description"),
                  markers.of(role + " body")));
      markers.unsent(role + " body");
    }
  }

  @Override
  public List<Reply> steps(CliBench bench) {
    return List.of(RealCli.CODEX.shell("cat {.,~}/.{agents,codex}/skills/*/SKILL.md"));
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("exec", prompt);
  }
}
