package dev.agentcli.engines.claude;

import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One Claude Code process: its prompts, its control requests, and which turn a record is for. */
final class ClaudeProtocol implements Protocol {
  private static final String MCP_STATUS = "mcp_status";
  private static final Duration MCP_POLL = Duration.ofMillis(100);

  private final Request launched;
  private final Consumer<String> checkPrompt;
  private final ClaudeTools tools = new ClaudeTools();
  private final ClaudeUsage usage;
  private ClaudeTurn turn;
  private boolean staysWarm;

  /** The request whose prompt waits for the MCP servers. */
  private @Nullable Request waiting;

  ClaudeProtocol(Request request, Consumer<String> checkPrompt) {
    launched = request;
    this.checkPrompt = checkPrompt;
    usage = new ClaudeUsage(request.session());
    turn = new ClaudeTurn(tools, usage);
    staysWarm = canStayWarm(request);
  }

  /** Claude's cap on cost counts for a process, and ours for a turn. */
  private static boolean canStayWarm(Request request) {
    return request.isConversation() && request.maxCost().isEmpty();
  }

  /** A request with no parameters, whose id is its subtype. */
  static String controlRequest(String subtype) {
    return Json.object(
            "type",
            "control_request",
            "request_id",
            subtype,
            "request",
            Json.object("subtype", subtype))
        + "\n";
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    checkPrompt.accept(next.prompt());
    return canStayWarm(next) && next.schema().equals(launched.schema());
  }

  @Override
  public void begin(Request request, Out out) {
    if (turn.failedToStart()) {
      return;
    }
    turn = new ClaudeTurn(tools, usage);
    if (request.mcpServers().isEmpty()) {
      sendPrompt(request, out);
    } else {
      // Claude would go ahead without a server that failed, or that is slow to start.
      waiting = request;
      out.send(controlRequest(MCP_STATUS));
    }
  }

  private void sendPrompt(Request request, Out out) {
    waiting = null;
    Json message = Json.object("role", "user", "content", content(request));
    // client_composed keeps "/command" and "@file" as text.
    out.send(
        Json.object(
                "type",
                "user",
                "message",
                message,
                "parent_tool_use_id",
                null,
                "client_composed",
                true)
            + "\n");
    if (!staysWarm && !Asking.isNeeded(request)) {
      out.closeStdin();
    }
  }

  private static Json content(Request request) {
    if (request.attachments().isEmpty()) {
      return Json.of(request.prompt());
    }
    List<Json> blocks = new ArrayList<>();
    for (Attachment file : request.attachments()) {
      Json source =
          Json.object("type", "base64", "media_type", file.mediaType(), "data", file.base64());
      blocks.add(Json.object("type", file.isImage() ? "image" : "document", "source", source));
    }
    blocks.add(Json.object("type", "text", "text", request.prompt()));
    return Json.of(blocks);
  }

  @Override
  public void record(Json record, Out out) {
    switch (record.string("type")) {
      case "control_request" -> request(record.string("request_id"), record.get("request"), out);
      case "control_cancel_request" -> out.withdraw(record.string("request_id"));
      case "control_response" -> response(record.get("response"), out);
      case "result" -> {
        turn.record(record, out);
        ended(out);
      }
      default -> turn.record(record, out);
    }
  }

  private void ended(Out out) {
    if (!turn.isOver()) {
      return;
    }
    // A background task can start a turn of its own, which must not run into the next one.
    if (staysWarm && !turn.usedBackground() && !turn.failedToStart()) {
      out.finish(turn.verdict(out));
    } else {
      letExit(out);
      out.expectExit(true);
    }
  }

  private void letExit(Out out) {
    staysWarm = false;
    out.closeStdin();
  }

  private static void request(String id, Json request, Out out) {
    if (request.string("subtype").equals("can_use_tool")) {
      ClaudeTools.ask(id, request, out);
    } else {
      out.unknown();
      respond(
          Json.object("subtype", "error", "request_id", id, "error", "Not supported by this host"),
          out);
    }
  }

  @Override
  public void answer(String id, boolean allowed, String reason, Out out) {
    Json decision =
        allowed
            ? Json.object("behavior", "allow")
            : Json.object("behavior", "deny", "message", reason);
    respond(Json.object("subtype", "success", "request_id", id, "response", decision), out);
  }

  private static void respond(Json response, Out out) {
    out.send(Json.object("type", "control_response", "response", response) + "\n");
  }

  private void response(Json response, Out out) {
    Request request = waiting;
    if (request == null || !response.string("request_id").equals(MCP_STATUS)) {
      return;
    }
    if (ClaudeMcp.areConnected(request.mcpServers(), response, out)) {
      sendPrompt(request, out);
    } else {
      out.wakeAfter(MCP_POLL);
    }
  }

  @Override
  public void wake(Out out) {
    if (waiting != null) {
      out.send(controlRequest(MCP_STATUS));
    } else {
      turn.wake(out);
    }
  }

  @Override
  public boolean interrupt(Out out) {
    if (waiting != null) {
      waiting = null;
      return false;
    }
    out.send(controlRequest("interrupt"));
    return true;
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    if (turn.lost(loss)) {
      letExit(out);
    }
    // A later result settles the doubt, and not a later message as the loop would have it.
    return false;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    return turn.exited(exit, out);
  }
}
