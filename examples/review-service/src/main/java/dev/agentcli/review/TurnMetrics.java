package dev.agentcli.review;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

/** Reports every turn to Micrometer. */
@Component
class TurnMetrics implements TurnObserver {
  private final MeterRegistry registry;
  private final AtomicInteger active = new AtomicInteger();

  TurnMetrics(MeterRegistry registry) {
    this.registry = registry;
    registry.gauge("agent.turns.active", active);
  }

  @Override
  public Observation started(Agent agent, Turn turn) {
    Tags engine = Tags.of("engine", agent.engine());
    active.incrementAndGet();
    return new Observation() {
      @Override
      public void event(Event event) {
        if (event instanceof Event.ToolStarted tool) {
          registry.counter("agent.tools", engine.and("kind", tool.kind().name())).increment();
        }
      }

      @Override
      public void ended(TurnResult result) {
        active.decrementAndGet();
        Tags verdict =
            engine
                .and("outcome", result.outcome().name())
                .and(
                    "failure",
                    result.failure().map(failure -> failure.kind().name()).orElse("none"));
        registry.timer("agent.turns", verdict).record(result.duration());
        Usage usage = result.usage();
        usage
            .totalTokens()
            .ifPresent(
                tokens -> registry.counter("agent.tokens", engine).increment((double) tokens));
        usage
            .costUsd()
            .ifPresent(
                usd -> registry.counter("agent.cost.usd", engine).increment(usd.doubleValue()));
      }
    };
  }
}
