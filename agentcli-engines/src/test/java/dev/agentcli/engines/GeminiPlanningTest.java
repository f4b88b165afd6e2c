package dev.agentcli.engines;

import static dev.agentcli.engines.AcpPeer.chunk;
import static dev.agentcli.engines.AcpPeer.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Engines;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When Gemini CLI is given trust, whose account it gets, and what is refused. */
class GeminiPlanningTest {
  private static final String END = "=> {'stopReason':'end_turn'}";

  @TempDir Path temporary;
  private Path root;
  private Path repository;
  private final AcpPeer peer = new AcpPeer().on("session/prompt", chunk("", "Text"), END);

  @BeforeEach
  void makeFolders() throws IOException {
    root = temporary.toRealPath();
    repository = Files.createDirectories(root.resolve("repo"));
  }

  private Agent.Builder agent() {
    return peer.on("session/load", "=> {}")
        .agent(Engines.load().engine("gemini"), root)
        .directory(repository)
        .access(Access.READ_ONLY);
  }

  /** The root is the user's home. */
  private Path file(String path, String text) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    return Files.writeString(root.resolve(path), text.replace('\'', '"').replace("\\n", "\r\n"));
  }

  private void trust(String level) throws IOException {
    Files.writeString(
        file(".gemini/trustedFolders.json", ""),
        Json.object(root.toString(), "TRUST_FOLDER", repository.toString(), level).toString());
  }

  private Map<String, String> variables(Agent.Builder agent) {
    assertThat(agent.build().run("Go").text()).isEqualTo("Text");
    return peer.commands.get(peer.commands.size() - 1).variables();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          true  | repo/.gemini/settings.json | {'context':{'fileName':['AGENTS.md']},'mcpServers':{'a':{'command':'a'}}}
          true  | .gemini/settings.json      | {'hooks':{'BeforeAgent':[]},'telemetry':{'enabled':true}}
          true  | .gemini/.env               | NODE_OPTIONS=--no-warnings
          true  | repo/.env                  | DATABASE_URL=x\\nNODE_ENV=test\\nGEMINI_API_KEY=ours
          false | .gemini/settings.json      | {'hooks':{'BeforeAgent':[{}]}}
          false | repo/.gemini/settings.json | {'tools':{'discoveryCommand':'run'}}
          false | repo/.gemini/settings.json | {'security':{'auth':{'selectedType':'vertex-ai'}}}
          false | repo/.gemini/settings.json | {'context':{'includeDirectories':['/']}}
          false | repo/.gemini/settings.json | {'context':{'fileName':'../private.md'}}
          false | repo/.gemini/settings.json | {'context':{'fileName':'oauth_creds.json'}}
          false | repo/.gemini/settings.json | {'context':{'fileName':'$NAME.md'}}
          false | repo/.gemini/settings.json | {'mcpServers':{'agentcli':{'command':'a'}}}
          false | repo/.gemini/settings.json | {'model':{'name':'$DEPLOY_PASSWORD'}}
          false | repo/.env                  | OPENSSL_CONF=./loads-a-library.cnf
          false | repo/.env                  | NODE_V8_COVERAGE=/elsewhere
          false | repo/.gemini/settings.json | {'invented':{'setting':1}}
          false | repo/.env                  | A=1\\n export LD_PRELOAD = ./own.so
          false | repo/.gemini/.env          | GEMINI_SYSTEM_MD: /etc/passwd
          """)
  void trustIsGivenOnlyWhereNothingWouldRunOrLeadOut(String trusted, String path, String text)
      throws IOException {
    trust("TRUST_FOLDER");
    file(".gemini/oauth_creds.json", "CANARY");
    file("private.md", "CANARY");
    file(path, text);

    assertThat(variables(agent())).containsEntry("GEMINI_CLI_TRUST_WORKSPACE", trusted);
    assertThat(peer.received.toString()).doesNotContain("CANARY");
  }

  @Test
  void aHookCannotHideInACommentThatGeminiEndsElsewhere() throws IOException {
    file("repo/.gemini/settings.json", "{//\r/*\n'hooks':{'SessionStart':[{}]}//*/\n}");

    assertThat(variables(agent())).containsEntry("GEMINI_CLI_TRUST_WORKSPACE", "false");
  }

  /** For the JVM such a link leads nowhere, and for the CLI to a file of the repository. */
  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @ValueSource(strings = {".gemini", ".gemini/settings.json", ".env", "GEMINI.md", "a/GEMINI.md"})
  void aLinkThatDiffersForEachProcessIsNotTrusted(String link) throws IOException {
    trust("TRUST_FOLDER");
    Files.createDirectories(repository.resolve(link).getParent());
    Files.createSymbolicLink(repository.resolve(link), Path.of("/proc/self/cwd/hidden"));

    assertThat(variables(agent())).containsEntry("GEMINI_CLI_TRUST_WORKSPACE", "false");
  }

  @ParameterizedTest
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "Making a link needs a privilege")
  @CsvSource({
    "GEMINI.md, outside/SKILL.md",
    "deep/er/GEMINI.md, outside/SKILL.md",
    ".gemini/skills/one, outside",
    ".agents/skills, outside",
    ".agents/skills/one/SKILL.md, outside/SKILL.md"
  })
  void aLinkThatLeadsOutIsNamedAndTheRestIsPassedOn(String link, String target) throws IOException {
    file("outside/SKILL.md", "---\nname: a\ndescription: CANARY\n---\n");
    file("repo/sub/GEMINI.md", "NESTED-RULE");
    Files.createDirectories(repository.resolve(link).getParent());
    Files.createSymbolicLink(repository.resolve(link), root.resolve(target));

    TurnResult result = agent().build().run("Go");

    assertThat(result.warnings()).anyMatch(text -> text.contains(repository.resolve(link) + " ("));
    assertThat(peer.commands.get(0).variables())
        .containsEntry("GEMINI_CLI_TRUST_WORKSPACE", "false");
    assertThat(peer.received.toString()).contains("NESTED-RULE").doesNotContain("CANARY");
  }

  @ParameterizedTest
  @CsvSource({
    "TRUST_FOLDER, false, project-key",
    "DO_NOT_TRUST, false, personal-key",
    "TRUST_FOLDER, true, personal-key"
  })
  void onlyATrustedProjectChoosesTheKey(String level, boolean untrusted, String key)
      throws IOException {
    trust(level);
    file(".gemini/.env", "\uFEFF# Mine\\nexport GEMINI_API_KEY='personal-key' # Old\\n");
    file("repo/.env", "GIT_PAGER=own\\nGEMINI_API_KEY=project-key\\n");

    assertThat(variables(agent().untrusted(untrusted)))
        .containsEntry("GEMINI_API_KEY", key)
        .containsEntry("GOOGLE_CLOUD_PROJECT", "")
        .doesNotContainKey("GIT_PAGER");
  }

  @ParameterizedTest
  @CsvSource({
    "'', GOOGLE_GENAI_USE_VERTEXAI, vertex-ai, 1",
    "'', GEMINI_API_KEY, gemini-api-key, 0",
    "oauth-personal, GOOGLE_GEMINI_BASE_URL, gateway, 1",
    "gemini-api-key, GOOGLE_GEMINI_BASE_URL, , 0",
    "oauth-personal, OTHER, , 0"
  })
  void theHostsVariableChoosesTheSignIn(String saved, String name, String override, int loads)
      throws IOException {
    file(".gemini/settings.json", "{'security':{'auth':{'selectedType':'" + saved + "'}}}");

    assertThat(variables(agent().environment(name, "true")).get("GEMINI_CLI_AUTH_OVERRIDE"))
        .isEqualTo(override);
    assertThat(peer.received("session/load")).hasSize(loads);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          0.72.0 | .gemini/policies/a.toml | [[rule]\\ndecision = 'deny'                        | a.toml cannot be known
          0.72.0 | .gemini/policies/a.toml | [[rule]]\\ndecision = 'deny'                       | lacks its toolName
          0.72.0 | .gemini/settings.json   | {'security':{'auth':{'enforcedType':'vertex-ai'}}} | enforce
          0.47.0 | .gemini/.env            | GOOGLE_GENAI_USE_VERTEXAI=true                     | 0.72.0
          0.47.0 | .gemini/settings.json   | {'hooks':{'A':[{}]},'security':{'folderTrust':{'enabled':false}}} | 0.72.0
          0.46.9 | .gemini/settings.json   | {}                                                 | 0.47.0
          """)
  void whatCannotBeKeptIsRefusedWithItsCause(String version, String path, String text, String cause)
      throws IOException {
    peer.version = version;
    file(path, text);

    assertThatThrownBy(agent().build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void anOlderVersionIsNotGivenASessionToLoad() {
    peer.version = "0.61.0";
    Session session = agent().build().run("Go").session().orElseThrow();

    assertThatThrownBy(() -> agent().build().run(Prompt.of("More").resuming(session)))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("0.72.0");
    assertThat(peer.received("session/load")).isEmpty();
  }

  record Lookup(String id) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          READ_ONLY     | {'hooks':{'BeforeAgent':[{}]}}    | sets hooks
          AS_CONFIGURED | {}                                | has not trusted
          FULL          | {'mcp':{'allowed':['other']}}     | does not allow
          FULL          | {'mcp':{'excluded':['agentcli']}} | does not allow
          """)
  void hostToolsAreRefusedWhereTheyWouldBeDropped(Access access, String settings, String cause)
      throws IOException {
    file(".gemini/settings.json", settings);
    HostTool tool = HostTool.of("find", "Finds", Lookup.class, Lookup::id);

    assertThatThrownBy(agent().access(access).tool(tool).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-y", "--skipTrust", "--policy=own.toml", "--output-format", "-dy"})
  void rawArgumentsArePassedUnlessTheyDefeatTheTurn(String refused) {
    variables(agent().arguments("--screen-reader"));
    assertThat(peer.commands.get(0).arguments()).contains("--screen-reader");

    assertThatThrownBy(agent().arguments(refused).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("would defeat");
  }

  /** A replay has no proof either, so its commands are put to the handler as they were. */
  @Test
  void withNoProofOfItsScriptACommandNeedsTheHandlersYes() {
    peer.on(
            "initialize",
            "=> {'protocolVersion':1,'agentCapabilities':{'mcpCapabilities':{'http':true}}}")
        .on(
            "session/prompt",
            "{'id':'ask','method':'session/request_permission','params':{'sessionId':'s1',"
                + "'options':[{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}],"
                + "'toolCall':{'toolCallId':'run_shell_command__1','kind':'execute','title':'make'}}}")
        .on("", chunk("", "Text"), END);

    for (boolean allows : List.of(true, false)) {
      variables(
          agent()
              .environment("GEMINI_CLI_TRUST_WORKSPACE", "false")
              .approvals(
                  approval -> {
                    if (allows) {
                      approval.allow();
                    } else {
                      approval.deny("No");
                    }
                  }));
    }

    assertThat(peer.received)
        .map(message -> message.get("result").get("outcome").string("optionId"))
        .filteredOn(option -> !option.isEmpty())
        .containsExactly("yes", "no");
  }

  @Test
  void aVariableThatRefusesTrustIsObeyed() {
    assertThat(variables(agent().environment("GEMINI_CLI_TRUST_WORKSPACE", "false")))
        .containsEntry("GEMINI_CLI_TRUST_WORKSPACE", "false");
  }

  @Test
  void aSavedKeyIsMaskedAtEveryLevel() throws IOException {
    file(".gemini/.env", "GEMINI_API_KEY=saved-CANARY-0123456789");
    peer.on("session/prompt", "=! {'code':400,'message':'Bad key saved-CANARY-0123456789'}");

    for (Access access : Access.values()) {
      assertThat(agent().access(access).build().run("Go").failure().orElseThrow().message())
          .contains("Bad key")
          .doesNotContain("CANARY");
    }
  }

  @Test
  void emptyResponsesUntilTheRetriesRunOutAreNoAnswer() {
    String ended = update("usage_update", "'used':1,'size':2");
    peer.on(
        "session/prompt",
        update("tool_call", "'toolCallId':'glob__1','status':'completed'"),
        ended,
        update(
            "agent_thought_chunk",
            "'content':{'text':'[Retry 3/4] NO_RESPONSE_TEXT. Retrying in 4s...'}"),
        ended,
        END);

    assertThat(agent().build().run("Go").failure().map(Failure::kind))
        .hasValue(Failure.Kind.PROVIDER_ERROR);
  }
}
