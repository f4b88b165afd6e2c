package dev.agentcli.testkit.internal.cli.gemini;

import dev.agentcli.testkit.internal.cli.Action;
import java.util.Optional;
import java.util.regex.Pattern;

/** The rules of the policy files that a host has given, as far as they are about whole tools. */
final class GeminiPolicy {
  private static final Pattern RULE =
      Pattern.compile(
          "\\{toolName = ['\"]([\\w*.-]+)['\"], decision = ['\"](\\w+)['\"], priority = \\d+(, argsPattern = '\\.')?}");

  private final String toml;

  /** Takes the text of the files, the one that outranks the other first. */
  GeminiPolicy(String toml) {
    this.toml = toml;
  }

  Optional<Action.Rule> of(String tool) {
    return RULE.matcher(toml)
        .results()
        .filter(rule -> rule.group(1).equals(tool) || rule.group(1).equals("*"))
        .findFirst()
        .map(
            rule ->
                switch (rule.group(2)) {
                  case "allow" -> Action.Rule.ALLOW;
                  case "ask_user" -> Action.Rule.ASK;
                  default -> Action.Rule.DENY;
                });
  }
}
