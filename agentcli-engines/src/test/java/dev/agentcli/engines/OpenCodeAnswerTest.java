package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.TurnResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of the steps of OpenCode's {@code run} hold the answer. The records are authored. */
class OpenCodeAnswerTest {
  private static final String TOOL =
      "{'type':'tool_use','part':{'id':'c','callID':'c','tool':'read','state':{'status':'completed'}}}";
  private static final String GO_ON =
      "{'type':'text','part':{'synthetic':true,'metadata':{'compaction_continue':true},'text':'Go on'}}";
  private static final String OVERFLOW = "{'type':'error','error':{'name':'ContextOverflowError'}}";
  private static final String CUT = "{'type':'error','error':{'type':'provider.invalid-output'}}";

  private static String begin(String id, String text) {
    return "{'type':'step_start','sessionID':'ID','part':{'messageID':'%s'}}\n{'type':'text','part':{'messageID':'%1$s','text':'%s','time':{'end':1}}}"
        .formatted(id, text);
  }

  private static String end(String id, String reason) {
    return "{'type':'step_finish','part':{'messageID':'%s','reason':'%s','tokens':{'input':1}}}"
        .formatted(id, reason);
  }

  private static String step(String id, String text) {
    return begin(id, text) + "\n" + end(id, "stop");
  }

  private static TurnResult first(String... records) {
    return Replay.of(Wire.OPENCODE_1, records).run();
  }

  private static TurnResult second(String... records) {
    return Replay.of(Wire.OPENCODE_2, records).run();
  }

  @Test
  void aSummaryIsNoFinish() {
    assertThat(Replay.ending(first(step("m1", "Summary"), GO_ON))).isEqualTo("INCOMPLETE");
    assertThat(Replay.ending(first(OVERFLOW, step("m1", "Summary")))).isEqualTo("INCOMPLETE");
    assertThat(first(OVERFLOW, step("m1", "Summary"), GO_ON, step("m2", "Answer")).text())
        .isEqualTo("Answer");
  }

  @Test
  void anAnswerOutlastsTheCompactionThatFollowsItUnlessTheWorkGoesOn() {
    String compacted = String.join("\n", step("m1", "Answer"), step("m2", "Summary"), GO_ON);

    TurnResult idle = first(compacted, step("m3", "Nothing to add"));
    TurnResult busy =
        first(compacted, begin("m3", "More"), TOOL, end("m3", "tool-calls"), step("m4", "Better"));

    assertThat(idle.text()).isEqualTo("Answer");
    assertThat(idle.warnings()).singleElement().asString().contains("compacted");
    assertThat(busy.text()).isEqualTo("Better");
    assertThat(busy.warnings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tool-calls", "length"})
  void aStepThatDidNotFinishIsNoAnswerBeforeACompaction(String reason) {
    assertThat(
            first(
                    begin("m1", "Early"),
                    end("m1", reason),
                    step("m2", "Summary"),
                    GO_ON,
                    step("m3", "Answer"))
                .text())
        .isEqualTo("Answer");
  }

  @Test
  void afterABrokenStreamVersion1StartsAgainAndVersion2GoesOn() {
    assertThat(first(begin("m1", "Ha"), end("m1", "unknown"), step("m2", "Whole")).text())
        .isEqualTo("Whole");
    assertThat(second(begin("m1", "Half, "), CUT, step("m2", "rest")).text())
        .isEqualTo("Half, rest");
    assertThat(second(begin("m1", "Looking"), TOOL, CUT, step("m2", "Answer")).text())
        .isEqualTo("Answer");
  }

  @Test
  void theLateEndOfAFailedStepOnlyAddsItsUsage() {
    TurnResult result = second(begin("m1", "Half, "), CUT, step("m2", "rest"), end("m1", "error"));

    assertThat(result.text()).isEqualTo("Half, rest");
    assertThat(result.usage().inputTokens()).hasValue(2);
  }

  @Test
  void anAnswerFromBeforeTheLastToolCallIsPointedOut() {
    TurnResult result = second(begin("m1", "Done"), TOOL, end("m1", "tool-calls"), step("m2", ""));

    assertThat(result.text()).isEqualTo("Done");
    assertThat(result.warnings())
        .singleElement()
        .asString()
        .contains("nothing after its last tool call");
  }
}
