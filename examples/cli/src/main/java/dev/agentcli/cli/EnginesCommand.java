package dev.agentcli.cli;

import dev.agentcli.EngineStatus;
import dev.agentcli.Engines;
import dev.agentcli.Json;
import dev.agentcli.SignIn;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "engines", description = "Shows what is installed, with versions and capabilities.")
final class EnginesCommand implements Runnable {
  private final Console console;

  @Option(names = "--json", description = "Prints one JSON object a line.")
  boolean json;

  EnginesCommand(Console console) {
    this.console = console;
  }

  @Override
  public void run() {
    Engines engines = Engines.load();
    List<EngineStatus> all = engines.ids().parallelStream().map(engines::status).toList();
    all.forEach(status -> console.out().println(json ? toJson(status) : describe(status)));
    if (!json) {
      console.out().println("\nSandbox for commands: " + all.get(0).sandbox());
    }
  }

  private static Json toJson(EngineStatus status) {
    return Json.object(
        "type", "engine",
        "id", status.id(),
        "displayName", status.displayName(),
        "installed", status.isInstalled(),
        "executable", status.executable(),
        "version", status.version().isEmpty() ? null : status.version(),
        "capabilities", status.capabilities(),
        "sandbox", status.sandbox(),
        "signIn", status.signIn(),
        "problem", status.problem(),
        "notice", status.notice().isEmpty() ? null : status.notice(),
        "searched", status.searched());
  }

  private static String describe(EngineStatus status) {
    List<String> lines = new ArrayList<>();
    if (status.isInstalled()) {
      String signIn =
          status.signIn() == SignIn.UNKNOWN
              ? ""
              : ", " + AgentOptions.spelling(status.signIn()).replace('-', ' ');
      lines.add(
          (status.displayName() + " " + status.version()).strip()
              + signIn
              + ", "
              + status.executable().orElseThrow());
      lines.add(
          status
              .problem()
              .orElseGet(
                  () ->
                      status.capabilities().stream()
                          .map(AgentOptions::spelling)
                          .collect(Collectors.joining(" "))));
    } else {
      lines.add(
          status.displayName()
              + " is not installed (--json lists the "
              + status.searched().size()
              + " places searched)");
    }
    if (!status.notice().isEmpty()) {
      lines.add("Note: " + status.notice());
    }
    return "%-13s".formatted(status.id()) + String.join("\n" + " ".repeat(13), lines);
  }
}
