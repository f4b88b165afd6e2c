package dev.agentcli.cli;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.TurnResult;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Draws one turn of a chat: the answer as it is produced, and a line for each step. */
final class ChatView implements Consumer<Event> {
  private final Console console;
  private final String engine;
  private final Steps steps;

  /** The id of the message whose line is not ended yet. */
  private String open = "";

  /** The messages that have been shown piece by piece, and have not ended. */
  private final Set<String> streamed = new HashSet<>();

  ChatView(Console console, Agent agent) {
    this.console = console;
    engine = agent.engine();
    steps = new Steps(agent);
  }

  static String label(String speaker, Console console) {
    return console.interactive() ? "\u001b[1m" + speaker + ">\u001b[0m " : speaker + "> ";
  }

  @Override
  public void accept(Event event) {
    synchronized (console) {
      if (event instanceof Event.TextDelta delta && delta.parent().isEmpty()) {
        streamed.add(delta.id());
        write(delta.id(), delta.text());
      } else if (event instanceof Event.Message message && message.parent().isEmpty()) {
        if (!streamed.remove(message.id())) {
          write(message.id(), message.text());
        }
        endLine();
      } else if (event instanceof Event.TextDiscarded voided && streamed.remove(voided.id())) {
        note("(that text was withdrawn)");
      } else {
        steps.describe(event).ifPresent(this::note);
      }
    }
  }

  void ended(TurnResult result) {
    endLine();
    Progress.changes(result).forEach(this::note);
    if (!result.isCompleted()) {
      note(Progress.summary(result));
    }
  }

  private void write(String id, String text) {
    if (!open.equals(id)) {
      endLine();
      console.out().print(label(engine, console));
      open = id;
    }
    console.out().print(Console.printable(text));
    console.out().flush();
  }

  /** A line of its own, unless the text is empty. */
  void note(String text) {
    if (text.isEmpty()) {
      return;
    }
    endLine();
    console.err().println(console.interactive() ? "\u001b[2m  " + text + "\u001b[0m" : "  " + text);
  }

  private void endLine() {
    if (!open.isEmpty()) {
      console.out().println();
      open = "";
    }
  }
}
