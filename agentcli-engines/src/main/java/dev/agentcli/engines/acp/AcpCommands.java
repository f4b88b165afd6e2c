package dev.agentcli.engines.acp;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.spi.Out;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The commands that the agent announces, which it does some time after the session is open. */
final class AcpCommands {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private @Nullable List<SlashCommand> announced;
  private @Nullable BiConsumer<List<SlashCommand>, Out> waiting;

  void update(Json update, Out out) {
    announced =
        update.list("availableCommands").stream()
            .filter(command -> !command.string("name").isEmpty())
            .map(
                command ->
                    new SlashCommand(
                        command.string("name").replaceFirst("^/", ""),
                        command.string("description"),
                        command.get("input").string("hint")))
            .toList();
    deliver(out);
  }

  /** An agent that has none need not say so. */
  void await(Out out, BiConsumer<List<SlashCommand>, Out> then) {
    waiting = then;
    if (announced == null) {
      out.after(PATIENCE, this::deliver);
    } else {
      deliver(out);
    }
  }

  private void deliver(Out out) {
    BiConsumer<List<SlashCommand>, Out> then = waiting;
    waiting = null;
    if (then != null) {
      then.accept(announced == null ? List.of() : announced, out);
    }
  }
}
