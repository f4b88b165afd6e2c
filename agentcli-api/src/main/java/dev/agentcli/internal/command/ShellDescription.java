package dev.agentcli.internal.command;

import dev.agentcli.Json;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Sandbox;
import java.util.ArrayList;
import java.util.List;

/** The shell tool as the model is told of it. */
final class ShellDescription {
  private ShellDescription() {}

  static Json of(Settings settings, CommandScope scope) {
    Json properties =
        Json.object(
            "command", property("string", "The command line"),
            "timeout_seconds",
                property(
                    "integer", "When to end it. Default " + ShellTool.DEFAULT_LIMIT.toSeconds()));
    if (settings.approvals != null && scope.sandbox().isPresent()) {
      properties =
          properties
              .with(
                  "unconfined",
                  property("boolean", "Ask the user to let it run outside the sandbox"))
              .with("reason", property("string", "Why it needs that"));
    }
    return Json.object(
        "name", HostServer.SHELL,
        "description", text(settings, scope),
        "inputSchema",
            Json.object(
                "type", "object", "properties", properties, "required", List.of("command")));
  }

  private static Json property(String type, String description) {
    return Json.object("type", type, "description", description);
  }

  private static String text(Settings settings, CommandScope scope) {
    List<String> parts = new ArrayList<>();
    parts.add(
        "Runs a %s command line in the working directory, and gives its output and exit code."
            .formatted(
                settings.machine().system() == Machine.OperatingSystem.WINDOWS
                    ? "PowerShell"
                    : "bash"));
    parts.add("Each call has a new shell and no input, and all that it starts ends with it.");
    scope.sandbox().ifPresent(sandbox -> parts.addAll(confinement(settings, scope, sandbox)));
    if (!settings.namedCommands.isEmpty()) {
      parts.add(
          "These run without restriction, if given alone with no pipe or redirection (* stands for more arguments): "
              + String.join(
                  "; ",
                  settings.namedCommands.stream().map(each -> String.join(" ", each)).toList())
              + ".");
    }
    if (scope.sandbox().isEmpty()) {
      parts.add(
          settings.approvals == null
              ? "No other command runs."
              : "The user is asked about any other.");
    }
    return String.join(" ", parts);
  }

  private static List<String> confinement(Settings settings, CommandScope scope, Sandbox sandbox) {
    String network = "It can use the network.";
    if (!settings.network) {
      network =
          "It has no network, so run builds offline"
              + (sandbox.hasOwnLoopback() ? "; a server that it starts on localhost works." : ".");
    }
    return List.of(
        "It runs in a sandbox that shows the working directories and the installed tools, and none of the user's other files or variables.",
        scope.writes()
            ? "It can change the working directories, except .git and agent configuration, so git can read but not stage or commit."
            : "It cannot change the working directories: a write fails, or is undone when the call ends.",
        "Files in $TMPDIR last from call to call.",
        network);
  }
}
