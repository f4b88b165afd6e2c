package dev.agentcli.cli;

import static dev.agentcli.cli.Progress.clip;
import static java.util.stream.Collectors.joining;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Words an agent's steps, with paths from its directory. */
final class Steps {
  /** What the vendors call the pattern in a search's input. */
  private static final List<String> PATTERN = List.of("pattern", "Pattern", "Query");

  /** The directory as it was given, and as a CLI sees it: with links resolved. */
  private final List<String> directories;

  Steps(Agent agent) {
    Path directory = PathText.absolute(agent.directory().orElseThrow()).normalize();
    directories = Stream.of(directory, real(directory)).map(PathText::of).toList();
  }

  private static Path real(Path directory) {
    try {
      return directory.toRealPath();
    } catch (IOException e) {
      // It is on another machine.
      return directory;
    }
  }

  /** One line for a step, if the event is one that a person wants to see. */
  Optional<String> describe(Event event) {
    if (event instanceof Event.ToolStarted tool) {
      return Optional.of(clip(AgentOptions.spelling(tool.kind()) + " " + target(tool.call())));
    } else if (event instanceof Event.ToolOutput output) {
      // The latest line shows that a command is alive, and a build's whole log would bury the rest.
      return output
          .text()
          .lines()
          .filter(line -> !line.isBlank())
          .reduce((earlier, later) -> later)
          .map(line -> clip("  | " + line));
    } else if (event instanceof Event.ToolFinished tool
        && tool.status() == Event.ToolFinished.Status.FAILED) {
      return Optional.of(clip("  " + tool.name() + " failed: " + tool.output()));
    } else if (event instanceof Event.FileChanged file) {
      return Optional.of(
          clip("  " + AgentOptions.spelling(file.change()) + " " + relative(file.path())));
    } else if (event instanceof Event.UserMessage steered) {
      return Optional.of(clip("the model has got: " + steered.text()));
    } else if (event instanceof Event.Compacted) {
      return Optional.of("the context was compacted");
    } else if (event instanceof Event.Retry retry) {
      return Optional.of(clip("retrying: " + retry.reason()));
    } else if (event instanceof Event.Warning warning) {
      return Optional.of(Console.printable("warning: " + warning.message()));
    }
    return Optional.empty();
  }

  private String target(ToolCall call) {
    String paths = call.paths().stream().map(this::relative).collect(joining(", "));
    return call.command()
        .or(
            () ->
                pattern(call).map(pattern -> paths.isEmpty() ? pattern : pattern + " in " + paths))
        .orElse(paths.isEmpty() ? call.name() : paths);
  }

  private static Optional<String> pattern(ToolCall call) {
    return PATTERN.stream()
        .map(call.input()::string)
        .filter(pattern -> call.kind() == ToolCall.Kind.SEARCH && !pattern.isEmpty())
        .findFirst()
        .map(pattern -> '"' + pattern + '"');
  }

  private String relative(String path) {
    for (String directory : directories) {
      if (path.equals(directory) || path.equals(directory + File.separator)) {
        return ".";
      } else if (path.startsWith(directory + File.separator)) {
        return path.substring(directory.length() + 1);
      }
    }
    return path;
  }
}
