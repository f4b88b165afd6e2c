package dev.agentcli.integrations;

import static dev.agentcli.Event.ToolFinished.Status.FAILED;
import static dev.agentcli.Event.ToolFinished.Status.SUCCEEDED;
import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Usage;
import dev.agentcli.integrations.Main.Assistant;
import dev.agentcli.integrations.langchain4j.AgentModel;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class LangChain4jTest extends ModelFixture {
  static class Bare {
    @Tool
    int count() {
      return 3;
    }
  }

  static class Direct {
    @Tool(returnBehavior = ReturnBehavior.IMMEDIATE)
    int count() {
      return 3;
    }
  }

  private AiServices<Assistant> assistant() {
    AgentModel model = new AgentModel(agent(), new Tickets(), new Bare());
    return AiServices.builder(Assistant.class)
        .chatModel(model)
        .streamingChatModel(model.streaming());
  }

  private static CompletableFuture<ChatResponse> start(TokenStream stream) {
    CompletableFuture<ChatResponse> end = new CompletableFuture<>();
    stream.onCompleteResponse(end::complete).onError(end::completeExceptionally).start();
    return end;
  }

  @Test
  void aServiceHasItsMemoryAndTheTools() {
    FAKE.next()
        .callsHostTool("findTicket", object("id", "T-7"))
        .callsHostTool("findTicket", object("id", "T-8"))
        .callsHostTool("count", object())
        .says("Discounts");
    FAKE.next().says("Subtract them");
    Assistant assistant =
        assistant()
            .chatMemory(MessageWindowChatMemory.withMaxMessages(10))
            .systemMessage("Be brief")
            .build();

    assertThat(assistant.answer("T-7?")).isEqualTo("Discounts");
    assertThat(assistant.answer("The fix?")).isEqualTo("Subtract them");

    assertThat(tools).map(Event.ToolFinished::status).containsExactly(SUCCEEDED, FAILED, SUCCEEDED);
    assertThat(tools.get(0).output()).isEqualTo("The total ignores discounts");
    assertThat(tools.get(1).output()).contains("There is no ticket T-8");
    assertThat(tools.get(2).output()).isEqualTo("3");
    assertThat(FAKE.calls().get(1).instructions()).contains("Be brief");
    assertThat(FAKE.calls().get(1).prompt()).containsSubsequence("T-7?", "Discounts", "The fix?");
  }

  @Test
  void aStreamHasThePiecesAndEndsWithTheAnswer() throws Exception {
    FAKE.next()
        .says("I will look.")
        .callsHostTool("findTicket", object("id", "T-7"))
        .uses(Usage.of(30, 4))
        .says("It is about discounts.");
    List<String> pieces = new CopyOnWriteArrayList<>();

    ChatResponse response =
        start(assistant().build().stream("T-7?").onPartialResponse(pieces::add)).get();

    assertThat(pieces).hasSizeGreaterThan(2);
    assertThat(String.join("", pieces)).isEqualTo("I will look.\n\nIt is about discounts.");
    assertThat(response.aiMessage().text()).isEqualTo("It is about discounts.");
    assertThat(response.tokenUsage().totalTokenCount()).isEqualTo(34);
    assertThat(tools).map(Event.ToolFinished::status).containsExactly(SUCCEEDED);
  }

  @Test
  void theHandleCancelsTheTurn() throws Exception {
    FAKE.next().streams("First").hangs();

    assistant().build().stream("Go")
        .onPartialResponseWithContext((piece, context) -> context.streamingHandle().cancel())
        .ignoreErrors()
        .start();

    assertThat(firstResult.get().outcome()).isEqualTo(Outcome.CANCELLED);
  }

  @Test
  void aFailureAndAToolThatTheModelLacksAreErrors() {
    FAKE.next().fails(Failure.Kind.AUTHENTICATION);
    Assistant lacking =
        AiServices.builder(Assistant.class)
            .chatModel(new AgentModel(agent()))
            .tools(new Tickets())
            .build();

    assertThatThrownBy(start(assistant().build().stream("Go").onPartialResponse(piece -> {}))::get)
        .hasCauseInstanceOf(ChatTurn.FailedException.class);
    assertThatThrownBy(() -> lacking.answer("Go")).hasMessageContaining("the tool findTicket");
    assertThatThrownBy(() -> new AgentModel(agent(), new Direct()))
        .hasMessageContaining("count cannot return directly");
  }
}
