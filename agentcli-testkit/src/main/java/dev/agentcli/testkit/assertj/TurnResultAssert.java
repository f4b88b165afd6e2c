package dev.agentcli.testkit.assertj;

import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.PathText;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractObjectAssert;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.Assertions;

/** Assertions on how a turn ended. A failure's message says how it did end. */
public final class TurnResultAssert extends AbstractObjectAssert<TurnResultAssert, TurnResult> {
  TurnResultAssert(TurnResult result) {
    super(result, TurnResultAssert.class);
  }

  public TurnResultAssert isCompleted() {
    return hasOutcome(Outcome.COMPLETED);
  }

  public TurnResultAssert isCancelled() {
    return hasOutcome(Outcome.CANCELLED);
  }

  public TurnResultAssert isTimedOut() {
    return hasOutcome(Outcome.TIMED_OUT);
  }

  public TurnResultAssert hasFailed(Failure.Kind kind) {
    return expect("fail as " + kind, r -> r.failure().filter(f -> f.kind() == kind).isPresent());
  }

  /** The turn failed, and says that another try can help. */
  public TurnResultAssert isRetryable() {
    return expect("be retryable", r -> r.failure().filter(Failure::retryable).isPresent());
  }

  /** The turn completed with exactly this answer. */
  public TurnResultAssert hasText(String text) {
    text().isEqualTo(text);
    return this;
  }

  /** Asserts that the turn completed, and goes on with its answer. */
  public AbstractStringAssert<?> text() {
    isCompleted();
    return Assertions.assertThat(actual.text()).as("the answer");
  }

  public TurnResultAssert hasSession() {
    return expect("have a session", result -> result.session().isPresent());
  }

  public TurnResultAssert hasUsage(long inputTokens, long outputTokens) {
    isNotNull();
    Assertions.assertThat(List.of(actual.usage().inputTokens(), actual.usage().outputTokens()))
        .as("input and output tokens")
        .containsExactly(OptionalLong.of(inputTokens), OptionalLong.of(outputTokens));
    return this;
  }

  /** The CLI reported changes to these files and no other. A relative path matches by its end. */
  public TurnResultAssert hasChangedFiles(String... paths) {
    isNotNull();
    List<String> reported =
        actual.changedFiles().stream()
            .map(
                file ->
                    Stream.of(paths)
                        .filter(
                            entryName -> PathText.parse(file).endsWith(PathText.parse(entryName)))
                        .max(Comparator.comparingInt(String::length))
                        .orElse(file))
            .toList();
    Assertions.assertThat(reported).as("the changed files").containsExactlyInAnyOrder(paths);
    return this;
  }

  public TurnResultAssert hasNoWarnings() {
    isNotNull();
    Assertions.assertThat(actual.warnings()).as("the warnings").isEmpty();
    return this;
  }

  public TurnResultAssert leftNoProcess() {
    return expect("leave no process", result -> result.cleanup().isClean());
  }

  private TurnResultAssert hasOutcome(Outcome outcome) {
    return expect("be " + outcome, result -> result.outcome() == outcome);
  }

  private TurnResultAssert expect(String what, Predicate<TurnResult> condition) {
    isNotNull();
    if (!condition.test(actual)) {
      String stderr = actual.failure().map(Failure::stderr).orElse("");
      failWithMessage(
          "Expected the turn to %s, but it is %s%s",
          what, actual, stderr.isEmpty() ? "" : "\nIts stderr ends:\n" + stderr);
    }
    return this;
  }
}
