package dev.agentcli.engines.copilot;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which of Copilot's commands the host may run: those that only prompt the model. The others change
 * settings or permissions, or schedule turns, and report their errors as answers.
 */
final class CopilotCommands {
  private static final Set<String> PROMPTS = Set.of("init", "review", "security-review");

  /** A skill of such a name is loaded, but the name stays the built-in command's. */
  private static final Set<String> BUILT_IN =
      Set.of(
          ("add-dir after allow-all autopilot blame chronicle compact context cwd env every fleet"
                  + " list-dirs mcp memory model permissions plan plugin remote rename research"
                  + " reset-allowed-tools sandbox session share skills subconscious usage")
              .split(" "));

  private Set<String> skills = Set.of();

  void skillsLoaded(List<Json> loaded) {
    skills =
        loaded.stream()
            .flatMap(skill -> List.of(skill.string("name"), skill.string("commandName")).stream())
            .filter(name -> !BUILT_IN.contains(name))
            .collect(Collectors.toSet());
  }

  List<SlashCommand> among(List<SlashCommand> announced, boolean withSkills) {
    return announced.stream()
        .filter(
            command ->
                PROMPTS.contains(command.name()) || (withSkills && skills.contains(command.name())))
        .toList();
  }
}
