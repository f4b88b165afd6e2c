package dev.agentcli.engines;

import static dev.agentcli.engines.Wire.ANTIGRAVITY;
import static dev.agentcli.engines.Wire.CLAUDE;
import static dev.agentcli.engines.Wire.CODEX;
import static dev.agentcli.engines.Wire.OPENCODE_1;
import static dev.agentcli.engines.Wire.OPENCODE_2;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The false successes and false failures of each CLI, on authored records. */
class VerdictTest {
  private static String start(Wire wire) {
    return wire.records().get(0).strip();
  }

  @Nested
  class Claude {
    private String text(String id, String text) {
      return "{'type':'assistant','message':{'id':'"
          + id
          + "','usage':{'input_tokens':50},'content':[{'type':'text','text':'"
          + text
          + "'}]}}";
    }

    private String result(String text) {
      return "{'type':'result','subtype':'success','is_error':false,'result':'"
          + text
          + "','usage':{'input_tokens':50}}";
    }

    @Test
    void isErrorOutranksSubtypeAndExitCodeAndItsTextIsNoAnswer() {
      TurnResult result =
          Replay.of(
                  CLAUDE,
                  start(CLAUDE),
                  "{'type':'assistant','error':'rate_limit','message':{'model':'<synthetic>','content':[{'type':'text','text':'Limited'}]}}",
                  "{'type':'result','subtype':'success','is_error':true,'result':'Limited'}")
              .run();

      assertThat(result.failure()).hasValue(Failure.of(Failure.Kind.RATE_LIMITED, "Limited"));
      assertThat(result.partialText()).isEmpty();
      assertThatThrownBy(result::text).hasMessageContaining("RATE_LIMITED");
    }

    @Test
    void theAnswerIsTheWholeLastMessageAndItsUsageCountsOnce() {
      TurnResult blocks =
          Replay.of(
                  CLAUDE,
                  start(CLAUDE),
                  text("m0", "Narration"),
                  text("m1", "One, "),
                  text("m1", "two"),
                  result("two"))
              .run();
      assertThat(blocks.text()).isEqualTo("One, two");
      assertThat(blocks.usage().inputTokens()).hasValue(50);

      String limit =
          "{'type':'stream_event','event':{'type':'message_delta','delta':{'stop_reason':'max_tokens'}}}";
      assertThat(
              Replay.of(
                      CLAUDE,
                      start(CLAUDE),
                      text("m1", "One, "),
                      limit,
                      text("m2", "two"),
                      result("two"))
                  .run()
                  .text())
          .isEqualTo("One, two");
      assertThat(Replay.of(CLAUDE, start(CLAUDE), text("m1", "Left out"), result("")).run().text())
          .isEqualTo("Left out");
    }

    @Test
    void aResultWithATaskOpenIsNotTheEnd() {
      String task =
          "{'type':'system','subtype':'task_started','task_id':'t','task_type':'local_agent'}";
      String done = "{'type':'system','subtype':'task_notification','task_id':'t'}";

      Replay open =
          Replay.of(CLAUDE, start(CLAUDE), task, text("m1", "A"), result("A")).stayingAlive();
      // Were the result taken as final, its verdict would stand against the deadline.
      assertThat(open.agent().idleTimeout(Duration.ofMillis(300)).build().run("question").outcome())
          .isEqualTo(Outcome.TIMED_OUT);
      assertThat(
              Replay.ending(
                  Replay.of(CLAUDE, start(CLAUDE), task, text("m1", "A"), result("A")).run()))
          .isEqualTo("INCOMPLETE");
      TurnResult both =
          Replay.of(
                  CLAUDE,
                  start(CLAUDE),
                  task,
                  text("m1", "A"),
                  result("A"),
                  done,
                  text("m2", "B"),
                  result("B"))
              .run();
      assertThat(both.text()).isEqualTo("B");
      assertThat(both.usage().inputTokens()).hasValue(100);
    }

    @Test
    void rejectedCredentialsEndTheTurnUnlessARetryWorks() {
      String retry =
          "{'type':'system','subtype':'api_retry','error_status':401,'error':'authentication_failed'}";
      assertThat(
              Replay.ending(
                  Replay.of(CLAUDE, start(CLAUDE), retry, retry, retry).stayingAlive().run()))
          .isEqualTo("AUTHENTICATION");
      assertThat(Replay.ending(Replay.of(CLAUDE, start(CLAUDE), retry).stayingAlive().run()))
          .isEqualTo("AUTHENTICATION");
      assertThat(Replay.of(CLAUDE, start(CLAUDE), retry, text("m1", "A"), result("A")).run().text())
          .isEqualTo("A");
    }

    @Test
    void aRequestThatNobodyCanAnswerFindsStdinClosed() throws Exception {
      Replay replay =
          Replay.of(
              CLAUDE,
              start(CLAUDE),
              "{'type':'control_request','request_id':'r','request':{'subtype':'new'}}",
              text("m1", "A"),
              result("A"));
      assertThat(replay.run(Prompt.of("half \ud83d\r\n")).text()).isEqualTo("A");
      assertThat(replay.stdin())
          .doesNotContain("\r")
          .endsWith("}\n")
          .contains("half \uFFFD\\r\\n", "\"client_composed\":true");
    }

    @Test
    void aSubagentsEventsNameTheirParentAndAreNoAnswer() {
      Replay replay =
          Replay.of(
              CLAUDE,
              start(CLAUDE),
              text("m1", "Main"),
              text("s1", "Inner")
                  .replace(
                      "{'type':'assistant',", "{'type':'assistant','parent_tool_use_id':'t9',"),
              result("Main"));
      assertThat(replay.run().text()).isEqualTo("Main");
      assertThat(replay.events(Event.Message.class))
          .extracting(Event::parent)
          .containsExactly(Optional.empty(), Optional.of("t9"));
    }
  }

  @Nested
  class Codex {
    @Test
    void errorsAreProvisional() {
      String error =
          CODEX.lines(
              "{'type':'error','message':'Reconnecting... 1/5 (stream disconnected before completion)'}");
      List<String> records = CODEX.records();
      records.add(1, error.repeat(3));
      Replay replay = new Replay(CODEX, String.join("", records));

      assertThat(replay.run().text()).isEqualTo(Wire.ANSWER);
      assertThat(replay.events(Event.Retry.class)).hasSize(3);
    }

    @Test
    void usageOnResumeIsWhatTheTotalsGrewByOrUnknown() {
      Session first = new Replay(CODEX, CODEX.goodRun()).run().session().orElseThrow();
      String second = CODEX.goodRun().replace(":100,", ":250,");

      assertThat(
              new Replay(CODEX, second)
                  .run(Prompt.of("more").resuming(Session.parse(first.token())))
                  .usage()
                  .inputTokens())
          .hasValue(150);
      assertThat(
              new Replay(CODEX, second)
                  .run(Prompt.of("more").resuming(Session.of("codex", first.id())))
                  .usage()
                  .hasFigures())
          .isFalse();
      Session afterFailure =
          new Replay(CODEX, CODEX.records().get(0))
              .run(Prompt.of("more").resuming(first))
              .session()
              .orElseThrow();
      assertThat(
              new Replay(CODEX, second)
                  .run(Prompt.of("more").resuming(afterFailure))
                  .usage()
                  .hasFigures())
          .isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1, TIMED_OUT", "2, AUTHENTICATION"})
    void oneRejectionIsNoProofWhereARetryWorksInSilence(int rejections, String ending) {
      String error =
          CODEX.lines(
              "{'type':'error','message':'Reconnecting... 1/5 (unexpected status 401 Unauthorized)'}");
      Replay replay =
          new Replay(CODEX, start(CODEX) + "\n" + error.repeat(rejections)).stayingAlive();

      assertThat(
              Replay.ending(
                  replay
                      .agent()
                      .idleTimeout(Duration.ofSeconds(rejections == 1 ? 8 : 60))
                      .build()
                      .run("question")))
          .isEqualTo(ending);
    }

    @Test
    void aRateLimitSaysWhenToRetry() {
      TurnResult result =
          Replay.of(
                  CODEX,
                  start(CODEX),
                  "{'type':'turn.failed','error':{'message':'rate limit exceeded: Please try again in 1.5s.'}}")
              .run();
      assertThat(result.failure().flatMap(Failure::retryAfter)).hasValue(Duration.ofMillis(1500));
    }
  }

  @Nested
  class OpenCode {
    @ParameterizedTest
    @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
    void aStreamThatStopsBetweenStepsIsIncomplete(Wire wire) {
      assertThat(
              Replay.ending(new Replay(wire, String.join("", wire.records().subList(0, 3))).run()))
          .isEqualTo("INCOMPLETE");
    }

    @ParameterizedTest
    @EnumSource(names = "OPENCODE_2")
    void aFinishedTextAndExitZeroCountWithoutTheLastStepFinish(Wire wire) {
      String cut =
          String.join("", wire.records().subList(0, 5))
              .replace("\"tool-calls\"", "\"tool-calls\",\"tokens\":{\"input\":5}");
      TurnResult result = new Replay(wire, cut).run();

      assertThat(result.text()).isEqualTo(Wire.ANSWER);
      assertThat(result.warnings()).singleElement().asString().contains("step_finish");
      assertThat(result.usage().partial()).isTrue();
      assertThat(Replay.ending(new Replay(wire, cut).exiting(1, "").run())).isEqualTo("INCOMPLETE");
    }

    @Test
    void aLaterCleanFinishClearsAnError() {
      String error =
          OPENCODE_2.lines(
              "{'type':'error','error':{'type':'provider.invalid-output','message':'cut'}}");
      assertThat(new Replay(OPENCODE_2, error + OPENCODE_2.goodRun()).exiting(1, "").run().text())
          .isEqualTo(Wire.ANSWER);
      assertThat(
              Replay.ending(
                  new Replay(OPENCODE_2, OPENCODE_2.goodRun() + error).exiting(1, "").run()))
          .isEqualTo("PROVIDER_ERROR");
    }

    @Test
    void onlyAStartThatReachedNoModelIsTriedAgain() {
      Iterator<String> runs =
          List.of(
                  OPENCODE_2.lines(
                      "{'type':'error','sessionID':'','error':{'type':'unknown','message':'Standalone server exited before reporting readiness'}}"),
                  OPENCODE_2.goodRun())
              .iterator();
      Replay falseStart =
          new Replay(OPENCODE_2, () -> new ByteArrayInputStream(runs.next().getBytes(UTF_8)));
      assertThat(falseStart.run().text()).isEqualTo(Wire.ANSWER);
      assertThat(falseStart.turns).hasSize(2);

      Replay midTurn = Replay.of(OPENCODE_1, start(OPENCODE_1)).exiting(0, "database is locked");
      assertThat(Replay.ending(midTurn.run())).isEqualTo("INCOMPLETE");
      assertThat(midTurn.turns).hasSize(1);
    }

    @Test
    void aSilentStallMeetsTheIdleLimit() {
      Replay replay =
          Replay.of(OPENCODE_1, start(OPENCODE_1)).exiting(0, "usage limit\n").stayingAlive();
      assertThat(
              replay.agent().idleTimeout(Duration.ofMillis(200)).build().run("question").deadline())
          .hasValue(TurnResult.Deadline.IDLE);
    }
  }

  @Nested
  class Antigravity {
    private String result(String fields) {
      return "{'event':'result','result':{'conversation_id':'ID'," + fields + "}}";
    }

    @Test
    void successAfterADenialIsPermissionDenied() {
      TurnResult result =
          Replay.of(
                  ANTIGRAVITY,
                  start(ANTIGRAVITY),
                  result(
                      "'status':'SUCCESS','response':'','denied_actions':[{'action':'command','display_name':'RunCommand'}]"))
              .run();
      assertThat(Replay.ending(result)).isEqualTo("PERMISSION_DENIED");
      assertThat(result.denials()).containsExactly(new Denial("command", "RunCommand"));

      assertThat(
              Replay.ending(
                  new Replay(ANTIGRAVITY, ANTIGRAVITY.goodRun())
                      .exiting(0, "jetski: no output produced")
                      .run()))
          .isEqualTo("PERMISSION_DENIED");
    }

    @Test
    void successAfterItsOwnTimeoutIsATimeout() {
      TurnResult result =
          new Replay(ANTIGRAVITY, ANTIGRAVITY.goodRun())
              .exiting(0, "[agy] print timeout after 5m0s\n")
              .run();
      assertThat(result.deadline()).hasValue(TurnResult.Deadline.ENGINE);
      assertThat(result.partialText()).isEqualTo(Wire.ANSWER);

      assertThat(
              Replay.of(
                      ANTIGRAVITY,
                      result(
                          "'status':'SUCCESS','response':'Half','finished_reason':'print_timeout'"))
                  .run()
                  .outcome())
          .isEqualTo(Outcome.TIMED_OUT);
    }

    @Test
    void successWithNoAnswerIsIncomplete() {
      assertThat(
              Replay.ending(
                  Replay.of(
                          ANTIGRAVITY,
                          start(ANTIGRAVITY),
                          result("'status':'SUCCESS','response':''"))
                      .run()))
          .isEqualTo("INCOMPLETE");
    }

    @Test
    void anUnknownConversationNeverGetsThePrompt() throws Exception {
      Replay replay = Replay.of(ANTIGRAVITY, start(ANTIGRAVITY)).stayingAlive();
      assertThat(Replay.ending(replay.run(Prompt.of("go on").resuming(Session.of("agy", "other")))))
          .isEqualTo("SESSION_NOT_FOUND");
      assertThat(replay.stdin()).isEmpty();
    }

    @Test
    void aPromptThatWouldBeCutIsRefused() {
      assertThatThrownBy(() -> new Replay(ANTIGRAVITY, "").run(Prompt.of("é".repeat(90_001))))
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("180,000 bytes");
    }

    @Test
    void theOneObjectOutputIsAccepted() {
      TurnResult result =
          Replay.of(
                  ANTIGRAVITY,
                  "{'conversation_id':'ID','status':'SUCCESS','response':'Fine','usage':{'input_tokens':7}}")
              .run();
      assertThat(result.text()).isEqualTo("Fine");
      assertThat(result.usage().inputTokens()).hasValue(7);
      assertThat(result.session()).isPresent();
    }

    @ParameterizedTest
    @CsvSource({
      "authentication failed or timed out, '', AUTHENTICATION",
      "Authentication expired, UNAUTHENTICATED, AUTHENTICATION",
      "Individual quota reached. Resets in 4h53m54s, RESOURCE_EXHAUSTED, QUOTA_EXHAUSTED",
      "Your credits balance is too low, '', QUOTA_EXHAUSTED",
      "Slow down, RESOURCE_EXHAUSTED, RATE_LIMITED",
      "The model broke, INTERNAL, PROVIDER_ERROR"
    })
    void errorsHaveTheirKinds(String error, String status, Failure.Kind kind) {
      String stderr =
          status.isEmpty() ? "" : "AGY_ERROR: " + Json.object("status", status, "retryable", true);
      Failure failure =
          Replay.of(ANTIGRAVITY, result("'status':'ERROR','error':'" + error + "'"))
              .exiting(3, stderr)
              .run()
              .failure()
              .orElseThrow();

      assertThat(failure.kind()).isEqualTo(kind);
      assertThat(failure.retryAfter())
          .isEqualTo(
              Optional.of(Duration.parse("PT4H53M54S")).filter(delay -> error.contains("Resets")));
    }
  }
}
