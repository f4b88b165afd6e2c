package dev.agentcli.cli;

import dev.agentcli.Approval;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Answers the agent's requests by a policy, or by asking the person. */
final class Approver implements Consumer<Approval> {
  enum Policy {
    YES,
    NO,
    ASK
  }

  private static final String QUESTION =
      "Allow? [y]es, [a]lways, [n]o or a reason, [s]top the turn: ";

  private final Policy policy;
  private final Keyboard keyboard;
  private final Console console;
  private volatile @Nullable Turn turn;

  Approver(Policy policy, Keyboard keyboard, Console console) {
    this.policy = policy;
    this.keyboard = keyboard;
    this.console = console;
  }

  /** Names the turn that Ctrl-C cancels, at a question or not. */
  void attend(Turn running) {
    turn = running;
    keyboard.onCtrlC(running::cancel);
  }

  @Override
  public void accept(Approval approval) {
    switch (policy) {
      case YES -> approval.allow();
      case NO -> approval.deny("The user allows nothing more");
      case ASK -> ask(approval);
    }
  }

  private void ask(Approval approval) {
    CompletableFuture<Void> withdrawn = approval.withdrawn().toCompletableFuture();
    // One question at a time, and nothing is drawn over it.
    synchronized (console) {
      if (withdrawn.isDone()) {
        return;
      }
      CompletableFuture<Void> watch = withdrawn.thenRun(Thread.currentThread()::interrupt);
      console.err().println("\n" + Console.printable(describe(approval)));
      try {
        answer(approval, keyboard.readLine(QUESTION).orElse("n").strip());
      } catch (InterruptedException e) {
        if (!withdrawn.isDone()) {
          Optional.ofNullable(turn).ifPresentOrElse(Turn::cancel, approval::abort);
        }
      } finally {
        watch.cancel(false);
      }
    }
  }

  /** Never clipped: what is approved is what was shown. */
  private static String describe(Approval approval) {
    ToolCall call = approval.call();
    String target =
        call.command()
            .orElse(
                call.paths().isEmpty() ? call.input().toString() : String.join(", ", call.paths()));
    return "The agent wants to use "
        + call.name()
        + ": "
        + target
        + approval
            .reason()
            .filter(reason -> !target.contains(reason))
            .map(reason -> "\n(" + reason + ")")
            .orElse("")
        + approval.diff().map(diff -> "\n" + diff.stripTrailing()).orElse("");
  }

  private static void answer(Approval approval, String typed) {
    switch (typed.toLowerCase(Locale.ROOT)) {
      case "y", "yes" -> approval.allow();
      case "a", "always" -> approval.allowForSession();
      case "s", "stop" -> approval.abort();
      case "", "n", "no" -> approval.deny("The user said no");
      default -> approval.deny(typed);
    }
  }
}
