package dev.agentcli;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Something that happened during a turn. Kinds will be added, so ignore those you do not know.
 *
 * <p>On every engine a tool that finishes started first, and one that starts finishes.
 */
public interface Event {
  /** The CLI's record behind this event, or {@link Json#MISSING} if there was none. */
  Json raw();

  /** For a subagent's event, the id of the tool call that started the subagent. */
  default Optional<String> parent() {
    return Optional.empty();
  }

  /** The portable form, an object with a {@code type}. Only an unknown event has its raw record. */
  default Json toJson() {
    return JsonForm.of(this);
  }

  /** The session is known, and can be stored for a later resume. */
  record SessionStarted(Session session, Json raw) implements Event {}

  /** A whole message from the model: narration, or the answer. The id is unique in the turn. */
  record Message(String id, String text, Optional<String> parent, Json raw) implements Event {}

  /**
   * The next piece of the message with this id, when streaming. The pieces come before the message
   * and add up to it exactly, unless a {@link TextDiscarded} voids them.
   */
  record TextDelta(String id, String text, Optional<String> parent, Json raw) implements Event {}

  /** As {@link TextDelta}, for the {@link Reasoning} with this id. */
  record ReasoningDelta(String id, String text, Optional<String> parent, Json raw)
      implements Event {}

  /** The deltas with this id are void, as after a retry. No message with it will follow. */
  record TextDiscarded(String id, Optional<String> parent, Json raw) implements Event {}

  /** A whole piece of the model's reasoning, or its summary. The id is unique in the turn. */
  record Reasoning(String id, String text, Optional<String> parent, Json raw) implements Event {}

  /** The model called a tool. */
  record ToolStarted(ToolCall call, Optional<String> parent, Json raw) implements Event {
    public String id() {
      return call.id();
    }

    public ToolCall.Kind kind() {
      return call.kind();
    }

    /** The vendor's name for the tool. */
    public String name() {
      return call.name();
    }
  }

  /**
   * The host decided on a tool call. One call can have both decisions, and the first of them can
   * come before its {@link ToolStarted}.
   */
  record ToolDecided(
      ToolCall call, Decider decider, ToolDecision decision, Optional<String> parent, Json raw)
      implements Event {
    /** Who decided. */
    public enum Decider {
      /** The {@code beforeTool} hook. */
      HOOK,
      /** The approval handler, a grant of its for the session, or the named commands. */
      APPROVAL
    }
  }

  /** The next piece of the output of the running command with this id, errors included. */
  record ToolOutput(String id, String text, Optional<String> parent, Json raw) implements Event {}

  /** The tool call with this id ended. */
  record ToolFinished(
      String id,
      ToolCall.Kind kind,
      String name,
      Status status,
      String output,
      OptionalInt exitCode,
      Optional<String> parent,
      Json raw)
      implements Event {
    /** How a tool call ended. */
    public enum Status {
      SUCCEEDED,
      /** It gave an error or a non-zero exit code, or was denied. */
      FAILED,
      /** The turn ended before the CLI said. */
      UNFINISHED
    }
  }

  /** The CLI reported a change to a file. Changes made by shell commands are not reported. */
  record FileChanged(String path, Change change, Optional<String> parent, Json raw)
      implements Event {
    /** What happened to the file. */
    public enum Change {
      ADDED,
      MODIFIED,
      DELETED
    }
  }

  /** The model's whole plan as it now stands. */
  record Plan(List<Step> steps, Optional<String> parent, Json raw) implements Event {
    public Plan {
      steps = List.copyOf(steps);
    }

    /** One item of a plan. */
    public record Step(String text, boolean done) {}
  }

  /** The turn's usage so far. It replaces the figures of the previous such event. */
  record UsageUpdated(Usage usage, Json raw) implements Event {}

  /**
   * A message of the user's: in a history, or one that {@link Turn#steer} has got to the model.
   *
   * @param id in a history, for {@link Prompt#forking(Session, String)}
   */
  record UserMessage(String id, String text, Json raw) implements Event {}

  /** The CLI has replaced the earlier context by a summary, by itself or when asked. */
  record Compacted(Optional<String> parent, Json raw) implements Event {}

  /** How full the model's context now is. */
  record ContextUpdated(ContextUse context, Json raw) implements Event {}

  /** The subscription's windows as they now stand. */
  record QuotaUpdated(List<Quota> windows, Json raw) implements Event {
    public QuotaUpdated {
      windows = List.copyOf(windows);
    }
  }

  /** An attempt failed and is being made again. */
  record Retry(String reason, Optional<Duration> delay, Json raw) implements Event {}

  /** Something was wrong that did not end the turn. */
  record Warning(String message, Json raw) implements Event {}

  /** A line of the CLI's standard error, without terminal escapes. */
  record StderrLine(String line) implements Event {
    @Override
    public Json raw() {
      return Json.MISSING;
    }
  }

  /** A record that has no portable meaning, or one that the engine does not know. */
  record Unknown(Json raw) implements Event {}
}
