package dev.agentcli.cli;

import dev.agentcli.Approval;
import dev.agentcli.ToolCall;
import java.util.Locale;
import java.util.function.Consumer;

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
  private final Dialog dialog;

  Approver(Policy policy, Dialog dialog) {
    this.policy = policy;
    this.dialog = dialog;
  }

  @Override
  public void accept(Approval approval) {
    switch (policy) {
      case YES -> approval.allow();
      case NO -> approval.deny("The user allows nothing more");
      case ASK ->
          dialog.hold(approval.withdrawn(), keyboard -> ask(approval, keyboard), approval::abort);
    }
  }

  private void ask(Approval approval, Keyboard keyboard) throws InterruptedException {
    dialog.console.err().println("\n" + Console.printable(describe(approval)));
    answer(approval, keyboard.readLine(QUESTION).orElse("n").strip());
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
