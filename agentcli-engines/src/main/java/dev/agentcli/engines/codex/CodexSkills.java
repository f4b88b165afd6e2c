package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.spi.Out;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The skills that a thread has, which are Codex's commands outside its terminal interface. */
final class CodexSkills {
  private final List<Json> skills;

  /** From the reply to {@code skills/list}, less those that the thread's settings turn off. */
  CodexSkills(Json listed, List<Json> off) {
    Set<Json> paths = off.stream().map(skill -> skill.get("path")).collect(Collectors.toSet());
    skills =
        listed.list("data").stream()
            .flatMap(folder -> folder.list("skills").stream())
            .filter(skill -> !skill.isFalse("enabled") && !paths.contains(skill.get("path")))
            .toList();
  }

  void list(Out out) {
    skills.forEach(
        skill ->
            out.listCommand(
                new SlashCommand(skill.string("name"), skill.string("description"), "")));
  }

  /** The part of a turn's input that loads this skill. */
  Optional<Json> input(String name) {
    return skills.stream()
        .filter(skill -> skill.string("name").equals(name))
        .findFirst()
        .map(skill -> Json.object("type", "skill", "name", name, "path", skill.get("path")));
  }
}
