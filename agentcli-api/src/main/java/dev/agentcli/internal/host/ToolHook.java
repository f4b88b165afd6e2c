package dev.agentcli.internal.host;

import static java.util.Objects.requireNonNull;

import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Out;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Puts a tool call to the host's hook. Anything but a decision in time is a denial. */
public final class ToolHook {
  private final HostCalls calls;
  private final Settings settings;

  public ToolHook(HostCalls calls, Settings settings) {
    this.calls = calls;
    this.settings = settings;
  }

  public void ask(String id, ToolCall call, BiConsumer<ToolDecision, Out> reply) {
    Function<? super ToolCall, ToolDecision> hook = requireNonNull(settings.beforeTool);
    calls.open(id, pending -> decide(hook, call, pending), ToolDecision::deny, reply);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It only completes another future.
  private void decide(
      Function<? super ToolCall, ToolDecision> hook,
      ToolCall call,
      HostCall<ToolDecision> pending) {
    CompletableFuture<Void> unwanted = new CompletableFuture<>();
    pending.withdrawn().thenRun(() -> unwanted.complete(null));
    Scheduler scheduler = settings.scheduler;
    Runnable late =
        () -> {
          pending.answer(ToolDecision.deny("The host did not decide in time"));
          unwanted.complete(null);
        };
    // An interrupt can close a channel of the user's, which the timer's thread must not wait for.
    Scheduler.Timer timer =
        scheduler.after(settings.hookTimeout, () -> scheduler.execute("host", late));
    try {
      pending.answer(
          requireNonNull(
              Interruptible.run(unwanted, () -> hook.apply(call)), "The hook returned null"));
    } finally {
      timer.cancel();
    }
  }
}
