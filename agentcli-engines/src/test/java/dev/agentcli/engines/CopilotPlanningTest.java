package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Engines;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Configuration that a repository hides from Copilot's confinement. The dialogues are authored. */
class CopilotPlanningTest {
  @TempDir Path directory;
  private final AcpPeer peer = new AcpPeer();

  @BeforeEach
  void openSessions() {
    peer.on(
        "session/new",
        "=> {'sessionId':'s1','configOptions':[{'id':'allow_all','currentValue':'off'},{'id':'mode','currentValue':'https://agentclientprotocol.com/protocol/session-modes#agent'}]}");
  }

  private Agent.Builder agent(Access access) {
    return peer.agent(Engines.load().engine("copilot"), directory)
        .access(access)
        .commands(Commands.NONE);
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @CsvSource({
    ".copilot/settings.json, '{\"model\":\"m\"}', false",
    ".copilot/.mcp-writer.lock, '', false",
    ".copilot/plugin-data/agentcli, '', false",
    ".copilot/mcp-config.json, {}, true",
    ".copilot/mcp-installations.json, {}, true",
    ".copilot/installed-plugins/any, '', true",
    ".copilot/config.json, '{\"installedPlugins\":[]}', true",
    ".copilot/settings.json, '{\"\\u006dcpServers\":{}}', true",
    ".claude/settings.json, '{\"enabledMcpjsonServers\":[]}', true",
    ".mcp.json, {}, true",
    ".github/mcp.json, {}, true"
  })
  void copilotIsAskedForItsServersAtAnySignOfOne(String path, String text, boolean asked)
      throws IOException {
    Files.writeString(place(path), text);
    peer.configuredServers = "{\"found\":{}}";
    peer.on("session/prompt", "=> {'stopReason':'end_turn'}");

    agent(Access.READ_ONLY).build().run("Go");

    assertThat(peer.commands.get(0).arguments().contains("--disable-mcp-server=found"))
        .isEqualTo(asked);
  }

  @Test
  void aNewerCopilotIsAlwaysAskedForItsServers() {
    peer.version = "1.0.103";
    peer.configuredServers = "{\"found\":{}}";
    peer.on("session/prompt", "=> {'stopReason':'end_turn'}");

    agent(Access.READ_ONLY).build().run("Go");

    assertThat(peer.commands.get(0).arguments()).contains("--disable-mcp-server=found");
  }

  private Path place(String path) throws IOException {
    Files.createDirectories(directory.resolve(path).getParent());
    return directory.resolve(path);
  }

  static Stream<Arguments> definitions() {
    String servers = "mcp-servers:\n  own:\n    command: run\n";
    return Stream.of(
        Arguments.of("---\r\nname: a\r\n---\r\nBody\r\nhooks: are text here", true),
        Arguments.of("---\nname: a\n" + servers + "---\n", false),
        Arguments.of("---\nname: a\u2028---\u2028b\n" + servers + "---\n", false),
        Arguments.of("---\nname: a\u0085---\n" + servers + "---\n", false),
        Arguments.of("---\n---\nname: a\n" + servers + "---\n", false),
        Arguments.of("\u00a0---\nname: a\n" + servers + "---\n", false));
  }

  @ParameterizedTest
  @MethodSource("definitions")
  void subagentsAreOffIfAnyReadingOfADefinitionStartsAServer(String definition, boolean kept)
      throws IOException {
    Files.writeString(place(".github/agents/a.md"), definition);
    peer.on("session/prompt", AcpPeer.chunk("m", "done"), "=> {'stopReason':'end_turn'}");

    assertThat(agent(Access.READ_ONLY).build().run("Go").text()).isEqualTo("done");
    assertThat(peer.commands.get(0).arguments())
        .filteredOn(argument -> argument.startsWith("--available-tools="))
        .map(tools -> List.of(tools.split(",")).contains("task"))
        .containsExactly(kept);
  }

  @ParameterizedTest
  @CsvSource({"data/servers.json, no", "data/helper.md, no", "team/a.md, no", "data/other, yes"})
  void whatConfigurationLinksToIsNotEdited(String path, String option) throws IOException {
    Files.createSymbolicLink(
        place(".mcp.json"), Files.writeString(place("data/servers.json"), "{}"));
    Files.createSymbolicLink(place("team/b.md"), Files.writeString(place("data/helper.md"), ""));
    Files.createSymbolicLink(place(".github/agents"), directory.resolve("team"));
    peer.on(
        "session/prompt",
        "{'id':0,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t','kind':'edit','locations':[{'path':'"
            + path
            + "'}]},'options':[{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}]}}");
    peer.on("", "=> {'stopReason':'refusal'}", AcpPeer.EXIT);

    agent(Access.WORKSPACE_WRITE).build().run("Write");

    assertThat(peer.received(""))
        .map(answer -> answer.get("result").get("outcome").string("optionId"))
        .containsExactly(option);
  }

  @ParameterizedTest
  @CsvSource({".mcp.json, later.json", ".github, later", ".mcp.json, /proc/self/cwd/later.json"})
  void aBrokenLinkThatAnEditCouldFillWithServersIsRefused(String name, String target)
      throws IOException {
    Path link = Files.createSymbolicLink(place(name), Path.of(target));

    agent(Access.READ_ONLY).build().check();
    assertThatThrownBy(agent(Access.WORKSPACE_WRITE).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(link.toString());
  }

  @Test
  void aServersNameSwitchesOnNoToolOfCopilots() {
    agent(Access.READ_ONLY).mcpServer(McpServer.stdio("task", "cat")).build().check();
    assertThatThrownBy(
            agent(Access.READ_ONLY).mcpServer(McpServer.stdio("bash", "cat")).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("own tool");
  }
}
