package dev.agentcli.engines;

import static dev.agentcli.engines.AcpPeer.EXIT;
import static dev.agentcli.engines.AcpPeer.chunk;
import static dev.agentcli.engines.AcpPeer.update;
import static dev.agentcli.engines.Replay.ending;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Engine;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The Agent Client Protocol's core and its factory, on authored dialogues. */
class AcpTest {
  private static final String PROMPT = "session/prompt";
  private static final String END = "=> {'stopReason':'end_turn'}";
  private static final String TOOL =
      update(
          "tool_call",
          "'toolCallId':'t1','title':'sh','kind':'execute','rawInput':{'command':'make'}");
  private static final String ASK =
      "{'id':0,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t1'},'options':["
          + "{'optionId':'always','kind':'allow_always'},{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}]}}";
  private static final AcpEngine ENGINE =
      AcpEngine.of("acme", "acme", "--acp")
          .supporting(Capability.RESUME, Capability.MODEL, Capability.IMAGES, Capability.FORK);

  /** One of each kind of message, Copilot's and Gemini's own among them. */
  private static final List<String> GOOD_TURN =
      List.of(
          update("agent_thought_chunk", "'content':{'text':'[Retry 1/4] Busy. Retrying in 1s...'}"),
          chunk("m1", "Let me see."),
          update("plan", "'entries':[{'content':'Build','status':'completed'}]"),
          "{'method':'github.com/copilot/sessionEvent','params':{'type':'tool.execution_start','data':{'toolCallId':'t1','toolName':'apply_patch'}}}",
          TOOL,
          ASK,
          update(
              "tool_call_update",
              "'toolCallId':'t1','status':'completed','kind':'edit','locations':[{'path':'a'}],'content':[{'type':'diff','path':'a','oldText':'','newText':'b'}]"),
          "{'method':'github.com/copilot/sessionEvent','params':{'type':'assistant.usage','data':{'inputTokens':5,'finishReason':'stop'}}}",
          chunk("m2", "The "),
          chunk("m2", "answer"),
          update("usage_update", "'cost':{'amount':0.5,'currency':'USD'}"),
          "=> {'stopReason':'end_turn','usage':{'inputTokens':5,'outputTokens':2,'totalTokens':7}}");

  @TempDir Path directory;
  private final AcpPeer peer = new AcpPeer();

  static Stream<Engine> engines() {
    return Stream.of(ENGINE, Engines.load().engine("copilot"), Engines.load().engine("gemini"));
  }

  private Agent.Builder agent() {
    return peer.agent(ENGINE, directory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          => {'stopReason':'end_turn'}                       | COMPLETED
          => {'stopReason':'max_tokens'}                     | OUTPUT_LIMIT
          => {'stopReason':'max_turn_requests'}              | LIMIT_REACHED
          => {'stopReason':'refusal'}                        | REFUSED
          => {'stopReason':'cancelled'}                      | CANCELLED
          => {'stopReason':'new'}                            | INCOMPLETE
          => null                                            | INCOMPLETE
          =! {'code':-32000,'message':'Sign in'}             | AUTHENTICATION
          =! {'code':429,'message':'Later'}                  | RATE_LIMITED
          =! {'code':-32603,'data':{'details':'Overloaded'}} | PROVIDER_ERROR
          =! {'code':-32603,'data':{'details':'401 No'}}     | AUTHENTICATION
          =! {'data':{'errorKind':'model_not_found'}}        | MODEL_UNAVAILABLE
          =! {'code':-32003,'message':'Later'}               | QUOTA_EXHAUSTED
          =! {'code':-32603}                                 | CLI_ERROR
          {'id':null,'error':{'code':-32700}}                | PROTOCOL
          {'id':3,'result':{'stopReas                        | PROTOCOL
          """)
  void theResponseDecidesTheVerdict(String response, String expected) {
    peer.on(PROMPT, chunk("m1", "Text"), response);
    assertThat(ending(agent().build().run("Go"))).isEqualTo(expected);
  }

  @Test
  void anEmptyTurnIsNoSuccessAndNarrationIsNoAnswer() {
    peer.on(PROMPT, END, EXIT);
    assertThat(ending(agent().build().run("Go"))).isEqualTo("INCOMPLETE");

    peer.on(PROMPT, chunk("m1", "Let me see."), TOOL, END, EXIT);
    TurnResult silent = agent().build().run("Go");
    assertThat(silent.text()).isEmpty();
    assertThat(silent.warnings()).containsExactly("The model finished without a message");
  }

  @Test
  void aLostChunkFailsTheTurnAndALostToolResultDoesNot() {
    peer.on(PROMPT, chunk("m1", "One").substring(0, 130), chunk("m1", "Two"), END, EXIT);
    assertThat(ending(agent().build().run("Go"))).isEqualTo("PROTOCOL");

    peer.on(PROMPT, chunk("m1", "One"), TOOL.substring(0, 120), END, EXIT);
    assertThat(agent().build().run("Go").text()).isEqualTo("One");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'json",
        "{'jsonrpc':'2.0','id':3,'resul",
        "{'jsonrpc':'2.0','result':{'stopReason':'end_turn'},'i",
        "{'jsonrpc': '2.0', 'error': {'code': -32603",
        "{'jsonrpc':'2.0','method':'session/request_perm",
        "{'jsonrpc':'2.0','method':'session/request_permission','params':{'toolCall'"
      })
  void aLostRequestOrResponseDoesNotLeaveTheTurnWaiting(String start) {
    peer.on(PROMPT, chunk("m1", "Text"), start);
    assertThat(ending(agent().timeout(Duration.ofSeconds(10)).build().run("Go")))
        .isEqualTo("PROTOCOL");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'level':'info','id':7,'ms", "{'method':'_acme/note','params':{'id':7"})
  void aLostNotificationOrLogLineDoesNotEndTheTurn(String start) {
    peer.on(PROMPT, start, TOOL, chunk("m1", "Text"), END);
    assertThat(agent().build().run("Go").text()).isEqualTo("Text");
  }

  @Test
  void lateUpdatesBelongToTheirOwnTurnOrToNone() {
    try (Conversation chat = agent().build().open()) {
      peer.on(PROMPT, TOOL, chunk("m1", "In time"), END, chunk("m1", ", and late"));
      assertThat(chat.run("One").text()).isEqualTo("In time, and late");

      peer.on(
          PROMPT,
          chunk("m2", "Second"),
          chunk("m1", "Too late"),
          update("tool_call_update", "'toolCallId':'t1','status':'completed'"),
          END);
      List<Event> events = new ArrayList<>();
      assertThat(chat.run(Prompt.of("Two"), events::add).text()).isEqualTo("Second");
      assertThat(events).noneMatch(Event.ToolStarted.class::isInstance);
    }
    assertThat(peer.commands).hasSize(1);
  }

  @Test
  void replayedHistoryIsNotThisTurnsButItsCostIsTheBaseline() {
    peer.on(
        "session/load",
        chunk("old", "History"),
        TOOL,
        update("usage_update", "'cost':{'amount':0.25,'currency':'USD'}"),
        "=> {}");
    peer.on(
        PROMPT,
        chunk("m1", "New"),
        update("usage_update", "'cost':{'amount':0.30000000000000004,'currency':'USD'}"),
        END,
        EXIT);
    List<Event> events = new ArrayList<>();

    TurnResult result =
        agent().build().run(Prompt.of("Go").resuming(Session.of("acme", "s1")), events::add);

    assertThat(result.text()).isEqualTo("New");
    assertThat(events).noneMatch(Event.ToolStarted.class::isInstance);
    assertThat(result.usage().costUsd()).hasValue(new BigDecimal("0.05"));
  }

  @ParameterizedTest
  @CsvSource({"AS_CONFIGURED, no, PERMISSION_DENIED", "FULL, yes, COMPLETED"})
  void eachRequestIsAnsweredOnce(Access access, String option, String expected) {
    peer.on(PROMPT, "{'id':'x','method':'fs/read_text_file'}", TOOL, ASK);
    peer.on("", answer -> answer.get("result").exists() ? List.of(peer.expand(END)) : List.of());

    assertThat(ending(agent().access(access).build().run("Go"))).isEqualTo(expected);
    assertThat(peer.received(""))
        .map(
            answer ->
                answer.get("id")
                    + " "
                    + answer.get("error").get("code")
                    + answer.get("result").get("outcome").string("optionId"))
        .containsExactly("\"x\" -32601", "0 " + option);
  }

  @Test
  void cancellingAnswersAnOpenRequestAsCancelled() throws Exception {
    peer.on(PROMPT, TOOL, ASK);
    CompletableFuture<Approval> asked = new CompletableFuture<>();

    try (Turn turn = agent().approvals(asked::complete).build().start("Go")) {
      assertThat(asked.get().call().command()).hasValue("make");
      turn.cancel();
      assertThat(ending(turn.result())).isEqualTo("CANCELLED");
    }

    asked.get().withdrawn().toCompletableFuture().get();
    assertThat(peer.received(""))
        .map(answer -> answer.get("result").get("outcome").string("outcome"))
        .containsExactly("cancelled");
  }

  @Test
  void aConfinedLevelIsRefusedUntilTheHostSaysHowItIsKept() {
    assertThatThrownBy(() -> agent().access(Access.READ_ONLY).build().run("Go"))
        .isInstanceOf(RequestRefusedException.class);
    assertThatThrownBy(() -> ENGINE.supporting(Capability.READ_ONLY))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(peer.commands).isEmpty();
    AcpEngine keeping =
        ENGINE
            .keepingByArguments(Access.READ_ONLY, "--safe")
            .keepingByVariable(Access.READ_ONLY, "SAFE", "1")
            .keepingByMode(Access.READ_ONLY, "plan");
    String options = "'configOptions':[{'id':'agent','category':'mode','currentValue':'%s'}]";
    peer.on("session/new", "=> {'sessionId':'s1'," + options.formatted("build") + "}");
    peer.on("session/set_config_option", "=> {" + options.formatted("plan") + "}");
    peer.on(
        PROMPT, chunk("m1", "Text"), update("current_mode_update", "'currentModeId':'build'"), END);

    try (Conversation chat =
        peer.agent(keeping, directory).access(Access.READ_ONLY).build().open()) {
      assertThat(chat.run("One").text()).isEqualTo("Text");
      peer.on("session/set_config_option", "=> {" + options.formatted("build") + "}");
      assertThat(chat.run("Two").failure().orElseThrow().message()).contains("mode 'plan'");
    }

    assertThat(peer.received(PROMPT)).hasSize(1);
    assertThat(peer.commands.get(0).arguments()).containsExactly("--acp", "--safe");
    assertThat(peer.commands.get(0).variables()).containsEntry("SAFE", "1");
  }

  @Test
  void aChoiceThatIsAnsweredWithAnOlderStateIsMadeAgain() {
    String state = "=> {'sessionId':'s1','configOptions':[{'id':'model','currentValue':'%s'}]}";
    Iterator<String> reported = List.of("old", "new").iterator();
    peer.on("session/new", state.formatted("old"));
    peer.on(
        "session/set_config_option", any -> List.of(peer.expand(state.formatted(reported.next()))));
    peer.on(PROMPT, chunk("m1", "Text"), END);

    TurnResult result = agent().model("new").build().run("Go");

    assertThat(result.text()).isEqualTo("Text");
    assertThat(result.model()).hasValue("new");
  }

  @Test
  void noPromptIsSentToAnAgentThatCannotHonourTheRequest() {
    Agent agent = agent().build();
    Prompt go = Prompt.of("Go");
    Session session = Session.of("acme", "s1");
    assertThat(ending(agent().model("m").build().run(go))).isEqualTo("MODEL_UNAVAILABLE");
    assertThat(ending(agent.run(go.with(Samples.GIF)))).isEqualTo("INVALID_REQUEST");
    assertThat(ending(agent.run(go.forking(session)))).isEqualTo("INVALID_REQUEST");
    peer.on("session/load", "=> {'sessionId':'fresh'}");
    assertThat(ending(agent.run(go.resuming(session)))).isEqualTo("SESSION_NOT_FOUND");
    peer.on("initialize", "=> {'protocolVersion':2}");
    assertThat(ending(agent.run(go))).isEqualTo("PROTOCOL");

    assertThat(peer.received(PROMPT)).isEmpty();
  }

  @Test
  void geminiDoesNotCompleteWhenItsRetriesAreUsedUp() {
    peer.on(PROMPT, GOOD_TURN.get(0), chunk("", "Half"), END);
    assertThat(ending(peer.agent(Engines.load().engine("gemini"), directory).build().run("Go")))
        .isEqualTo("PROVIDER_ERROR");
  }

  @Test
  void copilotsRetryKeepsWhatCameBeforeTheOutputLimit() {
    String event =
        "{'method':'github.com/copilot/sessionEvent','params':{'type':'%s','data':{'finishReason':'%s'}}}";
    peer.on(
        PROMPT,
        chunk("", "Half, "),
        event.formatted("assistant.usage", "length"),
        event.formatted("session.compaction_start", ""),
        chunk("", "void"),
        chunk("", "Info: Request failed. Retrying..."),
        chunk("", "rest"),
        event.formatted("assistant.usage", "stop"),
        GOOD_TURN.get(GOOD_TURN.size() - 1));

    TurnResult result = peer.agent(Engines.load().engine("copilot"), directory).build().run("Go");

    assertThat(result.text()).isEqualTo("Half, rest");
    assertThat(result.usage().partial()).isTrue();
  }

  @Test
  void instructionsAreSentUntilATurnHasCompleted() {
    try (Conversation chat =
        peer.agent(Engines.load().engine("gemini"), directory)
            .instructions("RULE")
            .build()
            .open()) {
      peer.on(PROMPT, "=! {'code':500,'message':'Broken'}");
      chat.run("One");
      peer.on(PROMPT, chunk("", "Text"), END);
      chat.run("Two");
      chat.run("Three");
    }

    assertThat(peer.received(PROMPT))
        .map(prompt -> prompt.toString().contains("RULE"))
        .containsExactly(true, true, false);
  }

  @Test
  void copilotsErrorIsNoAnswerEvenIfItsEventWasDropped() {
    peer.on(PROMPT, chunk("", "Error: Rate limit reached"), END, EXIT);
    TurnResult result = peer.agent(Engines.load().engine("copilot"), directory).build().run("Go");
    assertThat(ending(result) + result.partialText()).isEqualTo("RATE_LIMITED");
  }

  @ParameterizedTest
  @MethodSource("engines")
  void aCutStreamIsNeverCompleted(Engine engine) {
    Agent agent = peer.agent(engine, directory).build();
    for (int kept = 0; kept <= GOOD_TURN.size(); kept++) {
      peer.on(
          PROMPT,
          Stream.concat(GOOD_TURN.stream().limit(kept), Stream.of(EXIT)).toArray(String[]::new));
      TurnResult result = agent.run("Go");
      assertThat(result.isCompleted() ? result.text() : ending(result))
          .isEqualTo(kept == GOOD_TURN.size() ? "The answer" : "INCOMPLETE");
    }
  }

  /** Every field of every message is given each odd value, in one long turn for each value. */
  @ParameterizedTest
  @MethodSource("engines")
  void noFieldMakesDecodingThrow(Engine engine) {
    Agent agent = peer.agent(engine, directory).streaming(true).build();
    for (String odd : List.of("null", "-1", "1e308", "\"\"", "\"\\u0000\"", "[]", "[null]", "{}")) {
      Json value = Json.parse(odd);
      List<String> lines =
          GOOD_TURN.stream()
              .limit(GOOD_TURN.size() - 1)
              .flatMap(line -> mutants(Json.parse(peer.expand(line)), value))
              .map(Json::toString)
              .toList();
      Json usage =
          Json.object("inputTokens", value, "cachedReadTokens", value, "totalTokens", value);
      peer.on(
          PROMPT,
          prompt -> {
            Json result = Json.object("stopReason", "refusal", "usage", usage);
            Json response = Json.object("id", prompt.get("id"), "result", result);
            return Stream.concat(lines.stream(), Stream.of(response.toString(), EXIT)).toList();
          });

      assertThat(ending(agent.run("Go"))).as(odd).isEqualTo("REFUSED");
    }
  }

  private static Stream<Json> mutants(Json json, Json odd) {
    return Stream.concat(
        json.fields().entrySet().stream()
            .flatMap(
                field ->
                    Stream.concat(Stream.of(odd), mutants(field.getValue(), odd))
                        .map(value -> json.with(field.getKey(), value))),
        json.list().stream()
            .flatMap(item -> mutants(item, odd))
            .map(item -> Json.of(List.of(item))));
  }
}
