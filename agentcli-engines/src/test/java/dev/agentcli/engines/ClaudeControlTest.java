package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'is_error':false,'num_turns':0,'result':'Blocked. Original prompt: Go on'|PERMISSION_DENIED",
        "'is_error':false,'terminal_reason':'hook_stopped'|PERMISSION_DENIED",
        "'is_error':false,'terminal_reason':'tool_deferred'|PERMISSION_DENIED",
        "'is_error':false,'terminal_reason':'aborted_tools'|INCOMPLETE",
        "'is_error':false,'terminal_reason':'a_new_reason'|INCOMPLETE",
        "'is_error':false,'terminal_reason':'stop_hook_prevented','result':'Whole'|COMPLETED",
        "'is_error':true,'api_error':'cloud_credential_error'|AUTHENTICATION"
      })
  void aResultMeansWhatItsFieldsSay(String fields, String ending) {
    TurnResult result =
        Replay.of(Wire.CLAUDE, INIT, "{'type':'result','session_id':'ID'," + fields + "}").run();

    assertThat(Replay.ending(result)).isEqualTo(ending);
    assertThat(result.failure().toString()).doesNotContain("Go on");
  }

  @Test
  void aTurnThatClaudeCodeStartedItselfAnswersNoPrompt() {
    String started = "{'type':'command_lifecycle','command_uuid':'job','state':'started'}";

    assertThat(Replay.ending(Replay.of(Wire.CLAUDE, INIT, started, RESULT.formatted("job")).run()))
        .isEqualTo("INCOMPLETE");
    assertThat(
            Replay.of(
                    Wire.CLAUDE,
                    INIT,
                    RESULT.formatted("ours"),
                    started,
                    INIT,
                    RESULT.formatted("job"))
                .run()
                .text())
        .isEqualTo("ours");
  }

  @Test
  void aHookThatIsNotInForceEndsTheTurnBeforeAnyCall() {
    String refused =
        "{'type':'control_response','response':{'subtype':'error','request_id':'initialize-1','error':'No'}}";
    String uncalled = "{'type':'stream_event','event':{'type':'message_start'}}";
    for (String record : List.of(refused, uncalled)) {
      Replay replay = Replay.of(Wire.CLAUDE, INIT, record).stayingAlive();

      assertThat(
              Replay.ending(
                  replay.agent().beforeTool(call -> ToolDecision.proceed()).build().run("Go")))
          .isEqualTo("CLI_ERROR");
    }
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
  void aLostResponseEndsTheTurnOnlyIfItIsWaitedFor() {
    String cut = "{'type':'control_response','response':{'subtype':'success','request_id':'%s','re";
    String handshake = cut.formatted("initialize-1");
    Duration patience = Duration.ofSeconds(10);

    assertThat(Replay.of(Wire.CLAUDE, handshake, INIT, RESULT.formatted("done")).run().text())
        .isEqualTo("done");

    Agent.Builder commanded = Replay.of(Wire.CLAUDE, handshake).stayingAlive().agent();
    assertThat(Replay.ending(commanded.timeout(patience).build().run(Prompt.command("own", ""))))
        .isEqualTo("PROTOCOL");

    Agent.Builder working =
        Replay.of(Wire.CLAUDE, INIT, cut.formatted("apply_flag_settings-2")).stayingAlive().agent();
    assertThat(Replay.ending(working.timeout(patience).build().run("Go"))).isEqualTo("PROTOCOL");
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
