package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One Claude Code process: its handshake, its prompts, and which turn a record is for. */
final class ClaudeProtocol implements Protocol {
  private static final Duration MCP_POLL = Duration.ofMillis(100);

  private final ClaudePrompt launched;
  private final ClaudeControl control = new ClaudeControl();
  private final ClaudeQueue queue = new ClaudeQueue();
  private final ClaudeTools tools;
  private final ClaudeHooks hooks;
  private final ClaudeApprovals approvals;
  private final ClaudeUsage usage;

  /** Whether Claude Code will call the host, and so needs its stdin for the whole turn. */
  private final boolean calledBack;

  private ClaudeTurn turn;
  private boolean staysWarm;
  private boolean interrupted;

  /** Whether any record has come but those of the control protocol. */
  private boolean spoke;

  /** The request whose prompt is not sent yet. */
  private @Nullable Request waiting;

  ClaudeProtocol(ClaudePrompt launched, boolean asks, @Nullable ClaudeGuard guard) {
    this.launched = launched;
    Request request = launched.request();
    tools = new ClaudeTools(request.directory());
    hooks = new ClaudeHooks(request, control, tools, guard);
    approvals = new ClaudeApprovals(control, tools, hooks);
    usage = new ClaudeUsage(request.session());
    calledBack = asks || hooks.areNeeded() || ClaudeHostTools.areNeeded(request);
    turn = new ClaudeTurn(request, tools, usage);
    staysWarm = canStayWarm(request);
  }

  /** Claude's cap on cost counts for a process, and ours for a turn. */
  private static boolean canStayWarm(Request request) {
    return request.isConversation() && request.maxCost().isEmpty();
  }

  @Override
  public void open(Request request, Out out) {
    Json handshake = Json.object();
    if (hooks.areNeeded()) {
      handshake = handshake.with("hooks", hooks.declaration());
    }
    if (ClaudeHostTools.areNeeded(request)) {
      handshake = ClaudeHostTools.declare(handshake, request, control);
    }
    if (launched.schema().isPresent()) {
      handshake = handshake.with("jsonSchema", launched.schema().get());
    }
    if (!handshake.fields().isEmpty()) {
      // Claude Code reads its input in order, so a prompt need not wait for the answer.
      control.send(handshake.with("subtype", "initialize"), out, ClaudeProtocol::initialized);
    }
  }

  private static void initialized(Json response, Out out) {
    if (!ClaudeControl.isSuccess(response)) {
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "Claude Code refused the handshake: " + response.string("error")));
    }
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    ClaudePrompt prompt = new ClaudePrompt(next, launched.installation());
    prompt.check();
    return canStayWarm(next) && prompt.schema().equals(launched.schema());
  }

  @Override
  public void begin(Request request, Out out) {
    if (turn.failedToStart()) {
      return;
    }
    turn = new ClaudeTurn(request, tools, usage);
    interrupted = false;
    waiting = request;
    awaitServers(request, out);
  }

  /** Claude would go ahead without a server that failed, or that is slow to start. */
  private void awaitServers(Request request, Out out) {
    if (waiting == null) {
      return;
    } else if (request.externalMcpServers().isEmpty()) {
      sendPrompt(request, out);
      return;
    }
    control.send(
        Json.object("subtype", "mcp_status"),
        out,
        (response, later) -> {
          if (!request.equals(waiting)) {
            return;
          } else if (ClaudeMcp.areConnected(request, response, later)) {
            sendPrompt(request, later);
          } else {
            later.after(MCP_POLL, again -> awaitServers(request, again));
          }
        });
  }

  private void sendPrompt(Request request, Out out) {
    waiting = null;
    out.send(new ClaudePrompt(request, launched.installation()).line(queue.nextPrompt()));
    if (!staysWarm && !calledBack) {
      out.closeStdin();
    }
  }

  @Override
  public void record(Json record, Out out) {
    if (control.take(record, out)) {
      return;
    }
    spoke = true;
    boolean isResult = record.string("type").equals("result");
    if (record.string("type").equals("command_lifecycle")) {
      lifecycle(record, out);
    } else if (queue.isOthers(record)) {
      if (isResult) {
        usage.othersResult(record, out);
      }
      out.unknown();
    } else {
      hooks.observe(record, out);
      turn.record(record, out);
      if (isResult && turn.isOver()) {
        ended(out);
      }
    }
  }

  private void lifecycle(Json record, Out out) {
    if (queue.isDropped(record)) {
      out.finish(
          interrupted
              ? new Verdict.Cancelled()
              : Verdict.failed(Failure.Kind.INCOMPLETE, "Claude Code dropped the prompt unread"));
    } else if (queue.isOthers(record)) {
      out.unknown();
    }
  }

  private void ended(Out out) {
    if (!turn.usedBackground()) {
      queue.answered();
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

  @Override
  public void answer(String id, boolean allowed, String reason, Out out) {
    approvals.answer(id, allowed, reason, out);
  }

  @Override
  public void afterCommand(Out out, Consumer<Out> then) {
    hooks.afterCommand(out, then);
  }

  @Override
  public boolean interrupt(Out out) {
    if (waiting != null) {
      waiting = null;
      return false;
    }
    interrupted = true;
    // A prompt that is still queued would otherwise run afterwards.
    control.send(
        Json.object("subtype", "interrupt", "cancel_queued", true), out, (response, later) -> {});
    return true;
  }

  @Override
  public boolean mayWorkInSilence() {
    return turn.isCompacting();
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
    // An answer to the handshake is no sign that a turn began.
    return turn.exited(
        spoke ? exit : new Exit(exit.status(), exit.stopped(), 0, false, exit.stderr()), out);
  }
}
