package dev.agentcli.engines.copilot;

import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps commands and file tools from running side by side. A command could otherwise put a link in
 * a path after it was checked and before it is used.
 */
final class ToolOrder {
  static final String REFUSAL = "A command cannot run beside a file tool. Call it again by itself";

  private record Command(String id, Consumer<Out> start) {}

  /** Copilot announces all the calls of a response before it runs any. */
  private final Set<String> announcedFileTools = new HashSet<>();

  private final Set<String> runningCommands = new HashSet<>();
  private final List<Command> waitingCommands = new ArrayList<>();

  /** Those of other agents than the one whose command runs. */
  private final List<Consumer<Out>> waitingFileTools = new ArrayList<>();

  private final boolean canWait;

  /**
   * Makes the order for one process.
   *
   * @param canWait false if it reports no call's end until all of the step's calls have run
   */
  ToolOrder(boolean canWait) {
    this.canWait = canWait;
  }

  /** Whether a call of this tool would now wait for ever, and so must be denied. */
  boolean refuses(String tool, Request request) {
    return CopilotPolicy.isWritingCommand(tool, request)
        && !canWait
        && !announcedFileTools.isEmpty();
  }

  void clear() {
    announcedFileTools.clear();
    runningCommands.clear();
    waitingCommands.clear();
    waitingFileTools.clear();
  }

  void fileToolAnnounced(String id) {
    announcedFileTools.add(id);
  }

  void startCommand(String id, Out out, Consumer<Out> start) {
    waitingCommands.add(new Command(id, start));
    advance(out);
  }

  void startFileTool(Out out, Consumer<Out> start) {
    waitingFileTools.add(start);
    advance(out);
  }

  void ended(String id, Out out) {
    announcedFileTools.remove(id);
    runningCommands.remove(id);
    waitingCommands.removeIf(command -> command.id.equals(id));
    advance(out);
  }

  private void advance(Out out) {
    while (runningCommands.isEmpty() && !waitingFileTools.isEmpty()) {
      waitingFileTools.remove(0).accept(out);
    }
    while (announcedFileTools.isEmpty() && !waitingCommands.isEmpty()) {
      Command next = waitingCommands.remove(0);
      runningCommands.add(next.id);
      next.start.accept(out);
    }
  }
}
