package dev.agentcli.cli;

import dev.agentcli.Agent;
import dev.agentcli.Model;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "models",
    description = "Lists an engine's models: id, name and effort levels, separated by tabs.")
final class ModelsCommand implements Runnable {
  private final Console console;

  @Option(
      names = "--engine",
      paramLabel = "ID",
      required = true,
      description = "The engine to ask.")
  String engine = "";

  @Option(
      names = "--executable",
      paramLabel = "PATH",
      description = "The CLI to ask. Default: the installed one.")
  @Nullable Path executable;

  ModelsCommand(Console console) {
    this.console = console;
  }

  @Override
  public void run() {
    Agent.Builder agent = Agent.builder(engine);
    Optional.ofNullable(executable).ifPresent(agent::executable);
    for (Model model : agent.build().models()) {
      console
          .out()
          .println(
              String.join(
                  "\t", model.id(), model.displayName(), String.join(",", model.efforts())));
    }
  }
}
