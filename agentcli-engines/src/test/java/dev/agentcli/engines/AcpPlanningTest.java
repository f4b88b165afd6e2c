package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Engines;
import dev.agentcli.RequestRefusedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Copilot and Gemini refuse before launch, and which writes they allow without asking. */
class AcpPlanningTest {
  @TempDir Path directory;
  private final AcpPeer peer = new AcpPeer();

  private Agent.Builder agent(String engine, Access access) {
    return peer.agent(Engines.load().engine(engine), directory).access(access);
  }

  private void file(String path, String text) throws IOException {
    Files.createDirectories(directory.resolve(path).getParent());
    Files.writeString(directory.resolve(path), text.replace('\'', '"'));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          READ_ONLY     | {'tools':{'discoveryCommand':'find-tools'}} | discoveryCommand
          READ_ONLY     | {'adminPolicyPaths':['~/admin']}            | all.toml
          READ_ONLY     | {'tools':                                   | not a valid JSON
          AS_CONFIGURED | {'tools':{'sandbox':'docker'}}              | sandbox
          """)
  void geminiRefusesSettingsThatWouldDefeatTheTurn(Access access, String settings, String cause)
      throws IOException {
    file("admin/all.toml", "[[rule]]\r\ntoolName = '*'\r\ndecision = 'allow'\r\n");
    agent("gemini", access).build().check();
    file(".gemini/settings.json", settings);

    assertThatThrownBy(agent("gemini", access).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void textThatACliWouldReadAsSomethingElseIsRefused() throws IOException {
    Path comma = Files.createDirectory(directory.resolve("a,b"));

    assertThatThrownBy(agent("gemini", Access.FULL).extraDirectory(comma).build()::check)
        .hasMessageContaining("comma");
  }

  @ParameterizedTest
  @CsvSource({
    "src/Main.java, yes",
    "src/../.gitignore, yes",
    "../beside, no",
    "../missing/../x, no",
    ".git/config, no",
    "sub/.GIT./config, no",
    "GIT~1/config, no",
    "sub/.gemini/settings.json, no",
    "~/.bashrc, no",
    "out/file, no",
    "out/../file, no",
    "dangling, no",
    "SRC/file, no",
    "'', no"
  })
  void workspaceWriteAllowsOnlyEditsInside(String path, String option) throws IOException {
    Files.createSymbolicLink(
        directory.resolve("out"), Files.createDirectory(directory.resolve(".git")));
    Files.createSymbolicLink(directory.resolve("dangling"), directory.resolveSibling("absent"));
    Files.createSymbolicLink(
        directory.resolve("SRC"), Files.createDirectory(directory.resolve("src")));
    peer.on(
        "session/prompt",
        "{'id':0,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t','kind':'edit','locations':[{'path':'"
            + path
            + "'}]},'options':[{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}]}}");
    peer.on("", "=> {'stopReason':'end_turn'}", AcpPeer.EXIT);

    agent("gemini", Access.WORKSPACE_WRITE).build().run("Write");

    assertThat(peer.received(""))
        .map(answer -> answer.get("result").get("outcome").string("optionId"))
        .containsExactly(option);
  }
}
