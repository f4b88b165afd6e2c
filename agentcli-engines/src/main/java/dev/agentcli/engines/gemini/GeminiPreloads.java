package dev.agentcli.engines.gemini;

import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;

/** Scripts that Node.js runs ahead of Gemini CLI, inside its process. */
final class GeminiPreloads {
  private static final String VARIABLE = "NODE_OPTIONS";

  private GeminiPreloads() {}

  /** Not for Windows, where Node.js would take the path's backslashes for escapes. */
  static void add(Plan plan, Command.Builder command, String file, String script) {
    String inherited = plan.probes().environment().getOrDefault(VARIABLE, "");
    String options = command.build().variables().getOrDefault(VARIABLE, inherited);
    command
        .privateFile(file, script)
        .variable(VARIABLE, options + " --require \"" + Command.pathOf(file) + "\"");
  }
}
