package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.engines.common.wire.Records;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Codex's app-server protocol under the real loop. The records are authored. */
class CodexAppServerTest {
  private static final List<String> GOOD_TURN =
      List.of(
          started("ID", "t1", "t1"),
          in(
              "t1",
              "item/started",
              "'item':{'type':'fileChange','id':'e','changes':[{'path':'a','kind':{'type':'add'}}]}"),
          in(
              "t1",
              "item/completed",
              "'item':{'type':'commandExecution','id':'c','command':'ls','exitCode':0}"),
          in("t1", "item/completed", "'item':{'type':'reasoning','id':'r','summary':['Hm']}"),
          in("t1", "turn/plan/updated", "'plan':[{'step':'Look','status':'completed'}]"),
          in(
              "t1",
              "error",
              "'willRetry':true,'error':{'message':'Reconnecting... 1/5','codexErrorInfo':'other'}"),
          in("t1", "item/agentMessage/delta", "'delta':'Fi'"),
          message("t1", "Fine"),
          usage("t1", 100, 100),
          ended("t1", "completed"));

  private final List<Event> events = new ArrayList<>();

  private static String in(String turn, String method, String fields) {
    return "{'method':'%s','params':{%s,'threadId':'ID','turnId':'%s'}}"
        .formatted(method, fields, turn);
  }

  private static String request(Object id, String turn, String method, String fields) {
    return in(turn, method, fields).replace("','params'", "','id':" + id + ",'params'");
  }

  private static String command(Object id, String turn, String fields) {
    return request(id, turn, "item/commandExecution/requestApproval", "'itemId':'c'," + fields);
  }

  private static String message(String turn, String text) {
    return in(turn, "item/completed", "'item':{'type':'agentMessage','text':'" + text + "'}");
  }

  private static String usage(String turn, int total, int last) {
    return in(
        turn,
        "thread/tokenUsage/updated",
        "'tokenUsage':{'total':{'inputTokens':%d},'last':{'inputTokens':%d}}"
            .formatted(total, last));
  }

  private static String started(String thread, String turn, String root) {
    return "{'method':'turn/started','params':{'threadId':'%s','turn':{'id':'%s','rootTurnId':'%s'}}}"
        .formatted(thread, turn, root);
  }

  private static String ended(String turn, String status) {
    return "{'method':'turn/completed','params':{'turn':{'id':'%s','status':'%s'}}}"
        .formatted(turn, status);
  }

  /** A CLI that prints this in its first turn, and exits. */
  private static CodexPeer printing(String text) {
    return new CodexPeer(
        codex -> {
          codex.open("never");
          codex.startTurn("t1");
          codex.print("\n" + text);
          codex.exit();
        });
  }

  private static CodexPeer saying(String... records) {
    return printing(Wire.CODEX.lines(records));
  }

  private TurnResult run(TurnRunner runner) {
    events.clear();
    return runner.run(Prompt.of("question"), events::add);
  }

  private <E extends Event> Stream<E> only(Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }

  private static Stream<String> answers(CodexPeer peer) {
    return peer.received().stream()
        .filter(message -> !message.get("method").exists())
        .map(
            message ->
                message.get("id")
                    + " "
                    + (message.get("error").exists()
                        ? "error"
                        : Records.firstString(message.get("result"), "decision", "action")));
  }

  @Test
  void aStreamCutAnywhereNeverCompletes() {
    String whole = Wire.CODEX.lines(GOOD_TURN.toArray(String[]::new)).strip();
    assertThat(run(printing(whole).agent().build()).text()).isEqualTo("Fine");

    for (int length = whole.length() - 1; length >= 0; length -= 41) {
      assertThat(run(printing(whole.substring(0, length)).agent().build()).outcome())
          .as("cut after %d", length)
          .isEqualTo(Outcome.FAILED);
    }
  }

  @Property(seed = "1", tries = 100)
  void retypedFieldsNeverMakeDecodingThrow(@ForAll Random random) {
    List<String> records = new ArrayList<>(GOOD_TURN);
    records.add(2, command(0, "t1", "'command':'/bin/sh -lc ls','cwd':'/'"));
    records.add(2, request(1, "t1", "item/fileChange/requestApproval", "'itemId':'e'"));
    String damaged =
        records.stream()
            .map(record -> retype(Json.parse(Wire.CODEX.lines(record)), random) + "\n")
            .collect(Collectors.joining());

    TurnResult result = run(printing(damaged).agent().build());

    assertThat(result.failure().map(Failure::message).orElse("")).doesNotContain("be decoded");
    assertThat(only(Event.ToolFinished.class).count())
        .isEqualTo(only(Event.ToolStarted.class).count());
  }

  private static Json retype(Json value, Random random) {
    List<String> odd = List.of("null", "-7", "1e400", "true", "\"\"", "[]", "[null,{}]", "{}");
    if (random.nextInt(12) == 0) {
      return Json.parse(odd.get(random.nextInt(odd.size())));
    } else if (!value.list().isEmpty()) {
      return Json.of(value.list().stream().map(item -> retype(item, random)).toList());
    }
    Json result = value;
    for (Map.Entry<String, Json> field : value.fields().entrySet()) {
      result = result.with(field.getKey(), retype(field.getValue(), random));
    }
    return result;
  }

  @Test
  void whatComesLateIsNotCreditedToTheNextTurn() {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.open("on-request");
              codex.startTurn("t1");
              codex.say(started("child", "s1", "t1"), usage("t1", 100, 100));
              codex.say(message("t1", "One"), message("s1", "Aside"), ended("t1", "completed"));
              Json next = codex.await("turn/start");
              codex.say(
                  started("ID", "t2", "t2"),
                  started("child", "s2", "t1"),
                  message("t2", "Two"),
                  "{'id':" + next.get("id") + ",'result':{'turn':{'id':'t2'}}}",
                  message("t1", "Late"),
                  message("s2", "Late"),
                  usage("t1", 150, 50),
                  command(0, "s1", "'command':'ls'"),
                  ended("t1", "failed"),
                  usage("t2", 157, 7),
                  usage("t2", 157, 7),
                  ended("t2", "completed"));
            });
    try (Conversation chat = peer.agent().approvals(Approval::allow).build().open()) {
      TurnResult first = run(chat);
      assertThat(first.text()).isEqualTo("One");
      assertThat(first.usage().partial()).as("a subagent was still working").isTrue();

      TurnResult second = run(chat);
      assertThat(second.text()).isEqualTo("Two");
      assertThat(second.usage().inputTokens()).hasValue(7);
      assertThat(only(Event.Message.class)).hasSize(1);
    }
    assertThat(answers(peer)).containsExactly("0 decline");
    assertThat(peer.received())
        .filteredOn(message -> message.string("method").equals("turn/interrupt"))
        .extracting(message -> message.get("params").string("turnId"))
        .containsExactly("s1", "s2");
  }

  @Test
  void eachRequestIsAnsweredOnceOrWithdrawn() throws Exception {
    String elicit = "mcpServer/elicitation/request";
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.open("on-request");
              codex.startTurn("t1");
              codex.say(
                  in(
                      "t1",
                      "item/started",
                      "'item':{'type':'fileChange','id':'e','changes':[{'path':'a','diff':'+x','kind':{'type':'update','move_path':'b'}}]}"));
              for (String request :
                  List.of(
                      request(1, "t1", "item/from/the/future", "'a':1"),
                      request("'two'", "t1", "item/fileChange/requestApproval", "'itemId':'e'"),
                      request(3, "t1", "item/fileChange/requestApproval", "'itemId':'unseen'"),
                      request(4, "t1", elicit, "'message':'Your password?'"),
                      request(
                          5,
                          "t1",
                          elicit,
                          "'serverName':'s','_meta':{'codex_approval_kind':'mcp_tool_call','tool_name':'t'}"),
                      command(6, "t1", "'command':'ls','networkApprovalContext':{'host':'h'}"))) {
                codex.say(request);
                codex.awaitAnswer(Json.parse(Wire.CODEX.lines(request)).get("id"));
              }
              codex.say(
                  command(7, "t1", "'command':'/bin/bash -lc pwd','cwd':'/w'"),
                  "{'method':'serverRequest/resolved','params':{'requestId':7}}",
                  ended("t1", "completed"));
            });
    List<Approval> answered = new CopyOnWriteArrayList<>();
    CompletableFuture<Approval> left = new CompletableFuture<>();
    Consumer<Approval> handler =
        approval -> {
          if (approval.call().kind() == ToolCall.Kind.SHELL) {
            left.complete(approval);
          } else {
            answered.add(approval);
            approval.allow();
          }
        };

    assertThat(run(peer.agent().approvals(handler).build()).isCompleted()).isTrue();

    left.get().withdrawn().toCompletableFuture().get();
    assertThat(left.get().call().command()).hasValue("pwd");
    assertThat(left.get().call().paths()).containsExactly("/w");
    assertThat(answers(peer))
        .containsExactly(
            "1 error", "\"two\" accept", "3 decline", "4 decline", "5 accept", "6 accept");
    assertThat(answered)
        .extracting(approval -> approval.call().name())
        .containsExactly("file_change", "mcp__s__t", "network_access");
    assertThat(answered.get(0).call().paths()).containsExactly("a", "b");
    assertThat(answered.get(0).diff()).hasValue("--- a\n+++ b\n+x\n");
  }

  /**
   * A word is a message, after its phase if it has one. "!" is a broken stream, "*" a tool call.
   */
  @ParameterizedTest
  @CsvSource({
    "partial_answer:A final_answer:B, A|B",
    "commentary:Hm partial_answer:1 commentary:Hm * partial_answer:10 final_answer:B, 1|10|B",
    "final_answer:A final_answer:B commentary:Hm, A|B",
    "final_answer:A * final_answer:B, B",
    "A ! B, A|B",
    "A ! AB, AB",
    "commentary:Hm ! B, B",
    "A * ! B, B",
    "A ! * B, B"
  })
  void anAnswerHasAllItsPartsAndNoRemarks(String steps, String answer) {
    List<String> records = new ArrayList<>();
    for (String step : steps.split(" ", -1)) {
      records.add(
          switch (step) {
            case "!" -> GOOD_TURN.get(5);
            case "*" -> GOOD_TURN.get(1);
            default -> message("t1", step.replaceFirst("(.*):(.*)", "$2','phase':'$1"));
          });
    }
    records.add(ended("t1", "completed"));

    assertThat(run(saying(records.toArray(String[]::new)).agent().build()).text())
        .isEqualTo(answer.replace("|", "\n\n"));
  }

  @Test
  void whatHasNoEventOfItsOwnIsPassedOn() {
    List<String> methods =
        List.of("account/rateLimits/updated", "turn/diff/updated", "item/reasoning/textDelta");
    Stream<String> records = methods.stream().map(method -> in("t1", method, "'a':1"));

    run(saying(records.toArray(String[]::new)).agent().build());

    assertThat(only(Event.Unknown.class).map(event -> event.toJson().toString()))
        .zipSatisfy(methods, (json, method) -> assertThat(json).contains(method));
  }

  @Test
  void aRetryVoidsItsDeltasAndDoesNotFailTheTurn() {
    TurnResult result =
        run(
            saying(
                    in("t1", "item/agentMessage/delta", "'delta':'Fi'"),
                    in(
                        "t1",
                        "error",
                        "'willRetry':true,'error':{'message':'Reconnecting... 1/5','additionalDetails':'Cut'}"),
                    in("t1", "item/agentMessage/delta", "'delta':'Fine'"),
                    message("t1", "Fine"),
                    ended("t1", "completed"))
                .agent()
                .build());

    assertThat(result.text()).isEqualTo("Fine");
    assertThat(events)
        .extracting(event -> event.getClass().getSimpleName())
        .containsExactly(
            "SessionStarted", "TextDelta", "TextDiscarded", "Retry", "TextDelta", "Message");
    assertThat(only(Event.Retry.class).map(Event.Retry::reason)).containsExactly("Cut");
  }

  @ParameterizedTest
  @CsvSource({
    "projectSpendLimitExceeded, QUOTA_EXHAUSTED",
    "cyberPolicy, REFUSED",
    "tooManyDenials, PERMISSION_DENIED",
    "fromTheFuture, RATE_LIMITED"
  })
  void aCodeOutranksTheWording(String code, String kind) {
    String end =
        ended(
            "t1", "failed','error':{'message':'Rate limit','codexErrorInfo':'" + code + "'},'x':'");

    assertThat(Replay.ending(run(saying(end).agent().build()))).isEqualTo(kind);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'sandbox':{'type':'dangerFullAccess'}",
        "'sandbox':{'type':'readOnly','networkAccess':true}",
        "'activePermissionProfile':null",
        "'approvalPolicy':'on-request'",
        "'approvalsReviewer':'auto_review'"
      })
  void aThreadThatIsNotConfinedGetsNoPrompt(String difference) {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.reply("initialize", "{}");
              codex.reply("thread/start", CodexPeer.thread("never", "," + difference));
            });

    assertThat(run(peer.agent().build()).failure().orElseThrow().message())
        .contains("did not apply READ_ONLY");
    assertThat(peer.received().toString()).doesNotContain("question");
  }

  @Test
  void aResumeThatBecomesAnotherThreadGetsNoPrompt() {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.reply("initialize", "{}");
              codex.reply("thread/resume", CodexPeer.thread("never", ",'thread':{'id':'other'}"));
            });
    Prompt prompt = Prompt.of("question").resuming(Session.of("codex", CodexPeer.THREAD));

    assertThat(Replay.ending(peer.agent().build().run(prompt))).isEqualTo("SESSION_NOT_FOUND");
    assertThat(peer.received().toString()).doesNotContain("question");
  }

  @Test
  void aLostRecordFailsTheTurnOnlyIfItMattered() {
    String big = "x".repeat(2000);
    Map.of(
            in(
                "t1",
                "item/completed",
                "'item':{'type':'commandExecution','command':'" + big + "'}"),
            "COMPLETED",
            message("t1", big),
            "PROTOCOL",
            command(0, "t1", "'command':'" + big + "'"),
            "PROTOCOL")
        .forEach(
            (lost, ending) -> {
              CodexPeer peer = saying(message("t1", "Let me see"), lost, ended("t1", "completed"));
              assertThat(Replay.ending(run(peer.agent().maxRecordBytes(1024).build())))
                  .isEqualTo(ending);
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'met",
        "{'method':'turn/compl",
        "{'method':'turn/completed','params':{",
        "{'method':'item/fileChange/requestApproval','i"
      })
  void aLostRequestOrEndingDoesNotLeaveTheTurnWaiting(String start) {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.open("never");
              codex.startTurn("t1");
              codex.say(message("t1", "Text"), start);
              codex.reply("turn/interrupt", "{}");
              codex.say(ended("t1", "interrupted"));
            });

    assertThat(Replay.ending(run(peer.agent().timeout(Duration.ofSeconds(10)).build())))
        .isEqualTo("PROTOCOL");
  }

  @Test
  void aCancelStandsThoughTheCliGoesOnToFinish() {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.open("never");
              codex.startTurn("t1");
              codex.say(message("t1", "Working"));
              codex.reply("turn/interrupt", "{}");
              codex.say(message("t1", "Done"), ended("t1", "completed"));
            });
    try (Turn turn = peer.agent().build().start("question")) {
      for (Event event : turn.events()) {
        if (event instanceof Event.Message) {
          turn.cancel();
        }
      }
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(turn.result().session().map(Session::id)).hasValue(CodexPeer.THREAD);
    }
    assertThat(peer.received()).anyMatch(sent -> sent.string("method").equals("turn/interrupt"));
  }

  @Test
  void theStepCapCountsCallsThatHaveNoItem() {
    String[] threeCallsAndAnAnswer = {
      usage("t1", 1, 1),
      GOOD_TURN.get(2),
      usage("t1", 2, 1),
      usage("t1", 3, 1),
      message("t1", "Fine"),
      usage("t1", 4, 1),
      ended("t1", "completed")
    };

    assertThat(Replay.ending(run(saying(threeCallsAndAnAnswer).agent().maxSteps(3).build())))
        .isEqualTo("COMPLETED");
    assertThat(Replay.ending(run(saying(threeCallsAndAnAnswer).agent().maxSteps(2).build())))
        .isEqualTo("LIMIT_REACHED");
  }
}
