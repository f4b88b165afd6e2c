package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.AgentException;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A session that OpenCode fails to load. The records and the rows are authored. */
class OpenCodeHistoryTest {
  static final String FAILED_LOAD =
      """
      {"id":1,"result":{"agentCapabilities":{"loadSession":true}}}
      {"method":"session/update","params":{"update":{"sessionUpdate":"user_message_chunk","messageId":"1","content":{"text":"One"}}}}
      {"id":2,"error":{"code":-32603,"message":"Internal error"}}
      """;

  /** With the columns of both versions. */
  private static Json row(String id, String role, String text, boolean cut) {
    Json part = Json.object("type", "text", "text", text);
    return Json.object("id", id, "type", role, "message", Json.object("role", role).toString())
        .with("part", cut ? "{\"ty" : part.toString())
        .with(
            "data", cut ? "{\"te" : Json.object("text", text, "content", List.of(part)).toString());
  }

  private static List<Event> history(Wire wire, List<Json> rows) {
    Replay replay = new Replay(wire, FAILED_LOAD).stayingAlive();
    ProcessLauncher withDatabase =
        new ProcessLauncher() {
          @Override
          public Lookup find(
              List<String> names, List<String> places, Map<String, String> environment) {
            return replay.find(names, places, environment);
          }

          @Override
          public RunningProcess launch(Command command) {
            String words = String.join(" ", command.arguments());
            if (!words.matches("debug paths db|.* from (session_)?message .*")) {
              return replay.launch(command);
            }
            String printed = words.startsWith("debug") ? "opencode.db" : Json.of(rows).toString();
            return new MemoryProcess(command)
                .printing(
                    new ByteArrayInputStream(printed.getBytes(StandardCharsets.UTF_8)),
                    InputStream.nullInputStream())
                .thenExiting(0);
          }
        };
    return replay.agent().launcher(withDatabase).build().history(Session.of("opencode", "ses_1"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void aDamagedTranscriptGivesWhatCanBeReadOnce(Wire wire) {
    List<Event> history =
        history(
            wire,
            List.of(
                row("1", "user", "One", false),
                row("2", "assistant", "A", true),
                row("3", "user", "Two", false),
                row("4", "assistant", "B", false)));

    assertThat(history)
        .filteredOn(event -> event instanceof Event.UserMessage || event instanceof Event.Message)
        .extracting("text")
        .containsExactly("One", "Two", "B");
    assertThat(history)
        .filteredOn(Event.Warning.class::isInstance)
        .singleElement()
        .asString()
        .contains("damaged");
    assertThatThrownBy(() -> history(wire, List.of()))
        .isInstanceOf(AgentException.class)
        .hasMessageContaining("Internal error");
  }
}
