package dev.agentcli.engines;

import static dev.agentcli.engines.AcpPeer.chunk;
import static dev.agentcli.engines.AcpPeer.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What spans several prompts or turns of the Agent Client Protocol, on authored dialogues. */
class AcpDialogueTest {
  private static final String PROMPT = "session/prompt";
  private static final String END = "=> {'stopReason':'end_turn'}";
  private static final AcpEngine ENGINE =
      AcpEngine.of("acme", "acme", "--acp").supporting(Capability.RESUME);

  @TempDir Path directory;
  private final AcpPeer peer = new AcpPeer().on("session/load", "=> {}");

  private Agent.Builder copilot() {
    return peer.agent(Engines.load().engine("copilot"), directory);
  }

  private static String ask(String toolCall) {
    return "{'id':0,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t',%s},'options':[{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}]}}"
        .formatted(toolCall);
  }

  private List<String> lines(String... lines) {
    return List.of(lines).stream().map(peer::expand).toList();
  }

  @Test
  void anAgentThatStopsAtADenialIsToldWhyAndGoesOn() {
    String end = "=> {'stopReason':'end_turn','usage':{'inputTokens':%d,'outputTokens':1}}";
    peer.on(
        PROMPT,
        prompt ->
            peer.received(PROMPT).size() == 1
                ? lines(ask("'title':'sh','kind':'execute','rawInput':{'command':'git status'}"))
                : lines(chunk("", "Fixed"), end.formatted(30)));
    peer.on("", end.formatted(10));

    TurnResult result = copilot().approvals(asked -> asked.deny("Not today")).build().run("Go");

    assertThat(result.text()).isEqualTo("Fixed");
    assertThat(result.denials()).hasSize(1);
    assertThat(result.usage().inputTokens()).hasValue(30);
    assertThat(peer.received(PROMPT).get(1).toString()).contains("sh git status: Not today");
  }

  @Test
  void anOlderCopilotIsToldToRepeatACommandThatItsHookLetPastAFileTool() {
    peer.version = "1.0.90";
    peer.sandbox = Optional.of(new UnusedSandbox(true));
    peer.on(
        "session/new",
        "=> {'sessionId':'s1','configOptions':[{'id':'allow_all','currentValue':'off'},{'id':'mode','currentValue':'https://agentclientprotocol.com/protocol/session-modes#agent'}]}");
    peer.on(
        PROMPT,
        prompt ->
            peer.received(PROMPT).size() == 1
                ? lines(
                    "{'method':'github.com/copilot/sessionEvent','params':{'type':'session.mcp_servers_loaded','data':{'servers':[{'name':'agentcli','status':'connected'}]}}}",
                    "{'method':'github.com/copilot/sessionEvent','params':{'type':'tool.execution_start','data':{'toolCallId':'t','toolName':'agentcli-run_command'}}}",
                    AcpPeer.update("tool_call", "'toolCallId':'edit','kind':'edit'"),
                    ask("'rawInput':{'command':'make'}"))
                : lines(chunk("", "Done"), END));
    peer.on("", END);

    TurnResult result = copilot().access(Access.WORKSPACE_WRITE).build().run("Go");

    assertThat(result.text()).isEqualTo("Done");
    assertThat(peer.received(PROMPT).get(1).toString()).contains("Call it again by itself");
  }

  @Test
  void aProcessThatWorksBetweenTurnsAnswersNoLaterPrompt() {
    Iterator<String> answers = List.of("First", "Second").iterator();
    peer.on(PROMPT, prompt -> lines(chunk("", answers.next()), END));
    try (Conversation chat = peer.agent(ENGINE, directory).build().open()) {
      assertThat(chat.run("One").text()).isEqualTo("First");
      peer.interject(chunk("", "The scheduled job "));

      assertThat(chat.run("Two").text()).isEqualTo("Second");
    }
    assertThat(peer.commands).hasSize(2);
  }

  @Test
  void aRefusalNamesTheMethodThatDeclaresWhatIsLacking() {
    assertThatThrownBy(
            peer.agent(ENGINE, directory).access(Access.READ_ONLY).model("m").build()::check)
        .hasMessageContainingAll("keepingByMode", "supporting(Capability.MODEL)")
        .hasMessageNotContaining("Leave that out");
  }

  @Test
  void aDeclaredSignInIsSelectedBeforeTheSessionIsOpened() {
    Agent agent = peer.agent(ENGINE.authenticatingBy("saved"), directory).build();
    peer.on("authenticate", "=> {}").on(PROMPT, chunk("", "Text"), END);
    assertThat(agent.run("Go").text()).isEqualTo("Text");
    assertThat(peer.received.get(1).get("params").string("methodId")).isEqualTo("saved");

    peer.on("authenticate", "=! {'code':-32602,'message':'No such method'}");
    assertThat(Replay.ending(agent.run("Go"))).isEqualTo("AUTHENTICATION");
  }

  @Test
  void copilotRefusesRawArgumentsThatDefeatTheLevelOrTheProtocol() {
    assertThatThrownBy(copilot().arguments("--resume=x").build()::check)
        .hasMessageContaining("--resume");
    assertThatThrownBy(
            copilot().access(Access.READ_ONLY).arguments("--allow-tool", "write").build()::check)
        .hasMessageContaining("argument --allow-tool ");

    peer.on(PROMPT, chunk("", "Text"), END);
    copilot().arguments("--allow-tool", "write").build().run("Go");
    assertThat(peer.commands.get(0).arguments()).containsSequence("--allow-tool", "write");
  }

  @Test
  void aCopilotThatCannotBeHeldToALevelIsRefusedWithTheVersionNeeded() {
    peer.version = "1.0.88";
    assertThatThrownBy(copilot().access(Access.READ_ONLY).build()::check)
        .hasMessageContaining("1.0.89 or later");
    peer.version = "1.0.81";
    assertThatThrownBy(copilot().build()::check).hasMessageContaining("1.0.83 or later");
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @ValueSource(strings = {".github", ".github/hooks", ".github/hooks/a.json", ".claude/rules"})
  void copilotRefusesConfigurationBehindALinkThatOnlyItCanFollow(String name) throws IOException {
    Path link = directory.resolve(name);
    Files.createDirectories(link.getParent());
    Files.createSymbolicLink(link, Path.of("/proc/self/cwd/hidden"));

    assertThatThrownBy(copilot().access(Access.READ_ONLY).build()::check)
        .hasMessageContainingAll("cannot be kept to READ_ONLY", name);
  }

  @Test
  void pathsAreAbsoluteAndAnApprovalHasAUnifiedDiff() {
    String edit =
        "'kind':'edit','content':[{'type':'diff','path':'a/../b','oldText':'x\\ny\\n','newText':'x\\nz\\n'}]";
    peer.on(PROMPT, ask(edit));
    peer.on("", update("tool_call_update", "'toolCallId':'t','status':'completed'"), END);
    List<String> diffs = new ArrayList<>();
    List<Event> events = new ArrayList<>();

    TurnResult result =
        peer.agent(ENGINE, directory)
            .approvals(
                asked -> {
                  diffs.add(asked.diff().orElseThrow());
                  asked.allow();
                })
            .build()
            .run(Prompt.of("Go"), events::add);

    String file = result.changedFiles().iterator().next();
    assertThat(Path.of(file)).isAbsolute().isNormalized().hasFileName("b");
    assertThat(events)
        .filteredOn(Event.ToolStarted.class::isInstance)
        .map(event -> ((Event.ToolStarted) event).call().paths())
        .containsExactly(List.of(file));
    assertThat(diffs)
        .containsExactly("--- %1$s\n+++ %1$s\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n".formatted(file));
  }
}
