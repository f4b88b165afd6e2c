package dev.agentcli.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.Command;
import dev.agentcli.testkit.internal.MemoryProcess;
import dev.agentcli.testkit.internal.record.Replayer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A stored fixture meets an engine whose dialogue has changed since. All of it is authored. */
class ReplayerTest {
  private static final String RPC =
      """
      {'in':{'id':1,'method':'initialize'}}
      {'out':{'id':1,'result':{'version':1}}}
      {'in':{'id':2,'method':'session/new'}}
      {'out':{'id':2,'result':{'sessionId':'s'}}}
      {'in':{'id':3,'method':'session/prompt'}}
      {'out':{'id':2,'method':'session/request_permission'}}
      {'in':{'id':2,'result':{}}}
      {'out':{'id':3,'result':{'stopReason':'end_turn'}}}
      {'eof':true}
      """;

  private final MemoryProcess process = new MemoryProcess(Command.builder(Path.of("cli")).build());

  @Test
  void newRequestsGetEmptyResultsAndOldOnesTheirNewIds() throws Exception {
    send(
        "{'id':1,'method':'initialize'}",
        "{'method':'initialized'}",
        "{'id':2,'method':'config/read'}",
        "{'id':3,'method':'session/new'}",
        "{'id':'four','method':'session/prompt'}",
        "{'id':2,'result':{}}",
        "{'id':5,'method':'session/close'}");
    process.stdin().close();

    assertThat(replay(RPC))
        .containsExactly(
            "{'id':1,'result':{'version':1}}",
            "{'id':2,'result':{}}",
            "{'id':3,'result':{'sessionId':'s'}}",
            "{'id':2,'method':'session/request_permission'}",
            "{'id':'four','result':{'stopReason':'end_turn'}}",
            "{'id':5,'result':{}}");
  }

  @Test
  void aRequestThatIsNoLongerSentGetsNoAnswer() throws Exception {
    send("{'id':1,'method':'session/new'}", "{'id':2,'method':'session/prompt'}", "{'id':2}");
    process.stdin().close();

    assertThat(replay(RPC))
        .containsExactly(
            "{'id':1,'result':{'sessionId':'s'}}",
            "{'id':2,'method':'session/request_permission'}",
            "{'id':2,'result':{'stopReason':'end_turn'}}");
  }

  @Test
  void aPromptBeyondTheRecordedOnesIsAnError() throws Exception {
    send("{'id':1,'method':'session/prompt'}", "{'id':2}", "{'id':2,'method':'session/prompt'}");

    assertThatThrownBy(() -> replay(RPC))
        .hasMessage("The host sent a prompt that the fixture lacks");
  }

  @Test
  void aPromptThatHasGainedAHandshakeAndAUuidIsAnsweredWhileStdinStaysOpen() throws Exception {
    send(
        "{'type':'control_request','request_id':'r','request':{'subtype':'initialize'}}",
        "{'type':'user','uuid':'u'}");

    assertThat(replay("{'in':{'type':'user'}}\n{'eof':true}\n{'out':{'type':'result'}}\n"))
        .containsExactly(
            "{'type':'control_response','response':{'subtype':'success','request_id':'r','response':{}}}",
            "{'type':'result','user_message_uuid':'u'}");
  }

  private void send(String... lines) throws IOException {
    process.stdin().write((String.join("\n", lines) + "\n").replace('\'', '"').getBytes(UTF_8));
  }

  private List<String> replay(String turn) throws Exception {
    String text = "{'fixture':1,'engine':'a','origin':'authored'}\n{'turn':[]}\n%s{'exit':0}";
    Fixture fixture = Fixture.parse(text.formatted(turn).replace('\'', '"'));
    Replayer replayer = new Replayer(process);
    replayer.awaitOpening(fixture.recording.turn());
    replayer.play(fixture.recording.turn(), false);
    process.close();
    return new String(process.stdout().readAllBytes(), UTF_8).replace('"', '\'').lines().toList();
  }
}
