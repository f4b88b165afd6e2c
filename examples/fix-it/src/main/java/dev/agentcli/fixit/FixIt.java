package dev.agentcli.fixit;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Changes;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.failsafe.Failsafe;
import dev.failsafe.Fallback;
import dev.failsafe.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Asks each agent in turn to make the tests pass. Only a change that does so stays on the disk. */
record FixIt(Tests tests, Consumer<String> log) {
  private static final Duration USUAL_WAIT = Duration.ofSeconds(5);
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);

  /** One try: the change if it was kept, and the wait after which another try could do better. */
  private record Attempt(Optional<Changes> fix, Optional<Duration> retryAfter) {
    static final Attempt FAILED = new Attempt(Optional.empty(), Optional.empty());
  }

  Optional<Changes> fix(List<Agent.Builder> agents, String failure) {
    Prompt prompt =
        Prompt.of(
            """
            `%s` fails. Fix the cause, not the tests, and run it to check your fix. It printed:

            %s"""
                .formatted(tests.command(), failure));
    return withFallback(agents, prompt).fix;
  }

  private Attempt withFallback(List<Agent.Builder> agents, Prompt prompt) {
    if (agents.isEmpty()) {
      return Attempt.FAILED;
    }
    Agent agent =
        agents
            .get(0)
            .directory(tests.directory())
            .access(Access.WORKSPACE_WRITE)
            .trackChanges(true)
            .timeout(Duration.ofMinutes(30))
            .build();
    Fallback<Attempt> nextEngine =
        Fallback.<Attempt>builder(() -> withFallback(agents.subList(1, agents.size()), prompt))
            .handleIf((attempt, thrown) -> thrown == null && attempt.fix.isEmpty())
            .build();
    RetryPolicy<Attempt> rateLimits =
        RetryPolicy.<Attempt>builder()
            .handleIf((attempt, thrown) -> thrown == null && attempt.retryAfter.isPresent())
            .withDelayFn(context -> context.getLastResult().retryAfter.orElseThrow())
            .withMaxRetries(2)
            .onRetryScheduled(
                next -> log.accept("Trying again in " + next.getDelay().toSeconds() + " s"))
            .build();
    return Failsafe.with(nextEngine, rateLimits).get(() -> attempt(agent, prompt));
  }

  /** A revert that fails is thrown, since no further try may start from unknown files. */
  private Attempt attempt(Agent agent, Prompt prompt) {
    log.accept("Asking " + agent.engine());
    TurnResult result;
    try {
      result = agent.run(prompt, this::show);
    } catch (AgentException couldNotRun) {
      log.accept(String.valueOf(couldNotRun.getMessage()));
      return Attempt.FAILED;
    }
    result.warnings().forEach(log);
    Changes changes =
        result.changes().orElseThrow(() -> new AgentException("The changes are not known"));
    if (result.isCompleted() && tests.failure().isEmpty()) {
      return new Attempt(Optional.of(changes), Optional.empty());
    }
    changes.revert();
    log.accept(
        result.isCompleted()
            ? "The tests still fail, so the change was reverted"
            : result.failure().map(Failure::toString).orElse(result.outcome().name()));
    return new Attempt(
        Optional.empty(),
        result
            .failure()
            .filter(Failure::retryable)
            .map(failure -> failure.retryAfter().orElse(USUAL_WAIT))
            .filter(wait -> wait.compareTo(LONGEST_WAIT) <= 0));
  }

  private void show(Event event) {
    if (event instanceof Event.ToolStarted started) {
      started.call().command().ifPresent(command -> log.accept("  $ " + command));
    }
  }
}
