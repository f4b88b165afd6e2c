package dev.agentcli.integrations.springai;

import static java.util.Objects.requireNonNullElse;

import dev.agentcli.Agent;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.integrations.ChatTurn;
import java.util.List;
import java.util.Map;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.content.MediaContent;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** An agent as a Spring AI model. A request's tools become host tools, and run inside the turn. */
public final class AgentChatModel implements ChatModel {
  private final Agent agent;

  public AgentChatModel(Agent agent) {
    this.agent = agent;
  }

  /** ChatClient passes its tools only to a model whose options can hold them. */
  @Override
  public ChatOptions getOptions() {
    return ToolCallingChatOptions.builder().build();
  }

  @Override
  public ChatResponse call(Prompt prompt) {
    TurnResult result = turn(prompt).run();
    return last(result.text(), result);
  }

  /** Cancelling the subscription cancels the turn. */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The sink gets the end.
  public Flux<ChatResponse> stream(Prompt prompt) {
    return Flux.<ChatResponse>create(
            sink -> {
              Turn turn =
                  turn(prompt).stream(
                      piece ->
                          sink.next(
                              new ChatResponse(
                                  List.of(new Generation(new AssistantMessage(piece))))));
              sink.onCancel(turn::cancel);
              turn.future()
                  .thenApply(result -> last("", ChatTurn.completed(result)))
                  .whenComplete(
                      (response, error) -> {
                        if (error == null) {
                          sink.next(response).complete();
                        } else if (!sink.isCancelled()) {
                          sink.error(requireNonNullElse(error.getCause(), error));
                        }
                      });
            })
        // Starting a process blocks, which an event loop must not.
        .subscribeOn(Schedulers.boundedElastic());
  }

  private ChatTurn turn(Prompt prompt) {
    ChatOptions options = requireNonNullElse(prompt.getOptions(), getOptions());
    ChatTurn.refuse(
        "temperature, top-p, top-k, penalty, token limit or stop sequence",
        options.getTemperature(),
        options.getTopP(),
        options.getTopK(),
        options.getFrequencyPenalty(),
        options.getPresencePenalty(),
        options.getMaxTokens(),
        options.getStopSequences());
    ChatTurn turn = new ChatTurn(agent, options.getModel());
    for (Message message : prompt.getInstructions()) {
      if (message instanceof MediaContent content) {
        ChatTurn.refuse("media from this model", content.getMedia());
      } else if (message instanceof ToolResponseMessage) {
        ChatTurn.refuse("tool results of another model's", message);
      }
      turn.add(message.getMessageType().getValue(), message.getText());
    }
    if (options instanceof ToolCallingChatOptions tools) {
      ToolContext context = new ToolContext(requireNonNullElse(tools.getToolContext(), Map.of()));
      for (ToolCallback callback :
          requireNonNullElse(tools.getToolCallbacks(), List.<ToolCallback>of())) {
        ToolDefinition tool = callback.getToolDefinition();
        if (callback.getToolMetadata().returnDirect()) {
          throw ChatTurn.endsTheTurn(tool.name());
        }
        turn.add(
            HostTool.of(
                tool.name(),
                tool.description(),
                Json.parse(tool.inputSchema()),
                input -> callback.call(input.toString(), context)));
      }
    }
    return turn;
  }

  private static ChatResponse last(String text, TurnResult result) {
    return new ChatResponse(
        List.of(
            new Generation(
                new AssistantMessage(text),
                ChatGenerationMetadata.builder().finishReason("stop").build())),
        ChatResponseMetadata.builder()
            .model(result.model().orElse(""))
            .usage(
                new DefaultUsage(
                    ChatTurn.input(result.usage()),
                    ChatTurn.output(result.usage()),
                    null,
                    result.usage()))
            .build());
  }
}
