package dev.agentcli.engines.codex;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The host's variables, as Codex gets them. */
final class CodexVariables {
  private static final Pattern ASSIGNMENT =
      Pattern.compile(
          "(?m)^[ \\t]*(?:export[ \\t]+)?(\\w+)[ \\t]*=[ \\t]*([\"']?)(.*?)\\2[ \\t]*$");

  private CodexVariables() {}

  /** Codex sets what its {@code .env} holds over the variables that it was started with. */
  static void refuseOverridden(Plan plan) {
    Path file = CodexSettings.home(plan.probes()).resolve(".env");
    Matcher line = ASSIGNMENT.matcher(plan.probes().read(file).orElse(""));
    while (line.find()) {
      String name = line.group(1);
      String given = plan.request().variables().get(name);
      if (given != null && !given.equals(line.group(3)) && !name.startsWith("CODEX_")) {
        throw new RequestRefusedException(
            "Codex would replace your variable %s by the one in %s. Take it out of that file"
                .formatted(name, PathText.of(file)));
      }
    }
  }

  static void maskCredentials(Plan plan, CodexSettings settings) {
    Probes probes = plan.probes();
    for (String name : settings.credentialVariables()) {
      Optional.ofNullable(probes.environment().get(name))
          .ifPresent(value -> probes.secret(name, value));
    }
  }
}
