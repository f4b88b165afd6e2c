package dev.agentcli.integrations;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request to a chat model, as one turn. The framework keeps the history, and sends it all. */
public final class ChatTurn {
  /** A turn that did not complete. Its result says whether to try again. */
  public static final class FailedException extends AgentException {
    private final TurnResult result;

    FailedException(TurnResult result) {
      super(
          "The turn ended as "
              + result.outcome()
              + result.failure().map(Failure::message).map(why -> ": " + why).orElse(""));
      this.result = result;
    }

    public TurnResult result() {
      return result;
    }
  }

  private final Agent.Builder agent;
  private final List<String> instructions = new ArrayList<>();
  private final List<Json> messages = new ArrayList<>();

  public ChatTurn(Agent agent, @Nullable String model) {
    this.agent = agent.toBuilder();
    if (model != null) {
      this.agent.model(model);
    }
  }

  /** A CLI sets these itself, and an option that is accepted must not be ignored. */
  public static void refuse(String what, @Nullable Object... options) {
    if (Arrays.stream(options).anyMatch(option -> option != null && !option.equals(List.of()))) {
      throw new RequestRefusedException("An agent takes no " + what);
    }
  }

  /** The refusal of a tool whose result is meant to be the answer. */
  public static RequestRefusedException endsTheTurn(String tool) {
    return new RequestRefusedException(
        "The tool " + tool + " cannot return directly, since an agent's model gets every result");
  }

  /** Adds a message whose role is "system", "user" or "assistant". */
  public void add(String role, @Nullable String text) {
    if (text == null || text.isBlank()) {
      return;
    }
    if (role.equals("system")) {
      instructions.add(text);
      agent.instructions(String.join("\n\n", instructions));
    } else {
      messages.add(Json.object("role", role, "text", text));
    }
  }

  public void add(HostTool tool) {
    agent.tool(tool);
  }

  public TurnResult run() {
    return completed(agent.build().run(prompt()));
  }

  /**
   * Starts the turn, and passes on the model's text as it comes, with what it says between tools.
   */
  public Turn stream(Consumer<String> pieces) {
    return agent.streaming(true).build().start(prompt(), new Text(pieces));
  }

  static final class Text implements Consumer<Event> {
    private final Consumer<String> pieces;
    private @Nullable String message;
    private boolean discarded;

    Text(Consumer<String> pieces) {
      this.pieces = pieces;
    }

    @Override
    public void accept(Event event) {
      if (event instanceof Event.TextDiscarded gone) {
        discarded |= gone.id().equals(message);
      } else if (event instanceof Event.TextDelta delta && delta.parent().isEmpty()) {
        if (discarded) {
          // The CLI has tried again, and neither framework can take text back.
          throw new AgentException("The model's response broke off after some of it was streamed");
        }
        boolean another = message != null && !message.equals(delta.id());
        message = delta.id();
        pieces.accept(another ? "\n\n" + delta.text() : delta.text());
      }
    }
  }

  private Prompt prompt() {
    if (messages.isEmpty()) {
      throw new RequestRefusedException("The request has no message of the user's");
    }
    // As JSON, so that no message can pass for several.
    return Prompt.of(
        messages.size() == 1
            ? messages.get(0).string("text")
            : "This is our conversation so far. Reply to its last message.\n" + Json.of(messages));
  }

  /** The result, or a {@link FailedException}. */
  public static TurnResult completed(TurnResult result) {
    if (!result.isCompleted()) {
      throw new FailedException(result);
    }
    return result;
  }

  /** All input, as the frameworks count it. */
  public static @Nullable Integer input(Usage usage) {
    return sum(usage.inputTokens(), usage.cachedInputTokens(), usage.cacheWriteTokens());
  }

  /** All output, as the frameworks count it. */
  public static @Nullable Integer output(Usage usage) {
    return sum(usage.outputTokens(), usage.reasoningTokens());
  }

  private static @Nullable Integer sum(OptionalLong... counts) {
    return Arrays.stream(counts)
        .flatMapToLong(OptionalLong::stream)
        .mapToObj(Math::toIntExact)
        .reduce(Integer::sum)
        .orElse(null);
  }
}
