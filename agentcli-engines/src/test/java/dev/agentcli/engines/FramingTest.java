package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Output as CLIs really print it, on every engine. */
class FramingTest {
  @ParameterizedTest
  @EnumSource
  void aGoodRunHasItsAnswerSessionToolAndDisjointUsage(Wire wire) {
    Replay replay = new Replay(wire, wire.goodRun());
    TurnResult result = replay.run();

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(result.warnings()).isEmpty();
    assertThat(result.session().map(Session::id)).hasValue(wire.sessionId());
    assertThat(replay.events(Event.ToolFinished.class))
        .extracting(Event.ToolFinished::output)
        .containsExactly("OUTPUT");
    assertThat(result.usage().inputTokens()).hasValue(60);
    assertThat(result.usage().cachedInputTokens()).hasValue(40);
    assertThat(result.usage().totalTokens()).hasValue(120);
    assertThat(result.usage().costUsd()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void bomCrlfBlankLinesEscapesAndNoLastLineEndAreOrdinary(Wire wire) {
    String dressed =
        "\uFEFF\u001b]0;title\u0007\u001b[2K"
            + wire.goodRun().strip().replace("\n", "\r\n\r\n \n\u001b[0m");
    TurnResult result = new Replay(wire, dressed).run();

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(result.warnings()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void logLinesAreWarningsAndNeverAffectTheNextLine(Wire wire) {
    TurnResult result = new Replay(wire, wire.goodRun().replace("\n", "\nDEBUG x\n{\n42\n")).run();

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(result.warnings()).hasSize(3 * wire.records().size());
  }

  @ParameterizedTest
  @EnumSource
  void loneSurrogatesInvalidBytesAndDuplicateKeysAreRead(Wire wire) {
    String bytes = new String(wire.goodRun().getBytes(UTF_8), ISO_8859_1);
    Replay replay =
        new Replay(
            wire,
            bytes.replace("OUTPUT\"", "a\u00ff\\ud83d\",\"x\":1,\"x\":2").getBytes(ISO_8859_1));

    assertThat(replay.run().text()).isEqualTo(Wire.ANSWER);
    assertThat(replay.events(Event.ToolFinished.class).get(0).output()).isEqualTo("a\uFFFD\ud83d");
  }

  @ParameterizedTest
  @EnumSource
  void anOversizedToolResultIsReportedAndTheTurnGoesOn(Wire wire) {
    TurnResult result =
        new Replay(wire, wire.goodRun().replace("OUTPUT", "x".repeat(5000)))
            .agent()
            .maxRecordBytes(2000)
            .build()
            .run("question");

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(result.warnings()).singleElement().asString().contains("over the limit");
  }

  @ParameterizedTest
  @EnumSource
  void anOversizedAnswerFailsTheTurn(Wire wire) {
    Replay replay = new Replay(wire, wire.goodRun().replace(Wire.ANSWER, "x".repeat(5000)));
    assertThat(Replay.ending(replay.agent().maxRecordBytes(2000).build().run("question")))
        .isEqualTo("PROTOCOL");
  }

  @ParameterizedTest
  @EnumSource
  void aTruncatedLastRecordFailsTheTurn(Wire wire) {
    assertThat(
            Replay.ending(
                new Replay(wire, wire.goodRun().substring(0, wire.goodRun().length() - 9)).run()))
        .isEqualTo("PROTOCOL");
  }

  @ParameterizedTest
  @EnumSource
  void noOutputIsAProtocolFailureWithVersionAndStderr(Wire wire) {
    TurnResult result = new Replay(wire, "").exiting(0, "\u001b[31mno terminal\u001b[0m\n").run();

    assertThat(Replay.ending(result)).isEqualTo("PROTOCOL");
    assertThat(result.failure().orElseThrow().stderr()).isEqualTo("no terminal");
    assertThat(wire.version).contains(result.cliVersion());
    assertThat(result.cliVersion()).isNotEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aChangedFormatOrFlagFailsClearly(Wire wire) {
    assertThat(
            Replay.of(wire, "{'id':'0','msg':{'type':'task_complete'}}")
                .run()
                .failure()
                .orElseThrow()
                .toString())
        .contains("PROTOCOL", "recognised");
    assertThat(
            new Replay(wire, "")
                .exiting(2, "unexpected argument")
                .run()
                .failure()
                .orElseThrow()
                .toString())
        .contains("CLI_ERROR", "unexpected argument");
  }

  @ParameterizedTest
  @EnumSource
  void aNonZeroExitAfterACleanFinishIsAWarning(Wire wire) {
    TurnResult result = new Replay(wire, wire.goodRun()).exiting(1, "").run();

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(result.warnings()).singleElement().asString().contains("exit code 1");
  }

  @ParameterizedTest
  @EnumSource
  void aResumeThatIsGivenAnotherIdIsSessionNotFound(Wire wire) {
    TurnResult result =
        new Replay(wire, wire.goodRun())
            .run(
                Prompt.of("go on")
                    .resuming(Session.of(wire.engine, wire.sessionId().replaceAll("1$", "2"))));

    assertThat(Replay.ending(result)).isEqualTo("SESSION_NOT_FOUND");
    assertThat(result.session()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void theSessionIsKnownAtOnceAndSurvivesACancel(Wire wire) {
    Replay replay = new Replay(wire, wire.records().get(0)).stayingAlive();
    try (Turn turn = replay.agent().build().start("question")) {
      assertThat(turn.events().iterator().next()).isInstanceOf(Event.SessionStarted.class);
      assertThat(turn.session().map(Session::id)).hasValue(wire.sessionId());
      turn.cancel();
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(turn.result().session().map(Session::id)).hasValue(wire.sessionId());
    }
  }

  @ParameterizedTest
  @EnumSource
  void theModelsOwnTextNeverClassifiesTheTurn(Wire wire) {
    String text = "API Error: 401 invalid api key, rate limit, quota exceeded";
    assertThat(new Replay(wire, wire.goodRun().replace(Wire.ANSWER, text)).run().text())
        .isEqualTo(text);
  }
}
