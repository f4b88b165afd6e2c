package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Event.ToolFinished.Status;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Antigravity's tools and arguments, on records authored in the shapes of version 1.5.2. */
class AntigravityTest {
  private static final String INIT = "{'event':'init','conversation_id':'ID','init':{}}";
  private static final String ANSWER =
      "{'event':'step_update','step_update':{'step_index':9,'state':'DONE','step_type':'agent_response','text_delta':'ok','usage':{'input_tokens':5,'output_tokens':1}}}";
  private static final String RESULT =
      "{'event':'result','result':{'conversation_id':'ID','status':'SUCCESS'%s}}";

  private static String tool(int index, String state, String name, String info) {
    return "{'event':'step_update','step_update':{'step_index':%d,'state':'%s','step_type':'tool','tool_name':'%s','tool_info':{%s}}}"
        .formatted(index, state, name, info);
  }

  @Test
  void fileToolsGiveTheirPathsChangesAndDenials(@TempDir Path root) throws Exception {
    Replay replay =
        Replay.of(
                Wire.ANTIGRAVITY,
                INIT,
                tool(1, "DONE", "write_file", "'parameters':{'Path':'x/../a.txt'}"),
                tool(
                    2,
                    "ERROR",
                    "read_file",
                    "'parameters':{'Path':'.env'},'error':{'message':'Permission denied'}"),
                tool(3, "ACTIVE", "finish", ""),
                ANSWER,
                RESULT.formatted(""))
            .under(root);
    Path work = root.resolve("work").toRealPath();

    TurnResult result = replay.run();

    assertThat(replay.events(Event.ToolFinished.class))
        .extracting(Event.ToolFinished::status)
        .containsExactly(Status.SUCCEEDED, Status.FAILED);
    assertThat(replay.events(Event.FileChanged.class))
        .extracting(Event.FileChanged::path)
        .containsExactly(work.resolve("a.txt").toString());
    assertThat(result.denials())
        .containsExactly(new Denial("read_file", work.resolve(".env").toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"run_command", "write_file"})
  void aCallThatNeededApprovalNeverRan(String name) {
    Replay replay =
        Replay.of(
            Wire.ANTIGRAVITY,
            INIT,
            tool(1, "DONE", "run_command", "'output':'Command exited with code 0.'"),
            tool(2, "DONE", name, "'parameters':{'CommandLine':'make','Path':'make'}"),
            RESULT.formatted(",'denied_actions':[{'action':'command'}]"));

    TurnResult result = replay.run();

    assertThat(Replay.ending(result)).isEqualTo("PERMISSION_DENIED");
    assertThat(replay.events(Event.ToolFinished.class))
        .extracting(Event.ToolFinished::status)
        .containsExactly(Status.SUCCEEDED, Status.FAILED);
    assertThat(result.changedFiles()).isEmpty();
    assertThat(result.denials())
        .singleElement()
        .extracting(Denial::detail)
        .asString()
        .endsWith("make");
  }

  @Test
  void withNoNetworkAHookDeniesTheSearchAndOneThatRunsEndsTheTurn() {
    String search = tool(1, "DONE", "search_web", "'output':'Found'");
    Replay replay = Replay.of(Wire.ANTIGRAVITY, INIT, search, ANSWER, RESULT.formatted(""));

    TurnResult result = replay.agent().access(Access.WORKSPACE_WRITE).build().run("Go");

    assertThat(Replay.ending(result)).isEqualTo("PERMISSION_DENIED");
    Command command = replay.turns.get(0);
    String folder = Command.pathOf("agentcli-hooks");
    assertThat(command.arguments())
        .containsSequence("--add-dir", folder)
        .anyMatch(argument -> argument.contains("\"deny\":[\"write_file(" + folder + ")\","));
    assertThat(command.privateFiles().get("agentcli-hooks/.agents/hooks.json"))
        .contains("PreToolUse", "\"matcher\":\"search_web\"");
    assertThat(replay.agent().network(true).build().run("Go").isCompleted()).isTrue();
    assertThat(replay.turns.get(1).arguments()).doesNotContain(folder);
  }

  @Test
  void usageWithoutASubagentsTokensIsPartial() {
    String subagent = tool(1, "DONE", "invoke_subagent", "").replace("'tool',", "'subagent',");

    assertThat(
            Replay.of(Wire.ANTIGRAVITY, INIT, subagent, ANSWER, RESULT.formatted(""))
                .run()
                .usage()
                .partial())
        .isTrue();
    assertThat(
            Replay.of(Wire.ANTIGRAVITY, INIT, ANSWER, RESULT.formatted("")).run().usage().partial())
        .isFalse();
  }

  @Test
  void itTakesRawArgumentsButNoHookAndNoneThatDefeatTheLevel() {
    Replay replay = new Replay(Wire.ANTIGRAVITY, Wire.ANTIGRAVITY.goodRun());
    replay.agent().arguments("--log-file", "a.log").build().run("Go");
    assertThat(replay.turns.get(0).arguments()).endsWith("--log-file", "a.log");

    for (String flag : new String[] {"--mode=auto", "-settings", "--output-format"}) {
      assertThatThrownBy(replay.agent().arguments(flag).build()::check)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("would defeat");
    }
    assertThatThrownBy(replay.agent().beforeTool(call -> ToolDecision.proceed()).build()::check)
        .hasMessageContaining("BEFORE_TOOL");
  }
}
