package dev.agentcli.engines.copilot;

import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpPrompts;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Lists sessions from their folders. Over ACP Copilot reads them all again for every 50. */
final class CopilotSessions {
  static final String TRANSCRIPT = "events.jsonl";

  private CopilotSessions() {}

  static Path folder(Plan plan) {
    return new CopilotSettings(plan).userFolder().resolve("session-state");
  }

  static Verdict list(Plan plan, Report report) {
    Probes probes = plan.probes();
    String directory = PathText.of(plan.request().directory());
    for (Path session : probes.list(folder(plan))) {
      List<String> lines =
          probes.read(session.resolve("workspace.yaml")).orElse("").lines().toList();
      if (value(lines, "cwd").equals(directory)) {
        String name = value(lines, "name");
        String title =
            AcpPrompts.ofUser(name.isEmpty() ? value(lines, "summary") : name).orElse("");
        // A session that never had a prompt has no transcript.
        probes
            .machine()
            .entry(session.resolve(TRANSCRIPT))
            .ifPresent(file -> report.listSession(PathText.name(session), title, file.modified()));
      }
    }
    return Verdict.completed("");
  }

  /** A top-level scalar as Copilot writes it: plain, quoted, or a block, whose lines are joined. */
  static String value(List<String> yaml, String key) {
    List<String> rest = yaml.stream().dropWhile(line -> !line.startsWith(key + ":")).toList();
    if (rest.isEmpty()) {
      return "";
    }
    String first = rest.get(0).substring(key.length() + 1).strip();
    String more =
        rest.stream()
            .skip(1)
            .takeWhile(line -> line.isEmpty() || line.startsWith(" "))
            .map(String::strip)
            .collect(Collectors.joining(first.startsWith("|") ? "\n" : " "));
    if (first.startsWith("|") || first.startsWith(">")) {
      return more.strip();
    }
    String text = (first + " " + more).strip();
    if (text.length() > 1 && text.startsWith("'") && text.endsWith("'")) {
      return text.substring(1, text.length() - 1).replace("''", "'");
    }
    String unescaped =
        text.startsWith("\"")
            ? Json.parse("[" + text + "]").list().stream().map(Json::string).findFirst().orElse("")
            : "";
    return unescaped.isEmpty() ? text : unescaped;
  }
}
