package dev.agentcli.engines.codex;

import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Codex's {@code app-server}: one thread, and its turns one after another. */
final class AppServerProtocol implements Protocol {
  private static final Pattern HARMLESS_LOSS =
      Pattern.compile(
          "\\{\"method\":\"(?!item/completed\")|\\{\"method\":\"item/completed\",\"params\":\\{\"item\":\\{\"type\":\"(?!agentMessage\")\\w+\"");

  private final AppServerHandshake handshake;
  private final JsonRpc rpc;
  private final List<Path> roots;
  private final Optional<CodexShell> shell;
  private final AppServerApprovals approvals;
  private final Usage before;
  private final AppServerNotices notices = new AppServerNotices();
  private final ThreadTotals totals = new ThreadTotals();

  /** Instructions that go ahead of the process's first prompt. Read outside the serial order. */
  private volatile String preamble = "";

  private List<Json> skillsOff = List.of();
  private Json lastReport = Json.MISSING;
  private String threadId = "";
  private String endedTurnId = "";
  private @Nullable AppServerTurn turn;

  /** The verdict on the last turn, while the thread is being left. */
  private @Nullable Verdict pending;

  AppServerProtocol(
      AppServerHandshake handshake, List<Path> roots, Optional<CodexShell> shell, Usage before) {
    this.handshake = handshake;
    this.roots = roots;
    this.shell = shell;
    this.before = before;
    rpc = handshake.rpc();
    approvals = new AppServerApprovals(rpc, () -> Optional.ofNullable(turn));
  }

  @Override
  public void open(Request request, Out out) {
    handshake.start(out, this::opened);
  }

  private void opened(Json reply, AppServerThread.Planned planned, Out out) {
    preamble = planned.preamble();
    skillsOff = planned.skillsOff();
    String id = reply.get("thread").string("id");
    out.model(reply.string("model"));
    if (handshake.isAskedFor(id)) {
      threadId = id;
      totals.startAt(id, before);
      startTask(out);
    } else {
      // The loop fails a resume that is given another id.
      out.session(id);
    }
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    CodexInput.of(next, preamble).checked();
    // A link on the way to a directory may lead elsewhere by now.
    return Locations.roots(next).equals(roots)
        && shell.map(commands -> commands.fits(next, probes)).orElse(true);
  }

  @Override
  public void begin(Request request, Out out) {
    AppServerTurn starting = new AppServerTurn(request, rpc);
    turn = starting;
    if (!threadId.isEmpty()) {
      new ServerCheck(rpc, threadId, (dead, next) -> checked(starting, dead, next))
          .start(request, out);
    }
  }

  private void checked(AppServerTurn starting, Optional<String> deadServer, Out out) {
    if (starting == turn && deadServer.isEmpty()) {
      startTask(out);
    } else if (starting == turn) {
      // A new process resumes the session, and starts the server again.
      turn = null;
      out.finish(
          new Verdict.FalseStart(
              Failure.of(
                  Failure.Kind.CLI_ERROR, "The MCP server " + deadServer.get() + " has ended")));
    }
  }

  private void startTask(Out out) {
    AppServerTurn starting = turn;
    if (starting == null || threadId.isEmpty()) {
      return;
    }
    Request request = starting.request();
    switch (request.task()) {
      // It is a turn too, whose id comes only in the notification.
      case COMPACT ->
          AppServerHandshake.call(
              rpc,
              "thread/compact/start",
              Json.object("threadId", threadId),
              out,
              (unused, next) -> {});
      case LIST_COMMANDS, RUN_COMMAND ->
          AppServerHandshake.call(
              rpc,
              "skills/list",
              Json.object("cwds", List.of(request.directory())),
              out,
              (listed, next) -> useSkills(starting, new CodexSkills(listed, skillsOff), next));
      default -> sendPrompt(starting, Optional.empty(), out);
    }
  }

  private void useSkills(AppServerTurn starting, CodexSkills skills, Out out) {
    Optional<String> name = starting.request().command();
    Optional<Json> skill = name.flatMap(skills::input);
    if (starting != turn) {
      return;
    } else if (skill.isPresent()) {
      sendPrompt(starting, skill, out);
      return;
    }
    turn = null;
    if (name.isPresent()) {
      out.failed(Failure.Kind.INVALID_REQUEST, "Codex has no skill named " + name.get());
    } else {
      skills.list(out);
      out.finish(Verdict.completed(""));
    }
  }

  private void sendPrompt(AppServerTurn starting, Optional<Json> skill, Out out) {
    starting.request().model().ifPresent(out::model);
    rpc.request(
        "turn/start",
        starting.parameters(threadId, preamble, skill),
        out,
        (response, next) -> started(starting, response, next));
  }

  private void started(AppServerTurn starting, Json response, Out out) {
    String id = response.get("result").get("turn").string("id");
    if (starting == turn && !id.isEmpty()) {
      identify(starting, id, out);
    } else if (starting == turn) {
      turn = null;
      out.finish(new Verdict.Failed(CodexFailures.ofRejected("turn/start", response.get("error"))));
    }
  }

  /** A thread with no turn is not saved, so until now there was no session to resume. */
  private void identify(AppServerTurn started, String id, Out out) {
    preamble = "";
    started.identify(threadId, id, out);
    out.session(threadId);
  }

  @Override
  public void record(Json record, Out out) {
    if (JsonRpc.isRequest(record)) {
      if (!rpc.dispatchRequest(record, out)) {
        out.warning(
            "Refused Codex's request "
                + record.string("method")
                + ", which has no portable answer");
      }
    } else if (!rpc.dispatchResponse(record, out)) {
      notified(record.string("method"), record.get("params"), out);
    }
  }

  private void notified(String method, Json params, Out out) {
    switch (method) {
      case "serverRequest/resolved" -> approvals.resolved(params.get("requestId"), out);
      case "turn/started" -> turnStarted(params.string("threadId"), params.get("turn"), out);
      case "turn/completed" -> turnCompleted(params.get("turn"), out);
      case "thread/tokenUsage/updated" -> used(params, out);
      default -> {
        if (turn == null || !turn.owns(params) || !turn.notified(method, params, out)) {
          notices.notified(method, params, out);
        }
      }
    }
  }

  private void turnStarted(String thread, Json started, Out out) {
    String id = started.string("id");
    boolean ofEndedTurn =
        !endedTurnId.isEmpty()
            && (id.equals(endedTurnId) || started.string("rootTurnId").equals(endedTurnId));
    if (turn == null || ofEndedTurn) {
      stop(thread, id, out);
    } else if (!thread.equals(threadId) && !turn.id().isEmpty()) {
      turn.subagentStarted(thread, id);
    } else if (thread.equals(threadId) && turn.id().isEmpty()) {
      // The notification can overtake the response.
      identify(turn, id, out);
    }
  }

  private void turnCompleted(Json ended, Out out) {
    AppServerTurn current = turn;
    String id = ended.string("id");
    if (current == null || id.isEmpty()) {
      return;
    } else if (!id.equals(current.id())) {
      current.subagentEnded(id);
      return;
    }
    turn = null;
    endedTurnId = id;
    notices.turnEnded();
    // They would go on working with nobody to see, cap or approve it.
    current.runningSubagents().forEach((subturn, thread) -> stop(thread, subturn, out));
    if (current.isLastConfinedTurn() && !ended.string("status").equals("interrupted")) {
      pending = current.verdict(ended, out);
      leaveResumable(out);
    } else {
      out.finish(current.verdict(ended, out));
    }
  }

  /**
   * A saved thread names its profile, and no other client could open one that names ours. Codex
   * drops the request if its stdin ends first.
   */
  private void leaveResumable(Out out) {
    rpc.request(
        "thread/settings/update",
        Json.object("threadId", threadId, "permissions", ":read-only"),
        out,
        (unused, next) -> finishPending(next));
    out.after(Duration.ofSeconds(2), this::finishPending);
  }

  private void finishPending(Out out) {
    if (pending != null) {
      out.finish(pending);
      pending = null;
    }
  }

  private void used(Json params, Out out) {
    String thread = params.string("threadId");
    Json usage = params.get("tokenUsage");
    Usage grown = totals.advance(thread, usage);
    if (turn != null && turn.owns(params)) {
      turn.used(params, grown, out);
      if (thread.equals(threadId)) {
        out.sessionUsage(CodexUsage.ofAppServer(usage.get("total")));
        // Codex repeats its last report after a response that it could not count.
        CodexUsage.context(usage)
            .filter(unused -> !usage.equals(lastReport))
            .ifPresent(out::context);
        lastReport = usage;
      }
    }
  }

  private void stop(String thread, String turnId, Out out) {
    // An error only says that the turn has ended by itself.
    rpc.request(
        "turn/interrupt",
        Json.object("threadId", thread, "turnId", turnId),
        out,
        (unusedResponse, unusedOut) -> {});
  }

  @Override
  public Set<Capability> switches() {
    return Set.of(Capability.MODEL, Capability.EFFORT);
  }

  @Override
  public boolean isSteerable() {
    return true;
  }

  @Override
  public void steer(String id, String text, Out out) {
    if (turn == null) {
      out.steered(id, false);
    } else {
      turn.steering().steer(id, text, out);
    }
  }

  @Override
  public void answer(String id, boolean allowed, String reason, Out out) {
    approvals.answer(id, allowed, out);
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    if (turn == null
        || !name.equals(CodexHook.CALLBACK)
        || body.string("turn_id").equals(endedTurnId)) {
      reply.accept(CodexHook.answer(ToolDecision.deny("The turn has ended")));
      return;
    }
    ToolCall call = CodexHook.call(body);
    turn.viewOf(body.string("turn_id"), out)
        .beforeTool(
            call.id(), call, (decision, unused) -> reply.accept(CodexHook.answer(decision)));
  }

  @Override
  public boolean interrupt(Out out) {
    if (turn == null || turn.id().isEmpty()) {
      // A prompt that still waits for the handshake is never sent.
      turn = null;
      return false;
    }
    stop(threadId, turn.id(), out);
    return true;
  }

  @Override
  public void stderr(String line, Out out) {
    CodexFailures.denial(line).ifPresent(out::denied);
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    rpc.lost(loss, Set.of("turn/completed"), out);
    return !HARMLESS_LOSS.matcher(loss.start()).lookingAt();
  }

  @Override
  public boolean mayWorkInSilence() {
    return turn != null && turn.isCompacting();
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    if (pending != null) {
      return pending;
    }
    return Optional.ofNullable(turn)
        .flatMap(AppServerTurn::lastError)
        .<Verdict>map(Verdict.Failed::new)
        .or(() -> CodexFailures.atStart(exit))
        .orElseGet(exit::withoutEvidence);
  }
}
