package dev.agentcli.telemetry;

import dev.agentcli.Agent;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Tracer;

/**
 * Makes a span for each turn and tool call, by OpenTelemetry's conventions for generative AI. A
 * turn's span is a child of the span that is current where it starts, and a host tool's span is
 * current while its code runs. Immutable. It needs {@code io.opentelemetry:opentelemetry-api}.
 *
 * <pre>{@code
 * builder.observer(OpenTelemetryObserver.of(openTelemetry));
 * }</pre>
 */
public final class OpenTelemetryObserver implements TurnObserver {
  private final Tracer tracer;
  private final boolean content;

  private OpenTelemetryObserver(Tracer tracer, boolean content) {
    this.tracer = tracer;
    this.content = content;
  }

  /** An observer that records nothing that a user, a model or a tool wrote. */
  public static OpenTelemetryObserver of(OpenTelemetry openTelemetry) {
    return new OpenTelemetryObserver(openTelemetry.getTracer("dev.agentcli"), false);
  }

  /**
   * An observer that also records prompts, answers, the input and output of tools, and the messages
   * of failures. These can hold source code and personal data. Secrets are masked as in events.
   */
  public OpenTelemetryObserver withContent() {
    return new OpenTelemetryObserver(tracer, true);
  }

  @Override
  public Observation started(Agent agent, Turn turn) {
    return new TurnSpan(tracer, content, agent.engine(), turn);
  }
}
