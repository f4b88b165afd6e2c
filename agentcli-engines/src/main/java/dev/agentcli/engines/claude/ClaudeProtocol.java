package dev.agentcli.engines.claude;

import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One Claude Code process: its handshake, its prompts, and which turn a record is for. */
final class ClaudeProtocol implements Protocol {
  private static final Pattern LOST_TYPE = Pattern.compile("\\{\\s*\"type\"\\s*:\\s*\"(\\w+)\"");

  private final ClaudePrompt launched;
  private final Set<Capability> features;
  private final ClaudeControl control = new ClaudeControl();
  private final ClaudeQueue queue = new ClaudeQueue();
  private final ClaudeSteering steering = new ClaudeSteering(control);
  private final ClaudeGauges gauges = new ClaudeGauges();
  private final ClaudeTools tools;
  private final ClaudeHooks hooks;
  private final ClaudeApprovals approvals;
  private final ClaudeUsage usage;
  private final ClaudeSetup setup;
  private ClaudeTurn turn;
  private boolean staysWarm;
  private boolean interrupted;

  /** Whether any record has come but those of the control protocol. */
  private boolean spoke;

  /**
   * Speaks to a process that was planned for this prompt.
   *
   * @param features whether it can be steered, and can switch its model and effort
   * @param checksModel whether the settings may forbid the model
   */
  ClaudeProtocol(
      ClaudePrompt launched,
      @Nullable ClaudeGuard guard,
      Set<Capability> features,
      boolean checksModel) {
    this.launched = launched;
    this.features = Set.copyOf(features);
    Request request = launched.request();
    tools = new ClaudeTools(request.directory());
    hooks = new ClaudeHooks(request, control, tools, steering, guard);
    approvals = new ClaudeApprovals(control, tools, hooks);
    usage = new ClaudeUsage(request.session());
    setup = new ClaudeSetup(launched, control, checksModel);
    turn = new ClaudeTurn(request, tools, usage, gauges);
    staysWarm = canStayWarm(request);
  }

  /** Claude's cap on cost counts for a process, and ours for a turn. */
  private static boolean canStayWarm(Request request) {
    return request.isConversation() && request.maxCost().isEmpty();
  }

  @Override
  public void open(Request request, Out out) {
    setup.initialize(hooks.declaration(isSteerable()), out);
  }

  @Override
  public Set<Capability> switches() {
    return features.stream()
        .filter(each -> each != Capability.STEERING)
        .collect(Collectors.toSet());
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    ClaudePrompt prompt = new ClaudePrompt(next, launched.installation());
    prompt.check();
    Plan plan = new Plan(next, launched.installation(), probes);
    next.effort()
        .ifPresent(
            effort ->
                ClaudeModels.checkEffort(
                    effort, next.model().or(() -> new ClaudeSettings(plan).model()), plan));
    return canStayWarm(next) && prompt.schema().equals(launched.schema());
  }

  @Override
  public void begin(Request request, Out out) {
    if (turn.failedToStart()) {
      return;
    }
    turn = new ClaudeTurn(request, tools, usage, gauges);
    interrupted = false;
    setup.prepare(
        request,
        out,
        ready ->
            ready.send(
                new ClaudePrompt(request, launched.installation()).line(queue.nextPrompt())));
  }

  @Override
  public boolean isSteerable() {
    return features.contains(Capability.STEERING);
  }

  @Override
  public void steer(String id, String text, Out out) {
    steering.steer(id, text, out);
  }

  @Override
  public void record(Json record, Out out) {
    if (control.take(record, out)) {
      return;
    }
    spoke = true;
    if (record.string("subtype").equals("commands_changed")) {
      setup.commandsAre(record.list("commands"));
    }
    boolean isResult = record.string("type").equals("result");
    if (record.string("type").equals("command_lifecycle")) {
      steering.lifecycle(record, out);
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
    steering.close(out);
    hooks.turnEnds(out);
    if (!turn.usedBackground()) {
      queue.answered();
    }
    steering.whenSettled(out, this::finish);
  }

  private void finish(Out out) {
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
    steering.close(out);
    if (setup.cancel()) {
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
    Matcher type = LOST_TYPE.matcher(loss.start());
    String kind = type.lookingAt() ? type.group(1) : "result";
    if (kind.equals("control_response")) {
      setup.responseLost(loss, out);
    } else if (turn.lost(kind)) {
      letExit(out);
    }
    // A later result settles the doubt, and not a later message as the loop would have it.
    return false;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    hooks.turnEnds(out);
    // An answer to the handshake is no sign that a turn began.
    return turn.exited(
        spoke ? exit : new Exit(exit.status(), exit.stopped(), 0, false, exit.stderr()), out);
  }
}
