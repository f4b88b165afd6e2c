package dev.agentcli;

/**
 * Sees every turn of an agent, for metrics and traces. It is no consumer, so the turn's events
 * still reach theirs. An exception from it is logged and changes nothing. The package {@link
 * dev.agentcli.telemetry} has observers for OpenTelemetry and Micrometer.
 *
 * <pre>{@code
 * builder.observer((agent, turn) -> result -> timer.record(result.duration()));
 * }</pre>
 */
@FunctionalInterface
public interface TurnObserver {
  /** Called on the thread that starts the turn. A turn that is refused has not started. */
  Observation started(Agent agent, Turn turn);

  /** One turn's events and end, in order, on a thread of their own. A slow one slows the CLI. */
  @FunctionalInterface
  interface Observation {
    default void event(Event event) {}

    /**
     * Called on the thread that is about to run a host tool, so that it can set that thread's
     * context. It may come before or after the call's {@link Event.ToolStarted}, and beside the
     * other methods.
     *
     * @return what is closed on the same thread when the tool is done
     */
    default AutoCloseable hostTool(HostTool tool, Json input) {
      return () -> {};
    }

    /**
     * Called once, before the result reaches anyone else. After a cancel or a timeout, the result
     * waits only 2 seconds for it.
     */
    void ended(TurnResult result);
  }
}
