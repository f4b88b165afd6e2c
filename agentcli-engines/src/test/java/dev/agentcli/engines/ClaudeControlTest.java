package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Approval;
import dev.agentcli.Json;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Claude Code's control protocol, on authored records. */
class ClaudeControlTest {
  private static final String INIT = "{'type':'system','subtype':'init','session_id':'ID'}";
  private static final String RESULT =
      "{'type':'result','is_error':false,'result':'%s','session_id':'ID'}";
  private static final String STRANGE =
      "{'type':'control_request','request_id':'r1','request':{'subtype':'new_kind'}}";

  @Test
  void stdinStaysOpenWhileATaskIsAndAnUnknownRequestGetsAnError() throws InterruptedException {
    Replay replay =
        Replay.of(
            Wire.CLAUDE,
            INIT,
            "{'type':'system','subtype':'task_started','task_id':'t','task_type':'local_agent','is_backgrounded':true}",
            RESULT.formatted("early"),
            STRANGE,
            "{'type':'system','subtype':'task_notification','task_id':'t'}",
            INIT,
            RESULT.formatted("last"));

    TurnResult result = replay.stayingAlive().agent().approvals(Approval::allow).build().run("Go");

    assertThat(result.text()).isEqualTo("last");
    assertThat(replay.stdin().lines().map(Json::parse).map(line -> line.get("response")))
        .filteredOn(Json::exists)
        .singleElement()
        .satisfies(
            response ->
                assertThat(response.string("request_id") + " " + response.string("subtype"))
                    .isEqualTo("r1 error"));
  }

  @Test
  void aLostResultDoesNotLeaveTheTurnWaiting() throws InterruptedException {
    Replay replay = Replay.of(Wire.CLAUDE, INIT, RESULT.formatted("x".repeat(2000))).stayingAlive();

    try (Turn turn =
        replay.agent().approvals(Approval::allow).maxRecordBytes(1024).build().start("Go")) {
      // This returns once stdin is closed, after which the real CLI exits.
      assertThat(replay.stdin()).contains("Go");
      assertThat(turn.future()).isNotDone();
    }
  }

  @Test
  void aSubagentsTokensCountTowardsTheCapOnce() {
    String block =
        "{'type':'assistant','parent_tool_use_id':'t','message':{'id':'%s','content':[],'usage':{'input_tokens':60}}}";
    for (String second : List.of("m1", "m2")) {
      Replay replay =
          Replay.of(
              Wire.CLAUDE,
              INIT,
              block.formatted("m1"),
              block.formatted(second),
              RESULT.formatted("done"));

      assertThat(Replay.ending(replay.agent().maxTokens(100).build().run("Go")))
          .isEqualTo(second.equals("m1") ? "COMPLETED" : "LIMIT_REACHED");
    }
  }
}
