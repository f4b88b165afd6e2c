package dev.agentcli.testkit.internal.record;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.internal.record.Transcript.Entry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Claude Code calls the host's tools in its output, so to replay that would run them again. */
final class PipedToolCalls {
  private PipedToolCalls() {}

  /** With the recorded result on each call of the shell, and no call of any other tool. */
  static Transcript disarm(Transcript turn) {
    Map<Json, Json> results = new HashMap<>();
    for (Entry entry : turn.entries()) {
      Json answer =
          entry.channel() == Transcript.Channel.IN ? entry.json().get("response") : Json.MISSING;
      results.put(
          answer.get("request_id"), answer.get("response").get("mcp_response").get("result"));
    }
    Set<Json> dropped = new HashSet<>();
    List<Entry> entries = new ArrayList<>();
    for (Entry entry : turn.entries()) {
      Json record = entry.json();
      Json request = record.get("request");
      Json message = request.get("message");
      Json params = message.get("params");
      if (!message.string("method").equals("tools/call")) {
        if (!dropped.contains(record.get("response").get("request_id"))) {
          entries.add(entry);
        }
      } else if (params.string("name").equals(HostServer.SHELL)) {
        Json played = played(results.getOrDefault(record.get("request_id"), Json.MISSING));
        Json call =
            message.with("params", params.with("_meta", Json.object(HostServer.PLAYED, played)));
        entries.add(entry.withText(record.with("request", request.with("message", call)) + "\n"));
      } else if (record.get("request_id").exists()) {
        dropped.add(record.get("request_id"));
      }
    }
    return turn.withEntries(entries);
  }

  private static Json played(Json result) {
    String text =
        result.list("content").stream().map(block -> block.string("text")).findFirst().orElse("");
    return Json.object(
        "output", text.replaceFirst("(^|\\n\\[)It ended with .*$", ""),
        "exitCode", result.get("_meta").integer("exitCode").orElse(1),
        "asks", result.get("_meta").isTrue("asked"));
  }
}
