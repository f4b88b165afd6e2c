package dev.agentcli.engines.acp;

import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The client's side of the Agent Client Protocol: one session, and one prompt at a time. */
public final class AcpProtocol implements Protocol {
  /** For {@link TurnResult#protocol()}. */
  public static final String NAME = "acp";

  private static final String PROMPT = "session/prompt";
  private static final Duration SETTLE_WITHOUT_ANSWER = Duration.ofMillis(300);
  private static final int MAX_SETTLE_ROUNDS = 20;
  private static final Set<String> WORK =
      Set.of("agent_message_chunk", "agent_thought_chunk", "tool_call");
  private static final Pattern UPDATE_TYPE = Pattern.compile("\"sessionUpdate\": ?\"(\\w+)\"");

  private final AcpTraits traits;
  private final AcpDecoder decoder;
  private final AcpPolicy policy;
  private final JsonRpc rpc = new JsonRpc(true);
  private final AcpSession session;
  private final AcpPermissions permissions;
  private final AcpQuestions questions;
  private final AcpCommands commands = new AcpCommands();
  private final AcpUsage usage;
  private boolean ready;
  private boolean prompted;
  private boolean cancelling;

  /** Whether a prompt with the instructions has completed. Gemini forgets one that failed. */
  private boolean instructed;

  private Set<String> earlierIds = Set.of();

  /** The turn whose prompt waits for the session. */
  private @Nullable Request waiting;

  /** The turn whose prompt has been sent. */
  private @Nullable AcpTurn turn;

  /** The prompt's response, while late updates are awaited. */
  private @Nullable Json response;

  /** The messages that steer a turn whose prompt has not been sent yet, by their ids. */
  private final Map<String, String> earlySteering = new LinkedHashMap<>();

  private boolean heardLate;

  /**
   * Whether the agent has worked between turns. Updates name no prompt, so what it says next could
   * pass for the next turn's answer. Read outside the serial order.
   */
  private volatile boolean unprompted;

  /** The protocol of the process that is planned for this request. */
  public static Protocol of(Request request, AcpDialect dialect) {
    return isQuery(request) ? new AcpQuery(request, dialect) : new AcpProtocol(request, dialect);
  }

  /** Whether the request is about past sessions, and so opens none for a prompt. */
  public static boolean isQuery(Request request) {
    return switch (request.task()) {
      case LIST_SESSIONS, READ_HISTORY, DELETE_SESSION -> true;
      case PROMPT, RUN_COMMAND, COMPACT, LIST_COMMANDS -> false;
    };
  }

  public AcpProtocol(Request request, AcpDialect dialect) {
    traits = dialect.traits();
    decoder = dialect.decoder();
    policy = dialect.policy();
    session = new AcpSession(rpc, dialect);
    permissions = new AcpPermissions(rpc, dialect);
    usage = new AcpUsage(dialect, request);
    rpc.serve("session/request_permission", this::permissionRequested);
    questions = new AcpQuestions(rpc, decoder);
    rpc.serve("elicitation/create", this::formRequested);
  }

  @Override
  public void open(Request request, Out out) {
    session.open(request, out, this::opened);
  }

  private void opened(Out out) {
    ready = true;
    proceed(out);
  }

  @Override
  public void begin(Request request, Out out) {
    waiting = request;
    earlySteering.clear();
    proceed(out);
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    return !unprompted && policy.accepts(next, probes);
  }

  private void proceed(Out out) {
    Request request = waiting;
    if (ready && request != null) {
      waiting = null;
      // The agent may have changed its own mode in the last turn.
      session.choose(
          policy.choices(request),
          false,
          out,
          chosen -> policy.beforePrompt(session, chosen, later -> perform(request, later)));
    }
  }

  private void perform(Request request, Out out) {
    switch (request.task()) {
      case LIST_COMMANDS, RUN_COMMAND ->
          policy
              .templates(request)
              .ifPresentOrElse(
                  search -> out.probe(search, (all, later) -> template(request, all, later)),
                  () ->
                      commands.await(
                          out,
                          (all, later) -> command(request, policy.commands(all, request), later)));
      case COMPACT -> {
        if (policy.prefersCommandToCompaction()) {
          commands.await(out, (all, later) -> compact(request, all, later));
        } else {
          compact(request, List.of(), out);
        }
      }
      default ->
          prompt(
              request,
              AcpPrompts.of(request, instructed ? "" : policy.instructions(), traits),
              out);
    }
  }

  private void compact(Request request, List<SlashCommand> preferred, Out out) {
    if (preferred.stream().anyMatch(command -> command.name().equals("compact"))) {
      out.failed(
          Failure.Kind.INVALID_REQUEST,
          "A command or skill named 'compact' would run in place of the compaction. Rename it");
    } else {
      prompt(request, List.of(AcpPrompts.text("/compact")), out);
    }
  }

  private void template(Request request, List<CommandTemplate> all, Out out) {
    Optional<CommandTemplate> named =
        all.stream()
            .filter(one -> request.command().equals(Optional.of(one.command().name())))
            .findFirst();
    if (named.isEmpty()) {
      command(request, all.stream().map(CommandTemplate::command).toList(), out);
      return;
    }
    named.get().warning().ifPresent(out::warning);
    String text = named.get().expand().apply(request.prompt());
    prompt(
        request,
        AcpPrompts.of(text, request, instructed ? "" : policy.instructions(), traits),
        out);
  }

  private void command(Request request, List<SlashCommand> offered, Out out) {
    String name = request.command().orElse("");
    if (request.task() == Request.Task.LIST_COMMANDS) {
      offered.forEach(out::listCommand);
      out.finish(Verdict.completed(""));
    } else if (offered.stream().anyMatch(command -> command.name().equals(name))) {
      prompt(
          request, AcpPrompts.command(name, request, instructed ? "" : policy.instructions()), out);
    } else {
      out.failed(
          Failure.Kind.INVALID_REQUEST,
          "The agent has no command '%s' at this access level".formatted(name));
    }
  }

  private void prompt(Request request, List<Json> blocks, Out out) {
    if (cancelling) {
      return;
    }
    for (Attachment file : request.attachments()) {
      if (!file.isImage() || !session.takes("image")) {
        out.abort(AcpErrors.lacking("take " + file.mediaType()));
        return;
      }
    }
    out.model(session.value("model"));
    turn = new AcpTurn(request, decoder, earlierIds);
    prompted = true;
    usage.begin();
    decoder.begin();
    send(blocks, out);
    earlySteering.forEach((id, text) -> policy.steer(session, id, text, out));
    earlySteering.clear();
  }

  @Override
  public Set<Capability> switches() {
    return policy.switches();
  }

  @Override
  public boolean isSteerable() {
    return policy.isSteerable();
  }

  @Override
  public void steer(String id, String text, Out out) {
    if (cancelling || response != null) {
      out.steered(id, false);
    } else if (turn == null) {
      earlySteering.put(id, text);
    } else {
      policy.steer(session, id, text, out);
    }
  }

  private void send(List<Json> prompt, Out out) {
    Json params = Json.object("sessionId", session.id(), "prompt", prompt);
    rpc.request(PROMPT, policy.params(PROMPT, params), out, this::responded);
  }

  @Override
  public void record(Json record, Out out) {
    String method = record.string("method");
    Json params = record.get("params");
    if (rpc.dispatchResponse(record, out)) {
      return;
    }
    if (JsonRpc.isRequest(record)) {
      if (!rpc.dispatchRequest(record, out)) {
        out.unknown();
      }
    } else if (method.equals("session/update")) {
      update(params, out);
    } else if (method.equals("$/cancel_request")) {
      permissions.withdrawRequest(params.get("requestId"), out);
      questions.withdrawRequest(params.get("requestId"), out);
    } else if (record.get("error").isObject() && !record.get("id").exists()) {
      // The agent could not read a request of ours, and so will never answer it.
      out.abort(Failure.of(Failure.Kind.PROTOCOL, AcpErrors.message(record.get("error"))));
    } else if (!decoder.notification(method, params, out)) {
      out.unknown();
    } else if (turn != null && decoder.endsMessage(params)) {
      turn.endMessage(out);
    }
  }

  private void permissionRequested(Json request, Out out) {
    if (turn == null || response != null || cancelling) {
      permissions.cancel(request, out);
    } else {
      permissions.request(request, turn, out);
    }
  }

  private void formRequested(Json request, Out out) {
    if (turn == null || response != null || cancelling) {
      questions.cancel(request, out);
    } else {
      questions.ask(request, out);
    }
  }

  private void update(Json params, Out out) {
    Json update = params.get("update");
    String type = update.string("sessionUpdate");
    String owner = params.string("sessionId");
    if (!owner.isEmpty()
        && !session.id().isEmpty()
        && !owner.equals(session.id())
        && decoder.child(update).isEmpty()) {
      out.unknown();
    } else if (turn != null && isTakenByDecoder(turn, update, out)) {
      heardLate = true;
    } else if (type.equals("config_option_update") || type.equals("current_mode_update")) {
      session.read(update);
    } else if (type.equals("available_commands_update")) {
      commands.update(update, out);
    } else if (type.equals("usage_update")) {
      if (decoder.child(update).isEmpty()) {
        usage.update(update, turn != null, out);
      }
    } else if (turn != null) {
      duringTurn(turn, update, out);
    } else if (session.isInCommand() && type.equals("agent_message_chunk")) {
      session.heard(update.get("content").string("text"));
    } else if (prompted && WORK.contains(type)) {
      // Before the first prompt it would be history.
      unprompted = true;
      if (waiting == null && type.equals("agent_message_chunk")) {
        // The loop tells the next turn of it.
        out.message(update.get("content").string("text"));
      }
    }
  }

  private boolean isTakenByDecoder(AcpTurn running, Json update, Out out) {
    Optional<AcpDecoder.Retry> retry = decoder.retry(update);
    retry.ifPresent(attempt -> running.retry(update, attempt, out));
    return decoder.intercept(update, out);
  }

  private void duringTurn(AcpTurn running, Json update, Out out) {
    if (running.update(update, out)) {
      heardLate = true;
      if (update.string("status").equals("completed") || update.string("status").equals("failed")) {
        permissions.withdrawTool(update.string("toolCallId"), out);
      } else {
        permissions.retryPremature(running, out);
      }
    } else if (!update.string("sessionUpdate").equals("session_info_update")) {
      out.unknown();
    }
  }

  @Override
  public void answer(String id, boolean allowed, String reason, Out out) {
    permissions.answer(id, allowed, reason, out);
  }

  @Override
  public void afterCommand(Out out, Consumer<Out> then) {
    policy.afterCommand(out, then);
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    policy.called(name, body, reply, out);
  }

  private void responded(Json reply, Out out) {
    AcpTurn running = turn;
    if (running == null) {
      return;
    }
    permissions.withdrawAll(out);
    questions.withdrawAll(out);
    Json result = reply.get("result");
    String stopReason = result.string("stopReason");
    if (traits.stopsAtDenial() && !cancelling && running.endedAtDenial(stopReason)) {
      usage.stopped(result, running.usedTools());
      send(AcpPrompts.after(running.takeDenials()), out);
      return;
    }
    response = reply;
    Duration wait = traits.settleTime();
    if (!running.looksWhole() && wait.compareTo(SETTLE_WITHOUT_ANSWER) < 0) {
      wait = SETTLE_WITHOUT_ANSWER;
    }
    if (wait.isZero() || !stopReason.equals("end_turn")) {
      conclude(out);
    } else {
      settle(running, wait, MAX_SETTLE_ROUNDS, out);
    }
  }

  /** Waits until late updates have stopped coming. */
  private void settle(AcpTurn ending, Duration wait, int rounds, Out out) {
    heardLate = false;
    out.after(
        wait,
        later -> {
          if (heardLate && rounds > 1) {
            settle(ending, SETTLE_WITHOUT_ANSWER, rounds - 1, later);
            return;
          } else if (heardLate) {
            ending.loseText();
            unprompted = true;
          }
          conclude(later);
        });
  }

  /** Ends the turn once the decoder has looked up what it needs. */
  private void conclude(Out out) {
    AcpTurn ending = turn;
    Json reply = response;
    if (ending == null || reply == null) {
      return;
    }
    Consumer<Out> finish =
        later -> {
          if (turn == ending) {
            judge(later).ifPresent(later::finish);
          }
        };
    if (cancelling || reply.get("error").exists()) {
      finish.accept(out);
    } else {
      ending.afterTools(
          out, later -> decoder.beforeVerdict(session, reply.get("result"), later, finish));
    }
  }

  /** Ends the turn, if its prompt has been answered. */
  private Optional<Verdict> judge(Out out) {
    AcpTurn ended = turn;
    Json reply = response;
    if (ended == null || reply == null) {
      return Optional.empty();
    }
    turn = null;
    response = null;
    earlierIds = ended.close(out);
    Json error = reply.get("error");
    Json result = reply.get("result");
    usage.tokens(result, ended.usedTools());
    Usage used = usage.turn();
    out.usage(used);
    Verdict verdict =
        error.exists()
            ? new Verdict.Failed(decoder.failure(PROMPT, error, AcpErrors.classify(PROMPT, error)))
            : decoder.verdict(result, ended.verdict(result.string("stopReason"), out), out);
    instructed = (instructed || verdict instanceof Verdict.Completed) && !ended.hasCompacted();
    return Optional.of(verdict);
  }

  @Override
  public boolean interrupt(Out out) {
    cancelling = true;
    if (turn == null) {
      return false;
    } else if (response != null) {
      judge(out).ifPresent(out::finish);
    } else {
      rpc.notify("session/cancel", Json.object("sessionId", session.id()), out);
      permissions.withdrawAll(out);
      questions.withdrawAll(out);
    }
    return true;
  }

  @Override
  public void stderr(String line, Out out) {
    decoder.stderr(line, out);
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    Matcher type = UPDATE_TYPE.matcher(loss.start());
    rpc.lost(loss, Set.of(), out);
    if (turn != null && (!type.find() || type.group(1).equals("agent_message_chunk"))) {
      turn.loseText();
    }
    return false;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    Optional<Verdict> answered = judge(out);
    if (turn != null) {
      turn.close(out);
    }
    return answered.orElseGet(() -> decoder.exited(exit, exit.withoutEvidence()));
  }
}
