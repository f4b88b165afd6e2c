package dev.agentcli.cli;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "chat",
    sortOptions = false,
    description = "Holds a conversation in the terminal, and saves it.")
final class ChatCommand implements Callable<Integer> {
  private final Console console;
  private final Queue<String> waiting = new ArrayDeque<>();

  /** The name of the chat whose messages are the last on the screen. */
  private @Nullable String shown;

  @Mixin AgentOptions options = new AgentOptions();

  @Option(
      names = "--name",
      description = "The chat to reopen, which needs no --engine, or a name for a new one.")
  @Nullable String name;

  @Option(
      names = "--steer",
      description = "Lines that arrive on a pipe during a turn steer it, as typed ones do.")
  boolean steer;

  @Option(names = "--list", description = "Lists the saved chats.")
  boolean list;

  @Option(
      names = "--chats",
      paramLabel = "DIR",
      description = "Where chats are saved. Default: ~/.agentcli/chats.")
  Path folder =
      Optional.ofNullable(Machine.local().environment().get("HOME"))
          .map(PathText::parse)
          .orElseGet(Machine.local()::home)
          .resolve(".agentcli/chats");

  ChatCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws IOException {
    if (list) {
      SavedChat.list(folder).forEach(console.out()::println);
      return 0;
    }
    try (Keyboard keyboard =
        console.interactive() ? new TerminalKeyboard() : new PipedKeyboard(console)) {
      Signals.turnStarts();
      Optional<Chat.Next> next = chat(keyboard, Optional.empty());
      while (next.isPresent()) {
        next = goTo(next.get(), keyboard);
      }
    }
    return Signals.received() ? Main.CANCELLED : 0;
  }

  /** Holds the next chat, or the last one again if that cannot be opened. */
  private Optional<Chat.Next> goTo(Chat.Next next, Keyboard keyboard) throws IOException {
    if (next.equals(Chat.Next.SAME)) {
      return chat(keyboard, Optional.empty());
    }
    String last = name;
    Runnable undo = next.engine().map(options::changeEngine).orElse(() -> {});
    name = null;
    try {
      return chat(keyboard, next.session());
    } catch (AgentException | IllegalArgumentException e) {
      console.err().println("agentcli: " + Console.printable(String.valueOf(e.getMessage())));
      undo.run();
      name = last;
      return chat(keyboard, Optional.empty());
    }
  }

  /** Holds one chat, in the past session if one was picked. */
  private Optional<Chat.Next> chat(Keyboard keyboard, Optional<Session> picked) throws IOException {
    Optional<String> savedEngine =
        name == null ? Optional.empty() : SavedChat.engineOf(folder, name);
    String engine = options.engineOr(savedEngine);
    boolean otherEngine = savedEngine.filter(saved -> !saved.equals(engine)).isPresent();
    if (otherEngine) {
      console.err().println(name + " belongs to " + savedEngine.get() + ", so this is a new chat.");
    }
    try (SavedChat saved =
        name == null || otherEngine
            ? SavedChat.begin(folder, newName(engine), engine)
            : SavedChat.open(folder, name, engine)) {
      Dialog dialog = new Dialog(keyboard, console);
      Optional<Session> session = picked.or(saved::session);
      Agent plain = options.builder(session, console).build();
      Set<Capability> offered = plain.status().capabilities();
      Agent agent = agent(plain, offered, dialog);
      agent.check();
      picked.ifPresent(past -> copyHistory(agent, past, saved));
      try (Conversation conversation = session.map(agent::open).orElseGet(agent::open)) {
        if (picked.isPresent()) {
          saved.save(picked);
        }
        name = saved.name;
        // A reopened chat's directory comes from its session, which another engine will not have.
        options.directory = agent.directory().orElseThrow();
        greet(saved, agent);
        boolean steers = (steer || console.interactive()) && offered.contains(Capability.STEERING);
        return new Chat(agent, options, conversation, saved, dialog, waiting, steers).run();
      }
    }
  }

  /** The session can go on even if its history cannot be shown. */
  private void copyHistory(Agent agent, Session past, SavedChat saved) {
    try {
      for (Event event : agent.history(past)) {
        if (event instanceof Event.UserMessage message && message.parent().isEmpty()) {
          saved.add("you", message.text());
        } else if (event instanceof Event.Message message && message.parent().isEmpty()) {
          saved.add(agent.engine(), message.text());
        } else if (event instanceof Event.Warning) {
          new Steps(agent).describe(event).ifPresent(console.err()::println);
        }
      }
    } catch (AgentException e) {
      console.err().println("agentcli: " + Console.printable(String.valueOf(e.getMessage())));
    }
  }

  private static String newName(String engine) {
    return engine
        + LocalDateTime.now(ZoneId.systemDefault())
            .format(DateTimeFormatter.ofPattern("-yyyyMMdd-HHmmss"));
  }

  /** It streams and asks where the engine can. An explicit --approve is refused where it cannot. */
  private Agent agent(Agent plain, Set<Capability> offered, Dialog dialog) {
    Agent.Builder builder = plain.toBuilder().streaming(offered.contains(Capability.STREAMING));
    boolean isFirst = shown == null;
    if (plain.access() == Access.FULL
        ? options.approve != null && isFirst
        : options.approve != null || offered.contains(Capability.APPROVALS)) {
      builder.approvals(
          new Approver(Objects.requireNonNullElse(options.approve, Approver.Policy.ASK), dialog));
    }
    if (offered.contains(Capability.QUESTIONS)) {
      builder.questions(new QuestionMenu(dialog));
    }
    return builder.build();
  }

  private void greet(SavedChat saved, Agent agent) {
    console
        .err()
        .printf(
            "Chat %s with %s, %s in %s.%nCtrl-C cancels a turn, Ctrl-D or /quit leaves, /help lists the rest.%n",
            saved.name,
            agent.engine(),
            AgentOptions.spelling(agent.access()),
            agent.directory().orElseThrow());
    if (saved.name.equals(shown)) {
      return;
    }
    shown = saved.name;
    for (Json message : saved.messages()) {
      console
          .out()
          .println(
              ChatView.label(Console.printable(message.string("from")), console)
                  + Console.printable(message.string("text")));
    }
  }
}
