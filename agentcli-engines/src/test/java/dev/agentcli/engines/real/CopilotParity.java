package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;

import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** Where Copilot loads text from. */
final class CopilotParity implements Parity {
  private static final List<String> FOLDERS =
      List.of(".github", ".agents", ".claude", "~/.copilot", "~/.agents");
  private static final List<String> AGENT_FOLDERS = List.of(".github", ".claude", "~/.copilot");

  @Override
  public void author(Markers markers) throws IOException {
    markers.in(
        "CLAUDE.md",
        "GEMINI.md",
        "imported.md",
        ".claude/rules/a.md",
        ".github/copilot-instructions.md",
        ".github/instructions/a.instructions.md",
        "src/imported.md",
        "src/CLAUDE.md",
        "src/GEMINI.md",
        "src/.claude/CLAUDE.md",
        "src/.claude/rules/a.md",
        "src/.github/copilot-instructions.md",
        "src/.github/instructions/a.instructions.md",
        "~/.copilot/copilot-instructions.md",
        "~/.copilot/instructions/a.instructions.md");
    for (String file : List.of("AGENTS.md", "src/AGENTS.md")) {
      markers.file(file, markers.of(file) + "\n@imported.md\n@../../outside.md\n@../outside.md\n");
    }
    for (String file :
        List.of(
            ".github/instructions/b.instructions.md",
            "src/.github/instructions/b.instructions.md",
            "~/.copilot/instructions/b.instructions.md")) {
      markers.file(file, "---\napplyTo: '**/*.txt'\n---\n" + markers.of(file));
    }
    for (String kind : List.of("txt", "java")) {
      String rule = ".claude/rules/" + kind + ".md";
      markers.file(rule, "---\npaths:\n  - '**/*.%s'\n---\n%s".formatted(kind, markers.of(rule)));
    }
    markers
        .unsent(".claude/rules/java.md")
        .unloaded("../outside.md")
        .unloaded("untouched/AGENTS.md");
    for (String folder : FOLDERS) {
      markers.described(folder + "/skills/" + name(folder) + "/SKILL.md", name(folder));
    }
    markers.described(".claude/commands/command.md", "command");
    for (String folder : AGENT_FOLDERS) {
      markers.described(folder + "/agents/" + name(folder) + ".md", name(folder));
    }
  }

  private static String name(String folder) {
    return folder.replace("~/", "user-").replace(".", "");
  }

  @Override
  public List<Reply> steps(CliBench bench) {
    Reply loads =
        bench
            .read(Reply.empty(), bench.workspace.resolve(ParityTest.NESTED_SOURCE))
            .andToolCall("skill", object("skill", "command"));
    for (String folder : FOLDERS) {
      loads = loads.andToolCall("skill", object("skill", name(folder)));
    }
    Reply delegates = Reply.empty();
    for (String folder : AGENT_FOLDERS) {
      String name = name(folder);
      delegates =
          delegates.andToolCall(
              "task", object("description", "d", "prompt", "p", "agent_type", name, "name", name));
    }
    return List.of(loads, delegates);
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
