package dev.agentcli.cli;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Objects;
import java.util.Optional;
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
  private static final String CHANGE_ENGINE = "/engine ";

  private final Console console;

  @Mixin AgentOptions options = new AgentOptions();

  @Option(
      names = "--name",
      description = "The chat to reopen, which needs no --engine, or a name for a new one.")
  @Nullable String name;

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
      for (Optional<String> next = chat(keyboard); next.isPresent(); next = chat(keyboard)) {
        options.changeEngine(next.get());
        name = null;
      }
    }
    return Signals.received() ? Main.CANCELLED : 0;
  }

  /** Holds one chat, and returns the engine that the person changed to. */
  private Optional<String> chat(Keyboard keyboard) throws IOException {
    Optional<String> savedEngine =
        name == null ? Optional.empty() : SavedChat.engineOf(folder, name);
    String engine = options.engineOr(savedEngine);
    boolean otherEngine = savedEngine.filter(saved -> !saved.equals(engine)).isPresent();
    if (otherEngine) {
      console.err().println(name + " belongs to " + savedEngine.get() + ", so this is a new chat.");
    }
    try (SavedChat saved =
        SavedChat.open(folder, name == null || otherEngine ? newName(engine) : name, engine)) {
      Approver approver =
          new Approver(
              Objects.requireNonNullElse(options.approve, Approver.Policy.ASK), keyboard, console);
      Agent agent = agent(saved, approver);
      try (Conversation conversation = saved.session().map(agent::open).orElseGet(agent::open)) {
        greet(saved, agent);
        while (true) {
          String line = readLine(keyboard).orElse("/quit");
          String command = line.strip();
          if (command.equals("/quit")) {
            return Optional.empty();
          } else if (command.startsWith(CHANGE_ENGINE)) {
            Optional<String> next =
                installedEngine(command.substring(CHANGE_ENGINE.length()).strip());
            if (next.isPresent()) {
              return next;
            }
          } else if (!command.isEmpty()) {
            turn(line, engine, conversation, saved, approver);
          }
        }
      }
    }
  }

  private String newName(String engine) throws IOException {
    String stem =
        engine
            + LocalDateTime.now(ZoneId.systemDefault())
                .format(DateTimeFormatter.ofPattern("-yyyyMMdd-HHmmss"));
    String free = stem;
    for (int number = 2; SavedChat.engineOf(folder, free).isPresent(); number++) {
      free = stem + "-" + number;
    }
    return free;
  }

  /** It streams and asks where the engine can. An explicit --approve is refused where it cannot. */
  private Agent agent(SavedChat saved, Approver approver) {
    Agent plain = options.builder(saved.session(), console).build();
    Set<Capability> offered = plain.status().capabilities();
    Agent.Builder builder = plain.toBuilder().streaming(offered.contains(Capability.STREAMING));
    if (options.approve != null
        || (offered.contains(Capability.APPROVALS) && plain.access() != Access.FULL)) {
      builder.approvals(approver);
    }
    return builder.build();
  }

  private void greet(SavedChat saved, Agent agent) {
    console
        .err()
        .printf(
            "Chat %s with %s, %s in %s.%nCtrl-C cancels a turn, Ctrl-D or /quit leaves, /engine ID starts a new chat.%n",
            saved.name,
            agent.engine(),
            AgentOptions.spelling(agent.access()),
            agent.directory().orElseThrow());
    for (Json message : saved.messages()) {
      console
          .out()
          .println(
              ChatView.label(Console.printable(message.string("from")), console)
                  + Console.printable(message.string("text")));
    }
  }

  private Optional<String> readLine(Keyboard keyboard) {
    try {
      return Signals.received()
          ? Optional.empty()
          : keyboard.readLine(ChatView.label("you", console));
    } catch (InterruptedException e) {
      // Ctrl-C drops the line that was being typed.
      return Optional.of("");
    }
  }

  private Optional<String> installedEngine(String id) {
    try {
      if (Engines.load().status(id).isInstalled()) {
        return Optional.of(id);
      }
      console.err().println(id + " is not installed.");
    } catch (AgentException e) {
      console.err().println(e.getMessage());
    }
    return Optional.empty();
  }

  private void turn(
      String text, String engine, Conversation conversation, SavedChat saved, Approver approver) {
    ChatView view = new ChatView(console, engine);
    try (Turn turn = conversation.start(text)) {
      approver.attend(turn);
      saved.add("you", text);
      saved.save(conversation.session());
      for (Event event : turn.events()) {
        if (event instanceof Event.SessionStarted started) {
          saved.save(Optional.of(started.session()));
        }
        view.accept(event);
      }
      TurnResult result = turn.result();
      view.ended(result);
      String answer = result.isCompleted() ? result.text() : result.partialText();
      if (!answer.isEmpty()) {
        saved.add(engine, answer);
      }
      saved.save(conversation.session());
    } catch (AgentException e) {
      console.err().println("agentcli: " + e.getMessage());
    }
  }
}
