package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class BeforeToolTest extends HostFixture {
  private final Semaphore waiting = new Semaphore(0);
  private final Semaphore interrupted = new Semaphore(0);

  @SuppressWarnings("NullAway") // As a careless user's hook.
  private ToolDecision decide(ToolCall call) {
    return switch (call.command().orElseThrow()) {
      case "deny" -> ToolDecision.deny("Not today");
      case "change" -> ToolDecision.proceed(Json.object("a", 1));
      case "throw" -> throw new AssertionError("a secret of the host's");
      case "null" -> null;
      case "wait" -> {
        try {
          waiting.release();
          new CountDownLatch(1).await();
        } catch (InterruptedException e) {
          interrupted.release();
        }
        yield ToolDecision.proceed();
      }
      default -> ToolDecision.proceed();
    };
  }

  private static String hook(Puppet cli, String text) throws InterruptedException {
    return cli.prints("hook", "id", text, "name", "sh", "text", text).received.take();
  }

  @Test
  void theCliGetsTheDecisionAndADenialIfTheHookFails() throws Exception {
    Turn turn = agent().beforeTool(this::decide).build().start("question");
    Puppet cli = started();

    assertThat(hook(cli, "ls")).isEqualTo("false ");
    assertThat(hook(cli, "change")).isEqualTo("false {\"a\":1}");
    assertThat(hook(cli, "deny")).isEqualTo("true Not today");
    assertThat(hook(cli, "throw")).isEqualTo("true The host's handler failed");
    assertThat(hook(cli, "null")).isEqualTo("true The host's handler failed");
    assertThat(answer(turn, cli, "done").denials())
        .map(Denial::detail)
        .containsExactly("deny", "throw", "null");
  }

  @Test
  void aLateHookIsADenialAndIsInterrupted() throws Exception {
    try (Turn unused =
        agent().beforeTool(Duration.ofMillis(50), this::decide).build().start("question")) {
      assertThat(hook(started(), "wait")).isEqualTo("true The host did not decide in time");
      interrupted.acquire(waiting.availablePermits());
    }
  }

  @Test
  void aWithdrawnCallGetsNoDecisionAndACancelledOneADenial() throws Exception {
    Turn turn = agent().beforeTool(this::decide).build().start("question");
    Puppet cli = started();
    cli.prints("hook", "id", "a", "text", "wait").prints("hook", "id", "b", "text", "wait");
    waiting.acquire(2);
    cli.prints("withdraw", "id", "a");
    interrupted.acquire();
    turn.cancel();
    interrupted.acquire();

    assertThat(events(turn, Event.ToolDecided.class))
        .map(decided -> decided.call().id() + " " + decided.decision().reason())
        .containsExactly("b The turn has ended");
  }

  @Test
  void aToolThatRanUnseenEndsTheTurn() throws Exception {
    Turn turn = agent().beforeTool(this::decide).build().start("question");
    Puppet cli = started().prints("tool", "id", "a", "name", "sh").prints("ran", "id", "a");

    assertThat(answer(turn, cli, "done").failure().orElseThrow().message()).contains("beforeTool");
  }

  @Test
  void anObserverGetsThePromptAndEveryDecision() throws Exception {
    CompletableFuture<Json> prompt = new CompletableFuture<>();
    Turn turn =
        agent()
            .beforeTool(this::decide)
            .approvals(request -> request.deny("No"))
            .observer(
                (agent, started) -> {
                  prompt.complete(started.prompt().toJson());
                  return result -> {};
                })
            .build()
            .start(Prompt.of("question").with(Attachment.of("a.png", AttachmentTest.PNG)));
    Puppet cli = started();
    cli.prints("hook", "id", "a", "name", "sh", "text", "change", "sub", true).received.take();
    cli.prints("ask", "id", "a", "name", "sh", "text", "rm").received.take();
    cli.prints("done");

    assertThat(events(turn, Event.ToolDecided.class))
        .map(event -> event.toJson().toString().replace('"', '\''))
        .isEqualTo(
            List.of(
                "{'type':'tool_decided','id':'a','kind':'SHELL','name':'sh','command':'change','paths':[],'input':{},'decider':'HOOK','allowed':true,'reason':null,'newInput':{'a':1},'parent':'parent'}",
                "{'type':'tool_decided','id':'a','kind':'SHELL','name':'sh','command':'rm','paths':[],'input':{},'decider':'APPROVAL','allowed':false,'reason':'No','newInput':null}"));
    assertThat(prompt.get().toString().replace('"', '\''))
        .isEqualTo(
            "{'type':'prompt','text':'question','attachments':[{'name':'a.png','mediaType':'image/png'}],'sessionId':null,'fork':false,'forkBefore':null,'command':null,'planning':false}");
  }
}
