package dev.agentcli.testkit;

import static dev.agentcli.testkit.assertj.AgentAssertions.assertThat;
import static dev.agentcli.testkit.assertj.AgentAssertions.assertThatEvents;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class AssertionsTest {
  private static final TurnResult DONE = Results.completed("Fine");
  private static final TurnResult LIMITED = Results.rateLimited(Duration.ofSeconds(1));
  private static final TurnResult MESSY =
      TurnResult.builder(Outcome.COMPLETED)
          .changedFiles(List.of("/repo/src/A.java"))
          .warnings(List.of("Odd"))
          .cleanup(Cleanup.unconfirmed(List.of(7L), "Stuck"))
          .build();
  private static final List<Event> EVENTS =
      List.of(
          new Event.ToolStarted(
              ToolCall.of("1", ToolCall.Kind.READ, "r", Json.MISSING),
              Optional.empty(),
              Json.MISSING),
          new Event.ToolFinished(
              "1",
              ToolCall.Kind.READ,
              "r",
              Event.ToolFinished.Status.FAILED,
              "",
              OptionalInt.empty(),
              Optional.empty(),
              Json.MISSING),
          new Event.Message("m", "Fine", Optional.empty(), Json.MISSING));

  @Test
  void passOnWhatIsTrue() {
    assertThat(DONE).hasText("Fine").hasSession().hasUsage(100, 20).hasNoWarnings().leftNoProcess();
    assertThat(LIMITED).hasFailed(Failure.Kind.RATE_LIMITED).isRetryable();
    assertThat(Results.cancelled()).isCancelled();
    assertThat(Results.timedOut(TurnResult.Deadline.IDLE)).isTimedOut();
    assertThat(MESSY).hasChangedFiles("src/A.java");
    assertThatEvents(EVENTS)
        .hasKindsInOrder(Event.ToolStarted.class, Event.Message.class)
        .hasMessages("Fine")
        .hasTools(ToolCall.Kind.READ);
  }

  @Test
  void failOnWhatIsFalseAndSayWhatIs() {
    fails(() -> assertThat(LIMITED).hasText(""), "RATE_LIMITED: Rate limited");
    fails(() -> assertThat(DONE).hasText("Bad"), "Fine");
    fails(() -> assertThat(DONE).isCancelled(), "COMPLETED");
    fails(() -> assertThat(DONE).isTimedOut(), "COMPLETED");
    fails(() -> assertThat(DONE).hasUsage(100, 21), "20");
    fails(() -> assertThat(LIMITED).hasFailed(Failure.Kind.REFUSED), "RATE_LIMITED");
    fails(() -> assertThat(Results.failed(Failure.Kind.REFUSED, "100%")).isRetryable(), "100%");
    fails(() -> assertThat(MESSY).hasSession(), "session");
    fails(() -> assertThat(MESSY).hasChangedFiles("B.java"), "A.java");
    fails(() -> assertThat(MESSY).hasNoWarnings(), "Odd");
    fails(() -> assertThat(MESSY).leftNoProcess(), "Stuck");
    fails(
        () ->
            assertThatEvents(EVENTS).hasKindsInOrder(Event.Message.class, Event.ToolStarted.class),
        "kinds");
    fails(() -> assertThatEvents(EVENTS).hasMessages("Bad"), "Fine");
    fails(() -> assertThatEvents(EVENTS).hasTools(), "READ");
    fails(() -> assertThatEvents(EVENTS).hasNoFailedTool(), "FAILED");
  }

  @Test
  void changedFilesMayShareAName() {
    TurnResult result =
        TurnResult.builder(Outcome.COMPLETED)
            .changedFiles(List.of("/repo/pom.xml", "/repo/core/pom.xml"))
            .build();

    assertThat(result).hasChangedFiles("pom.xml", "core/pom.xml");
    fails(() -> assertThat(result).hasChangedFiles("pom.xml", "web/pom.xml"), "web/pom.xml");
  }

  private static void fails(Runnable assertion, String message) {
    assertThatThrownBy(assertion::run)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }
}
