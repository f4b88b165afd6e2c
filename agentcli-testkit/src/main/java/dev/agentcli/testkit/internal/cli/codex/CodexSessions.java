package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.RpcServer;
import dev.agentcli.testkit.internal.cli.Sessions;
import java.util.List;

/** The requests of {@code app-server} about saved threads. A turn has its first message's id. */
record CodexSessions(Sessions sessions) {
  private static final int INVALID = -32600;

  Json serve(String method, Json params) {
    if (method.equals("thread/list")) {
      return Json.object(
          "data",
          sessions.in(PathText.parse(params.string("cwd"))).stream()
              .map(
                  each ->
                      json(
                          "{'id':$,'preview':$,'updatedAt':$}",
                          each.id(),
                          each.title(),
                          each.updated().getEpochSecond()))
              .toList());
    }
    String id = params.string("threadId");
    if (!sessions.has(id)) {
      throw new RpcServer.Refusal(INVALID, "no rollout found for thread id " + id);
    } else if (method.equals("thread/delete")) {
      sessions.remove(id);
      return Json.object();
    }
    return method.equals("thread/read")
        ? json("{'thread':{'id':$}}", id)
        : Json.object("data", sessions.history(id).stream().map(CodexSessions::turn).toList());
  }

  private static Json turn(Sessions.Entry entry) {
    Json item =
        switch (entry.kind()) {
          case USER ->
              json("{'type':'userMessage','content':[{'type':'text','text':$}]}", entry.text());
          case MODEL -> json("{'type':'agentMessage','text':$}", entry.text());
          case COMPACTION -> json("{'type':'contextCompaction'}");
        };
    return json("{'id':$,'items':[$]}", entry.id(), item.with("id", entry.id()));
  }

  /** How many entries of the history a fork with these parameters keeps. */
  long forkLength(Json params) {
    if (!params.get("beforeTurnId").exists()) {
      return Long.MAX_VALUE;
    }
    List<String> ids =
        sessions.history(params.string("threadId")).stream().map(Sessions.Entry::id).toList();
    int at = ids.indexOf(params.string("beforeTurnId"));
    if (at < 0) {
      throw new RpcServer.Refusal(INVALID, "turn not found: " + params.string("beforeTurnId"));
    }
    return at;
  }
}
