package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Probes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What can be read of a session's rows in OpenCode's database, as the updates that loading it would
 * give. One damaged row keeps OpenCode itself from loading any.
 */
final class StoredHistory {
  private static final String FIRST_QUERY =
      "select m.id, m.data as message, p.data as part from message m join part p on p.message_id = m.id"
          + " where m.session_id = '%s' order by m.time_created, m.id, p.id";

  /** Version 2 has no command for a query, but its executable is Bun, which has SQLite. */
  private static final String SECOND_SCRIPT =
      "const db = new (require('bun:sqlite').Database)(process.env.AGENTCLI_DB, { readonly: true });"
          + " const query = db.query('select id, type, data from session_message where session_id = ? order by seq');"
          + " await Bun.write(Bun.stdout, JSON.stringify(query.all(process.env.AGENTCLI_SESSION)));";

  private final Plan plan;
  private final List<Json> updates = new ArrayList<>();

  StoredHistory(Plan plan) {
    this.plan = plan;
  }

  /** None if the database cannot be asked. The session's id has been checked. */
  List<Json> updates() {
    String session = plan.request().session().orElseThrow().id();
    Probes probes = plan.probes();
    if (Major.of(plan.installation()) == Major.V1) {
      OpenCodeQueries queries =
          new OpenCodeQueries(plan.installation(), probes, RunConfig.ofHost(plan.request()));
      for (Json row :
          Outputs.json(queries.ask("db", FIRST_QUERY.formatted(session), "--format=json")).list()) {
        String role = Json.parse(row.string("message")).string("role");
        add(row.string("id"), role, Json.parse(row.string("part")));
      }
      return updates;
    }
    String database =
        probes
            .run(Major.bare(plan.installation()).arguments("debug", "paths", "db").build())
            .stdout()
            .strip();
    Probes.Output rows =
        probes.run(
            Major.bare(plan.installation())
                .arguments("--eval", SECOND_SCRIPT)
                .variable("BUN_BE_BUN", "1")
                .variable("AGENTCLI_DB", database)
                .variable("AGENTCLI_SESSION", session)
                .build());
    for (Json row : Outputs.json(rows).list()) {
      Json message = Json.parse(row.string("data"));
      List<Json> parts =
          row.string("type").equals("user")
              ? List.of(Json.object("type", "text", "text", message.string("text")))
              : message.list("content");
      parts.forEach(part -> add(row.string("id"), row.string("type"), part));
    }
    return updates;
  }

  private void add(String message, String role, Json part) {
    switch (role + " " + part.string("type")) {
      case "user text" -> chunk("user_message_chunk", message, part);
      case "assistant text" -> chunk("agent_message_chunk", message, part);
      case "assistant reasoning" -> chunk("agent_thought_chunk", message, part);
      case "assistant tool" -> tool(part);
      default -> {}
    }
  }

  private void chunk(String type, String message, Json part) {
    if (!part.isTrue("synthetic") && !part.string("text").isEmpty()) {
      updates.add(
          Json.object(
              "sessionUpdate", type, "messageId", message, "content", text(part.string("text"))));
    }
  }

  private void tool(Json part) {
    Json state = part.get("state");
    String name = Records.firstString(part, "tool", "name");
    String output =
        Records.firstString(state, "output", "error")
            + state.get("error").string("message")
            + state.list("content").stream()
                .map(piece -> piece.string("text"))
                .collect(Collectors.joining());
    updates.add(
        Json.object("sessionUpdate", "tool_call", "title", name, "name", name)
            .with("toolCallId", Records.firstString(part, "callID", "id"))
            .with("status", state.string("status").equals("completed") ? "completed" : "failed")
            .with("rawInput", state.get("input"))
            .with("rawOutput", Json.object("metadata", state.get("metadata")))
            .with("content", List.of(Json.object("type", "content", "content", text(output)))));
  }

  private static Json text(String text) {
    return Json.object("type", "text", "text", text);
  }
}
