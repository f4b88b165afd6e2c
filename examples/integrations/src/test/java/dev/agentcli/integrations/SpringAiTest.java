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
import dev.agentcli.integrations.springai.AgentChatModel;
import dev.agentcli.testkit.Call;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.tool.annotation.Tool;

class SpringAiTest extends ModelFixture {
  record Verdict(boolean approved) {}

  static class Direct {
    @Tool(description = "Counts", returnDirect = true)
    int count() {
      return 3;
    }
  }

  private ChatClient chat() {
    return ChatClient.create(new AgentChatModel(agent()));
  }

  @Test
  void aCallHasTheHistoryTheOptionsAndTheTools() {
    FAKE.next()
        .callsHostTool("findTicket", object("id", "T-7"))
        .callsHostTool("findTicket", object("id", "T-8"))
        .uses(Usage.of(30, 4))
        .says("Discounts");

    ChatResponse response =
        chat()
            .prompt()
            .system("Be brief")
            .messages(new UserMessage("Hello"), new AssistantMessage("Hi"))
            .user("And T-7?")
            .options(ChatOptions.builder().model("haiku"))
            .tools(new Tickets())
            .call()
            .chatResponse();

    assertThat(response.getResult().getOutput().getText()).isEqualTo("Discounts");
    assertThat(response.getMetadata().getUsage().getTotalTokens()).isEqualTo(34);
    assertThat(tools).map(Event.ToolFinished::status).containsExactly(SUCCEEDED, FAILED);
    assertThat(tools.get(0).output()).contains("The total ignores discounts");
    assertThat(tools.get(1).output()).contains("There is no ticket T-8");
    Call call = FAKE.calls().get(0);
    assertThat(call.instructions()).contains("Be brief");
    assertThat(call.model()).hasValue("haiku");
    assertThat(call.prompt()).containsSubsequence("user", "Hello", "assistant", "Hi", "And T-7?");
  }

  @Test
  void anEntityIsRead() {
    FAKE.next().says("{\"approved\":true}");

    assertThat(chat().prompt("Review").call().entity(Verdict.class)).isEqualTo(new Verdict(true));
  }

  @Test
  void aStreamHasThePiecesAndTheTools() {
    FAKE.next()
        .says("I will look.")
        .callsHostTool("findTicket", object("id", "T-7"))
        .says("It is about discounts.");

    List<String> pieces =
        chat().prompt("T-7?").tools(new Tickets()).stream().content().collectList().block();

    assertThat(pieces).hasSizeGreaterThan(2);
    assertThat(String.join("", pieces)).isEqualTo("I will look.\n\nIt is about discounts.");
    assertThat(tools).map(Event.ToolFinished::status).containsExactly(SUCCEEDED);
    assertThat(FAKE.calls().get(0).prompt()).isEqualTo("T-7?");
  }

  @Test
  void leavingAStreamCancelsItsTurn() throws Exception {
    FAKE.next().streams("First").hangs();

    assertThat(chat().prompt("Go").stream().content().blockFirst()).isEqualTo("First");

    assertThat(firstResult.get().outcome()).isEqualTo(Outcome.CANCELLED);
  }

  @Test
  void aFailureAndAnOptionThatNoCliHasAreErrors() {
    FAKE.next().fails(Failure.Kind.AUTHENTICATION);
    FAKE.next().fails(Failure.Kind.AUTHENTICATION);
    ChatClient chat = chat();

    assertThatThrownBy(() -> chat.prompt("Go").call().content())
        .isInstanceOfSatisfying(
            ChatTurn.FailedException.class,
            e ->
                assertThat(e.result().failure().map(Failure::kind))
                    .hasValue(Failure.Kind.AUTHENTICATION));
    assertThatThrownBy(() -> chat.prompt("Go").stream().content().blockLast())
        .isInstanceOf(ChatTurn.FailedException.class);
    assertThatThrownBy(
            () ->
                chat.prompt("Go").options(ChatOptions.builder().temperature(0.0)).call().content())
        .hasMessageContaining("takes no temperature");
    assertThatThrownBy(() -> chat.prompt("Go").tools(new Direct()).call().content())
        .hasMessageContaining("count cannot return directly");
  }
}
