package dev.agentcli.spi;

import dev.agentcli.ContextUse;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Quota;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;

/**
 * The part of {@link Out} that only reports, and so needs no process.
 *
 * <p>Only agentcli implements this interface, and methods will be added.
 */
public interface Report {

  /** Names the model that is answering; "" is ignored. */
  void model(String id);

  /** A whole message from the model; "" is ignored. */
  void message(String text);

  /** A whole piece of reasoning; "" is ignored. */
  void reasoning(String text);

  /**
   * The next piece of the coming {@link #message}. The loop makes the deltas add up to the message,
   * and passes them on only if the user is streaming.
   */
  void textDelta(String text);

  /** As {@link #textDelta}, for the coming {@link #reasoning}. */
  void reasoningDelta(String text);

  /** Voids the deltas that have no message yet. A retry does so too. */
  void discardDeltas();

  /** Starts a tool call, unless one with this id is running. */
  void toolStarted(ToolCall call);

  /** The next piece of a running tool's output. It is ignored if that tool is not running. */
  void toolOutput(String id, String text);

  /** Finishes a tool call. The loop makes up a start or a finish that the CLI left out. */
  void toolFinished(
      String id, Event.ToolFinished.Status status, String output, OptionalInt exitCode);

  void fileChanged(String path, Event.FileChanged.Change change);

  void plan(List<Event.Plan.Step> steps);

  /** This turn's usage so far, in place of any earlier figure. */
  void usage(Usage turn);

  /** The CLI knows no price for the model. A turn with a cost cap ends here. */
  void unpriced();

  /** The session's totals, for a CLI that knows them. Otherwise the loop adds up the turns. */
  void sessionUsage(Usage totals);

  void denied(Denial denial);

  void warning(String message);

  /** Passes the current record on as an unknown event. */
  void unknown();

  /** Delivers an event of the engine's own kind. */
  void emit(Event event);

  /** A message of the user's in a history. A fork before it names this id. */
  void userMessage(String id, String text);

  /** The context has been compacted. */
  void compacted();

  /** How full the context now is. */
  void context(ContextUse use);

  /** The subscription's windows that the CLI knows of now. Others keep their last value. */
  void quota(List<Quota> windows);

  /** Adds to the answer to {@link Request.Task#LIST_SESSIONS}. */
  void listSession(String id, String title, Instant updated);

  /** Adds to the answer to {@link Request.Task#LIST_COMMANDS}. */
  void listCommand(SlashCommand command);

  /** A view whose events belong to the subagent that this tool call started. */
  Report within(String toolCallId);
}
