package dev.agentcli.engines.copilot;

import dev.agentcli.engines.acp.AcpPrompts;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Yaml;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.List;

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
      if (Yaml.scalar(lines, "cwd").equals(directory)) {
        String name = Yaml.scalar(lines, "name");
        String title =
            AcpPrompts.ofUser(name.isEmpty() ? Yaml.scalar(lines, "summary") : name).orElse("");
        // A session that never had a prompt has no transcript.
        probes
            .machine()
            .entry(session.resolve(TRANSCRIPT))
            .ifPresent(file -> report.listSession(PathText.name(session), title, file.modified()));
      }
    }
    return Verdict.completed("");
  }
}
