package dev.agentcli.internal.command;

import dev.agentcli.Cleanup;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.EventSink;
import dev.agentcli.internal.host.Approvals;
import dev.agentcli.internal.host.HostCalls;
import dev.agentcli.internal.host.HostTools;
import dev.agentcli.internal.host.ToolResults;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The host tool through which a model runs commands at the confined levels: in the sandbox, or
 * outside it if they are named or approved. Guarded by the process's lock, where not said
 * otherwise.
 */
public final class ShellTool implements HostTools.BuiltIn {
  /** The folder among the CLI's private files that its commands share. */
  public static final String SCRATCH = "commands";

  static final Duration DEFAULT_LIMIT = Duration.ofMinutes(10);

  /** How the tool reaches its process. */
  public record Wiring(
      HostCalls calls,
      Approvals approvals,
      Consumer<Consumer<Out>> serial,
      Supplier<EventSink> events,
      BiConsumer<Out, Consumer<Out>> afterCommand) {}

  private final TurnRequest request;
  private final Settings settings;
  private final CommandScope scope;
  private final Secrets secrets;
  private final Wiring wiring;
  private final CommandRunner runner;
  private final ShellCalls shellCalls = new ShellCalls();
  private CompletableFuture<Void> turnEnded = new CompletableFuture<>();

  public ShellTool(
      TurnRequest request,
      CommandScope scope,
      AgentProbes probes,
      Secrets secrets,
      Survivors survivors,
      Wiring wiring) {
    this.request = request;
    this.scope = scope;
    this.secrets = secrets;
    this.wiring = wiring;
    settings = request.settings();
    runner = new CommandRunner(settings, request.directory(), scope, probes, survivors);
  }

  @Override
  public Optional<Json> listing() {
    return scope.hasShell() ? Optional.of(ShellDescription.of(settings, scope)) : Optional.empty();
  }

  @Override
  public ToolCall asEvent(String id, Json input) {
    return new ToolCall(
        id,
        ToolCall.Kind.SHELL,
        HostServer.SHELL,
        Optional.of(input.string("command")),
        List.of(),
        input);
  }

  @Override
  public void call(String id, Json input, Json meta, Consumer<Json> reply, Out out) {
    String line = input.string("command");
    long seconds = input.integer("timeout_seconds").orElse(DEFAULT_LIMIT.toSeconds());
    if (line.isBlank() || seconds <= 0) {
      reply.accept(
          ToolResults.error("Give a command, and any timeout_seconds as a positive number"));
      return;
    }
    Duration limit = Duration.ofSeconds(Math.min(seconds, settings.timeout.toSeconds() + 1));
    ShellCalls.Call call = shellCalls.requested(line);
    Consumer<CommandRunner.Result> done =
        result -> {
          call.result = result;
          reply.accept(
              forModel(result)
                  .with("_meta", Json.object("exitCode", result.exitCode(), "asked", call.asked)));
        };
    ToolCall asked = asEvent(call.id().orElse("command" + id.substring(1)), input);
    Json played = meta.get(HostServer.PLAYED);
    boolean wantsOut =
        (input.isTrue("unconfined") && settings.approvals != null) || played.isTrue("asks");
    if (scope.forbids(line)) {
      out.denied(new Denial(HostServer.SHELL, line));
      done.accept(CommandRunner.Result.notRun("A deny rule of the user's forbids this command"));
    } else if (scope.sandbox().isPresent()
        && !wantsOut
        && !Approvals.isNamedCommand(request, asked)) {
      run(id, line, true, limit, call, played, done);
    } else {
      wiring.approvals.ask(
          request,
          id,
          asked,
          "",
          input.string("reason"),
          (decision, later) -> {
            call.asked = true;
            later.emit(
                new Event.ToolDecided(
                    asked,
                    Event.ToolDecided.Decider.APPROVAL,
                    decision,
                    call.parent(),
                    Json.MISSING));
            if (decision.isDenied()) {
              later.denied(new Denial(HostServer.SHELL, line));
              done.accept(CommandRunner.Result.notRun(decision.reason()));
            } else {
              run(id, line, false, limit, call, played, done);
            }
          });
    }
  }

  private void run(
      String id,
      String line,
      boolean confined,
      Duration limit,
      ShellCalls.Call call,
      Json played,
      Consumer<CommandRunner.Result> done) {
    CompletableFuture<Void> ended = turnEnded;
    CommandOutput output =
        new CommandOutput(
            secrets,
            text ->
                wiring
                    .events
                    .get()
                    .batch(
                        text.length(),
                        () ->
                            wiring.serial.accept(
                                out -> {
                                  if (!ended.isDone()) {
                                    call.output(text, out);
                                  }
                                })));
    wiring.calls.<CommandRunner.Result>open(
        id,
        pending ->
            pending.answer(
                played.exists()
                    ? play(played, output)
                    : runner.run(
                        line,
                        confined,
                        limit,
                        output,
                        CompletableFuture.anyOf(ended, pending.withdrawn().toCompletableFuture()))),
        CommandRunner.Result::notRun,
        (result, out) -> wiring.afterCommand.accept(out, later -> done.accept(result)));
  }

  private static CommandRunner.Result play(Json played, CommandOutput output) {
    try {
      output.add(played.string("output"));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return CommandRunner.Result.of(
        output, ExitStatus.exited((int) played.integer("exitCode").orElse(0)));
  }

  private static Json forModel(CommandRunner.Result result) {
    String text =
        result.output().isEmpty()
            ? result.ending()
            : result.output().stripTrailing() + "\n\n[" + result.ending() + "]";
    return result.exitCode().isPresent() ? ToolResults.text(text) : ToolResults.error(text);
  }

  /** The CLI has reported a call's start, and the event is out. */
  public void started(ToolCall call, Optional<String> parent, Out out) {
    if (scope.hasShell() && call.kind() == ToolCall.Kind.SHELL) {
      shellCalls.started(call, parent, out);
    }
  }

  /** The hook has decided on a call. */
  public void decided(ToolCall call, ToolDecision decision) {
    if (scope.hasShell() && call.command().isPresent() && decision.input().isPresent()) {
      shellCalls.replaced(call.command().get(), decision.input().get().string("command"));
    }
  }

  /** How a call ended. */
  public record Ending(Event.ToolFinished.Status status, String output, OptionalInt exitCode) {}

  /** What is known here of a call that the CLI says has ended, which knows only the tool's text. */
  public Optional<Ending> finished(String id) {
    return shellCalls
        .finished(id)
        .map(
            result ->
                new Ending(
                    result.exitCode().equals(OptionalInt.of(0))
                        ? Event.ToolFinished.Status.SUCCEEDED
                        : Event.ToolFinished.Status.FAILED,
                    result.exitCode().isPresent()
                        ? result.output()
                        : (result.output() + "\n" + result.ending()).strip(),
                    result.exitCode()));
  }

  /** Ends the turn's commands. */
  public void endTurn() {
    shellCalls.clear();
    turnEnded.complete(null);
    turnEnded = new CompletableFuture<>();
  }

  /** Kills the command that runs. From any thread, without the lock. */
  public void kill() {
    runner.kill();
  }

  /** Waits, without the lock, until the commands of an ended turn are gone. */
  public Cleanup awaitIdle() {
    return runner.awaitIdle();
  }
}
