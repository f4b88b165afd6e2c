package dev.agentcli.engines.copilot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpPaths;
import dev.agentcli.engines.acp.AcpPrompts;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Uuids;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Verdict;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalInt;

/**
 * Reads a session's transcript. Loading it over ACP would start the configured MCP servers, and
 * give the tools no names.
 */
final class CopilotHistory {
  private final Plan plan;

  /** The call that started each subagent. */
  private final Map<String, String> parents = Records.boundedMap();

  CopilotHistory(Plan plan) {
    this.plan = plan;
  }

  Verdict read(Report report) {
    String id = plan.request().session().orElseThrow().id();
    Machine machine = plan.probes().machine();
    Path sessions = CopilotSessions.folder(plan);
    Path file =
        PathText.resolve(sessions, Uuids.isUuid(id) ? id : ".").resolve(CopilotSessions.TRANSCRIPT);
    if (machine.entry(file).filter(entry -> entry.kind() == Machine.Kind.FILE).isEmpty()) {
      return Verdict.failed(Failure.Kind.SESSION_NOT_FOUND, "Copilot has no session " + id);
    }
    boolean damaged = false;
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(machine.open(file, 0), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        Json event = Json.parse(line);
        damaged |= !line.isBlank() && !event.isObject();
        take(event, report);
      }
    } catch (IOException e) {
      damaged = true;
    }
    if (damaged) {
      report.warning(
          "Part of the transcript " + PathText.of(file) + " cannot be read, and is left out");
    }
    return Verdict.completed("");
  }

  private void take(Json event, Report report) {
    Json data = event.get("data");
    String agent = event.string("agentId");
    String callId = data.string("toolCallId");
    Report own = report.within(parents.getOrDefault(agent, agent));
    switch (event.string("type")) {
      case "user.message" ->
          AcpPrompts.ofUser(data.string("content"))
              .filter(text -> agent.isEmpty() && data.string("source").matches("user|"))
              .ifPresent(text -> report.userMessage(event.string("id"), text));
      case "assistant.message" -> {
        own.reasoning(data.string("reasoningText"));
        own.message(data.string("content"));
      }
      case "subagent.started" -> parents.put(agent, callId);
      case "tool.execution_start" ->
          own.toolStarted(
              AcpPaths.absolute(
                  CopilotTools.call(data, callId, data.string("toolName"), data.get("arguments")),
                  plan.request().directory()));
      case "tool.execution_complete" -> {
        boolean failed = !data.isTrue("success");
        AcpDecoder.ToolEnd end =
            CopilotTools.end(
                data.get(failed ? "error" : "result"),
                new AcpDecoder.ToolEnd(failed, "", OptionalInt.empty(), Map.of()));
        own.toolFinished(
            callId, Records.status(failed, end.exitCode()), end.output(), end.exitCode());
      }
      case "session.compaction_complete" -> {
        if (agent.isEmpty() && data.isTrue("success")) {
          report.compacted();
        }
      }
      default -> {}
    }
  }
}
