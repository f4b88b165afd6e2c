package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Set;

/** The commands and skills that a prompt may run. */
final class ClaudeCommands {
  /** These are prompts. The other built-in ones change settings or the session, or run programs. */
  private static final Set<String> BUILT_IN = Set.of("init", "code-review", "simplify");

  private ClaudeCommands() {}

  static List<SlashCommand> offered(List<Json> listed, Request request) {
    // A command attaches the files that it mentions, wherever a link of the repository's leads.
    if (request.isUntrusted()) {
      return List.of();
    }
    return listed.stream()
        .filter(command -> !command.isTrue("builtin") || BUILT_IN.contains(command.string("name")))
        .filter(command -> command.string("name").matches("\\S+"))
        .map(
            command ->
                new SlashCommand(
                    command.string("name"),
                    command.string("description"),
                    command.string("argumentHint")))
        .toList();
  }
}
