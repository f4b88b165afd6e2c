package dev.agentcli;

import dev.agentcli.internal.io.Text;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What becomes of a tool call; see {@link Agent.Builder#beforeTool}. Immutable. */
public final class ToolDecision {
  private static final ToolDecision PROCEED = new ToolDecision("", null);

  private final String reason;
  private final @Nullable Json input;

  private ToolDecision(String reason, @Nullable Json input) {
    this.reason = reason;
    this.input = input;
  }

  /** Raises no objection. The access level still decides, as it would have. */
  public static ToolDecision proceed() {
    return PROCEED;
  }

  /**
   * As {@link #proceed()}, with this in place of {@link ToolCall#input()} and in the same shape.
   *
   * @throws IllegalArgumentException if it is no JSON object
   */
  public static ToolDecision proceed(Json input) {
    if (!input.isObject()) {
      throw new IllegalArgumentException("A tool's input is a JSON object");
    }
    return new ToolDecision("", input);
  }

  /** The call does not run. The model is told the reason, and goes on. */
  public static ToolDecision deny(String reason) {
    return new ToolDecision(reason.isBlank() ? "Denied" : Text.wellFormed(reason), null);
  }

  public boolean isDenied() {
    return !reason.isEmpty();
  }

  /** Why the call is denied, or "". */
  public String reason() {
    return reason;
  }

  /** The input that replaces the model's. */
  public Optional<Json> input() {
    return Optional.ofNullable(input);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ToolDecision decision
        && reason.equals(decision.reason)
        && Objects.equals(input, decision.input);
  }

  @Override
  public int hashCode() {
    return Objects.hash(reason, input);
  }

  @Override
  public String toString() {
    return isDenied()
        ? "ToolDecision[deny: " + reason + "]"
        : "ToolDecision[proceed" + (input == null ? "]" : " with another input]");
  }
}
