package dev.agentcli.cli;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import picocli.CommandLine.TypeConversionException;

/** One open conversation: reads the person's lines, and does what each says. */
final class Chat {
  /** Where the person goes next: another engine, a past session of this one, or this chat anew. */
  record Next(Optional<String> engine, Optional<Session> session) {
    static final Next SAME = new Next(Optional.empty(), Optional.empty());
  }

  private static final int SESSIONS_SHOWN = 50;

  private final Agent agent;

  /** Kept up to date, since the next chat is built from them. */
  private final AgentOptions options;

  private final Conversation conversation;
  private final SavedChat saved;
  private final Dialog dialog;
  private final Keyboard keyboard;
  private final Console console;
  private final boolean steers;
  private final StatusLine status = new StatusLine();

  /** Lines that were typed during a turn and did not reach it. The next chat takes them over. */
  private final Queue<String> waiting;

  Chat(
      Agent agent,
      AgentOptions options,
      Conversation conversation,
      SavedChat saved,
      Dialog dialog,
      Queue<String> waiting,
      boolean steers) {
    this.options = options;
    this.agent = agent;
    this.conversation = conversation;
    this.saved = saved;
    this.dialog = dialog;
    this.waiting = waiting;
    this.steers = steers;
    keyboard = dialog.keyboard;
    console = dialog.console;
  }

  /** Goes on until the person leaves. */
  Optional<Next> run() {
    for (ChatLine line = nextLine(); line.kind() != ChatLine.Kind.QUIT; line = nextLine()) {
      try {
        Optional<Next> next = obey(line);
        if (next.isPresent()) {
          return next;
        }
      } catch (AgentException | IllegalArgumentException | TypeConversionException e) {
        console.err().println("agentcli: " + Console.printable(String.valueOf(e.getMessage())));
      }
    }
    return Optional.empty();
  }

  private ChatLine nextLine() {
    Optional<String> line =
        waiting.isEmpty() || Signals.received()
            ? readLine(ChatView.label("you", console))
            : Optional.of(waiting.remove());
    return ChatLine.of(line.orElse("/quit"));
  }

  private Optional<String> readLine(String prompt) {
    try {
      return Signals.received() ? Optional.empty() : keyboard.readLine(prompt);
    } catch (InterruptedException e) {
      // Ctrl-C drops the line that was being typed.
      return Optional.of("");
    }
  }

  private Optional<Next> obey(ChatLine line) {
    line.check();
    String text = line.text();
    switch (line.kind()) {
      case PROMPT -> {
        if (!text.isBlank()) {
          turn(Prompt.of(text), text);
        }
      }
      case PLAN -> turn(Prompt.of(text).planning(), "/plan " + text);
      case RUN -> {
        String[] words = (text + " ").split("\\s+", 2);
        turn(Prompt.command(words[0], words[1].strip()), "/run " + text);
      }
      case COMMANDS -> conversation.commands().forEach(this::show);
      case COMPACT -> compact();
      case MODEL -> {
        conversation.model(text);
        options.model = text;
      }
      case EFFORT -> {
        conversation.effort(text);
        options.effort = text;
      }
      case ACCESS -> {
        Access access = new AgentOptions.AccessConverter().convert(text);
        conversation.access(access);
        options.access = access;
        if (agent.access() == Access.FULL && access != Access.FULL) {
          // An agent at FULL can have no approval handler.
          return Optional.of(Next.SAME);
        }
      }
      case SESSIONS -> {
        return pickSession().map(session -> new Next(Optional.empty(), Optional.of(session)));
      }
      case ENGINE -> {
        String engine = Engines.load().engine(text).descriptor().id();
        return Optional.of(new Next(Optional.of(engine), Optional.empty()));
      }
      case HELP, QUIT -> console.err().println(ChatLine.help());
    }
    return Optional.empty();
  }

  private void show(SlashCommand command) {
    String usage = (command.name() + " " + command.argumentHint()).strip();
    console.err().println(Progress.clip("%-22s %s".formatted(usage, command.description())));
  }

  private Optional<Session> pickSession() {
    List<SessionInfo> all = agent.sessions();
    if (all.isEmpty()) {
      console.err().println("This directory has no past session.");
      return Optional.empty();
    }
    Menu<SessionInfo> menu = new Menu<>(all);
    new Menu<>(all.stream().limit(SESSIONS_SHOWN).toList())
        .show(
            console, info -> Progress.clip(StatusLine.time(info.updated()) + "  " + info.title()));
    return readLine("A number up to " + all.size() + ", or Enter to stay: ")
        .flatMap(menu::pick)
        .map(SessionInfo::session);
  }

  private void compact() {
    // There is no Turn to cancel, but a blocking call is cancelled by an interrupt.
    keyboard.onCtrlC(Thread.currentThread()::interrupt);
    TurnResult result;
    try {
      result = conversation.compact();
    } finally {
      keyboard.onCtrlC(() -> {});
      Thread.interrupted();
    }
    ChatView view = new ChatView(console, agent);
    view.note(result.isCompleted() ? "the context was compacted" : "");
    end(view, result);
  }

  private void turn(Prompt prompt, String typed) {
    ChatView view = new ChatView(console, agent);
    try (Turn turn = conversation.start(prompt);
        Steering steering = new Steering(turn, keyboard, console, steers)) {
      dialog.attend(turn);
      saved.add("you", typed);
      saved.save(conversation.session());
      for (Event event : turn.events()) {
        if (event instanceof Event.SessionStarted started) {
          saved.save(Optional.of(started.session()));
        } else if (event instanceof Event.UserMessage steered) {
          saved.add("you", steered.text());
        }
        view.accept(event);
      }
      TurnResult result = turn.result();
      if (!result.partialText().isEmpty()) {
        saved.add(agent.engine(), result.partialText());
      }
      List<String> missed = steering.missed();
      end(view, result);
      for (String line : missed) {
        // After a cancel or a failure, the person should decide what comes next.
        if (result.isCompleted() || !ChatLine.of(line).isPrompt()) {
          waiting.add(line);
        } else {
          view.note(Progress.clip("not sent: " + line));
        }
      }
    }
  }

  private void end(ChatView view, TurnResult result) {
    view.ended(result);
    view.note(Console.printable(status.after(result)));
    saved.save(conversation.session());
  }
}
