package dev.agentcli.telemetry;

import dev.agentcli.Event;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.internal.turn.RunningTurn;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;

/** The {@code invoke_agent} span of one turn. */
final class TurnSpan implements TurnObserver.Observation {
  private final boolean content;
  private final Span span;
  private final ToolSpans tools;

  TurnSpan(Tracer tracer, boolean content, String engine, Turn turn) {
    this.content = content;
    // A test, or an observer that wraps this one, may pass a turn of its own.
    RunningTurn.Origin origin =
        turn instanceof RunningTurn running
            ? running.origin()
            : new RunningTurn.Origin(
                Duration.ZERO, Optional.empty(), false, UnaryOperator.identity());
    SpanBuilder builder =
        tracer
            .spanBuilder("invoke_agent " + engine)
            .setSpanKind(SpanKind.CLIENT)
            .setStartTimestamp(Instant.now().minus(origin.ago()))
            .setAttribute("gen_ai.operation.name", "invoke_agent")
            .setAttribute("gen_ai.provider.name", provider(engine))
            .setAttribute("gen_ai.agent.name", engine);
    origin.model().ifPresent(model -> builder.setAttribute("gen_ai.request.model", model));
    if (origin.json()) {
      builder.setAttribute("gen_ai.output.type", "json");
    }
    span = builder.startSpan();
    if (content) {
      Json prompt = message("user", origin.mask().apply(turn.prompt().text()));
      span.setAttribute("gen_ai.input.messages", Json.of(List.of(prompt)).toString());
    }
    tools = new ToolSpans(tracer, content, engine, Context.current().with(span));
  }

  /** The conventions ask for the best guess, which a gateway may make wrong. */
  private static String provider(String engine) {
    return switch (engine) {
      case "claude" -> "anthropic";
      case "codex" -> "openai";
      case "gemini", "antigravity" -> "gcp.gen_ai";
      default -> engine;
    };
  }

  private static Json message(String role, String text) {
    return Json.object(
        "role", role, "parts", List.of(Json.object("type", "text", "content", text)));
  }

  @Override
  public void event(Event event) {
    if (event instanceof Event.ToolStarted tool) {
      tools.started(tool);
    } else if (event instanceof Event.ToolFinished tool) {
      tools.finished(tool);
    } else if (event instanceof Event.ToolDecided tool) {
      tools.decided(tool);
    } else if (event instanceof Event.Retry) {
      span.addEvent("agentcli.retry");
    } else if (event instanceof Event.Compacted) {
      span.addEvent("agentcli.compacted");
    }
  }

  @Override
  public AutoCloseable hostTool(HostTool tool, Json input) {
    return tools.run(tool, input);
  }

  @Override
  public void ended(TurnResult result) {
    tools.end();
    span.setAttribute("agentcli.outcome", Labels.of(result.outcome()));
    result
        .session()
        .ifPresent(session -> span.setAttribute("gen_ai.conversation.id", session.id()));
    result.model().ifPresent(model -> span.setAttribute("gen_ai.response.model", model));
    if (!result.cliVersion().isEmpty()) {
      span.setAttribute("gen_ai.agent.version", result.cliVersion());
    }
    record(result.usage());
    if (result.outcome() == Outcome.TIMED_OUT) {
      span.setAttribute("error.type", "timeout").setStatus(StatusCode.ERROR);
    }
    // A failure's message can quote the model or the prompt.
    result
        .failure()
        .ifPresent(
            failure ->
                span.setAttribute("error.type", Labels.of(failure.kind()))
                    .setStatus(StatusCode.ERROR, content ? failure.message() : ""));
    if (content && result.isCompleted()) {
      Json answer = message("assistant", result.text()).with("finish_reason", "stop");
      span.setAttribute("gen_ai.output.messages", Json.of(List.of(answer)).toString());
    }
    span.end();
  }

  /** The counts of {@link Usage} are disjoint, and the conventions' totals include their parts. */
  private void record(Usage usage) {
    sum(
        "gen_ai.usage.input_tokens",
        usage.inputTokens(),
        usage.cachedInputTokens(),
        usage.cacheWriteTokens());
    sum("gen_ai.usage.cache_read.input_tokens", usage.cachedInputTokens());
    sum("gen_ai.usage.cache_write.input_tokens", usage.cacheWriteTokens());
    sum("gen_ai.usage.output_tokens", usage.outputTokens(), usage.reasoningTokens());
    sum("gen_ai.usage.reasoning.output_tokens", usage.reasoningTokens());
    usage.costUsd().ifPresent(usd -> span.setAttribute("agentcli.cost.usd", usd.doubleValue()));
  }

  private void sum(String name, OptionalLong... counts) {
    Arrays.stream(counts)
        .flatMapToLong(OptionalLong::stream)
        .reduce(Long::sum)
        .ifPresent(tokens -> span.setAttribute(name, tokens));
  }
}
