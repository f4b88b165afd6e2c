package dev.agentcli.internal.host;

import dev.agentcli.Approval;
import dev.agentcli.Failure;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Out;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Decides a process's requests for approval: by named command, by grant, or by the handler. */
public final class Approvals {
  private enum Choice {
    ALLOW,
    ALLOW_FOR_SESSION,
    DENY,
    ABORT
  }

  private record Answer(Choice choice, String reason) {}

  private final HostCalls calls;
  private final Grants grants;
  private final Supplier<Object> session;

  /**
   * Approvals on one process.
   *
   * @param session gives what grants are kept under
   */
  public Approvals(HostCalls calls, Grants grants, Supplier<Object> session) {
    this.calls = calls;
    this.grants = grants;
    this.session = session;
  }

  /** Calls back with the one decision. */
  public void ask(
      TurnRequest request,
      String id,
      ToolCall call,
      String diff,
      String reason,
      BiConsumer<ToolDecision, Out> report) {
    calls.<Answer>open(
        id,
        pending -> decide(request, new Asked(pending, call, present(diff), present(reason))),
        why -> new Answer(Choice.DENY, why),
        (answer, out) -> reply(call, answer, report, out));
  }

  private static Optional<String> present(String text) {
    return Optional.of(text).filter(given -> !given.isEmpty());
  }

  private void decide(TurnRequest request, Approval asked) {
    Consumer<? super Approval> handler = request.settings().approvals;
    if (isNamedCommand(request, asked.call()) || grants.covers(session.get(), asked.call())) {
      asked.allow();
    } else if (handler == null) {
      asked.deny("This is not allowed here. The allowed commands are " + request.allowedCommands());
    } else {
      handler.accept(asked);
    }
  }

  public static boolean isNamedCommand(TurnRequest request, ToolCall call) {
    boolean windows = request.settings().machine().system() == Machine.OperatingSystem.WINDOWS;
    return call.kind() == ToolCall.Kind.SHELL
        && call.command()
            .filter(line -> NamedCommands.allows(request.allowedCommands(), line, windows))
            .isPresent()
        && call.paths().stream().allMatch(request::contains);
  }

  private void reply(ToolCall call, Answer answer, BiConsumer<ToolDecision, Out> report, Out out) {
    boolean allowed = answer.choice == Choice.ALLOW || answer.choice == Choice.ALLOW_FOR_SESSION;
    if (answer.choice == Choice.ALLOW_FOR_SESSION) {
      grants.add(session.get(), call);
    }
    report.accept(allowed ? ToolDecision.proceed() : ToolDecision.deny(answer.reason), out);
    if (answer.choice == Choice.ABORT) {
      out.abort(
          Failure.of(
              Failure.Kind.PERMISSION_DENIED,
              "The approval handler aborted the turn at " + call.name()));
    }
  }

  private record Asked(
      HostCall<Answer> pending, ToolCall call, Optional<String> diff, Optional<String> reason)
      implements Approval {
    @Override
    public CompletionStage<Void> withdrawn() {
      return pending.withdrawn();
    }

    @Override
    public void allow() {
      pending.answer(new Answer(Choice.ALLOW, ""));
    }

    @Override
    public void allowForSession() {
      pending.answer(new Answer(Choice.ALLOW_FOR_SESSION, ""));
    }

    @Override
    public void deny(String why) {
      pending.answer(new Answer(Choice.DENY, why.isBlank() ? "Denied" : Text.wellFormed(why)));
    }

    @Override
    public void abort() {
      pending.answer(new Answer(Choice.ABORT, "The turn was aborted"));
    }

    @Override
    public String toString() {
      return "Approval[" + call.kind() + " " + call.name() + "]";
    }
  }
}
