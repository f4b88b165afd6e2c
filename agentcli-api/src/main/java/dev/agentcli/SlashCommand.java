package dev.agentcli;

/**
 * A command or a skill that {@link Prompt#command} can run.
 *
 * @param name without a slash
 * @param argumentHint what it takes, or ""
 */
public record SlashCommand(String name, String description, String argumentHint) {
  public Json toJson() {
    return Json.object(
        "type", "command", "name", name, "description", description, "argumentHint", argumentHint);
  }
}
