package dev.agentcli.telemetry;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Measures turns, tool calls, tokens and cost, in meters whose names start with {@code agentcli.}.
 * Thread-safe. It needs {@code io.micrometer:micrometer-core}.
 *
 * <pre>{@code
 * builder.observer(MicrometerObserver.of(registry));
 * }</pre>
 */
public final class MicrometerObserver implements TurnObserver {
  private final MeterRegistry registry;

  private MicrometerObserver(MeterRegistry registry) {
    this.registry = registry;
  }

  public static MicrometerObserver of(MeterRegistry registry) {
    return new MicrometerObserver(requireNonNull(registry, "registry"));
  }

  @Override
  public Observation started(Agent agent, Turn turn) {
    return new Meters(Tags.of("engine", agent.engine()));
  }

  private final class Meters implements Observation {
    private final Tags engine;
    private final LongTaskTimer.Sample active;
    private final Map<String, Timer.Sample> tools = new HashMap<>();

    Meters(Tags engine) {
      this.engine = engine;
      active =
          LongTaskTimer.builder("agentcli.turns.active")
              .description("Turns that are running")
              .tags(engine)
              .register(registry)
              .start();
    }

    @Override
    public void event(Event event) {
      if (event instanceof Event.ToolStarted tool) {
        tools.put(tool.id(), Timer.start(registry));
      } else if (event instanceof Event.ToolFinished tool) {
        requireNonNull(tools.remove(tool.id()))
            .stop(
                Timer.builder("agentcli.tools")
                    .description("Tool calls that have ended")
                    .tags(engine)
                    .tag("kind", Labels.of(tool.kind()))
                    .tag("status", Labels.of(tool.status()))
                    .register(registry));
      }
    }

    @Override
    public void ended(TurnResult result) {
      active.stop();
      Timer.builder("agentcli.turns")
          .description("Turns that have ended")
          .tags(engine)
          .tag("outcome", Labels.of(result.outcome()))
          .tag("failure", result.failure().map(failure -> Labels.of(failure.kind())).orElse("none"))
          .register(registry)
          .record(result.duration());
      Tags model = engine.and("model", result.model().orElse("unknown"));
      Usage usage = result.usage();
      count(model, "input", usage.inputTokens());
      count(model, "cache_read", usage.cachedInputTokens());
      count(model, "cache_write", usage.cacheWriteTokens());
      count(model, "output", usage.outputTokens());
      count(model, "reasoning", usage.reasoningTokens());
      usage
          .costUsd()
          .ifPresent(
              usd ->
                  Counter.builder("agentcli.cost")
                      .description("The CLI's own estimate")
                      .baseUnit("usd")
                      .tags(model)
                      .register(registry)
                      .increment(usd.doubleValue()));
    }

    private void count(Tags model, String type, OptionalLong tokens) {
      if (tokens.isPresent()) {
        Counter.builder("agentcli.tokens")
            .description("Tokens, each under one type")
            .tags(model)
            .tag("type", type)
            .register(registry)
            .increment((double) tokens.getAsLong());
      }
    }
  }
}
