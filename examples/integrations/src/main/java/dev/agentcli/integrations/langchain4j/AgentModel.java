package dev.agentcli.integrations.langchain4j;

import static java.util.Objects.requireNonNullElse;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.integrations.ChatTurn;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.langchain4j.model.chat.request.ToolChoice;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import dev.langchain4j.model.output.FinishReason;
import dev.langchain4j.model.output.TokenUsage;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolService;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * An agent as a LangChain4j model. A request names its tools but does not carry their code, and a
 * CLI calls them in the middle of its turn. So the objects with {@code @Tool} methods are given
 * here.
 */
public final class AgentModel implements ChatModel {
  private final Agent agent;
  private final List<HostTool> tools;

  public AgentModel(Agent agent, Object... tools) {
    this.agent = agent;
    this.tools =
        Arrays.stream(tools)
            .flatMap(object -> ToolService.findTools(object).stream())
            .map(AgentModel::hostTool)
            .toList();
  }

  private static HostTool hostTool(AiServiceTool tool) {
    if (tool.returnBehavior() != ReturnBehavior.TO_LLM) {
      throw ChatTurn.endsTheTurn(tool.name());
    }
    Json specification = Json.parse(tool.toolSpecification().toJson());
    Json schema = specification.get("parameters");
    String description = specification.string("description");
    return HostTool.of(
        tool.name(),
        description.isBlank() ? tool.name() : description,
        schema.isObject() ? schema : Json.object("type", "object", "properties", Json.object()),
        input -> {
          ToolExecutionRequest request =
              ToolExecutionRequest.builder().name(tool.name()).arguments(input.toString()).build();
          ToolExecutionResult result =
              tool.toolExecutor().executeWithContext(request, InvocationContext.builder().build());
          if (result.isError()) {
            throw new AgentException(result.resultText());
          }
          return result.resultText();
        });
  }

  @Override
  public ChatResponse doChat(ChatRequest request) {
    return response(turn(request).run());
  }

  /** The same model, streaming. The handle that comes with each piece cancels the turn. */
  public StreamingChatModel streaming() {
    return new StreamingChatModel() {
      @Override
      public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
        stream(request, handler);
      }
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The handler gets the end.
  private void stream(ChatRequest request, StreamingChatResponseHandler handler) {
    Handle handle = new Handle();
    Turn turn;
    try {
      turn =
          turn(request).stream(
              piece -> {
                if (!handle.isCancelled()) {
                  handler.onPartialResponse(
                      new PartialResponse(piece), new PartialResponseContext(handle));
                }
              });
    } catch (AgentException e) {
      handler.onError(e);
      return;
    }
    handle.cancelled.thenRun(turn::cancel);
    turn.future()
        .thenAccept(
            result -> {
              if (!handle.isCancelled()) {
                handler.onCompleteResponse(response(ChatTurn.completed(result)));
              }
            })
        .exceptionally(
            error -> {
              handler.onError(requireNonNullElse(error.getCause(), error));
              return null;
            });
  }

  private static final class Handle implements StreamingHandle {
    final CompletableFuture<Boolean> cancelled = new CompletableFuture<>();

    @Override
    public void cancel() {
      cancelled.complete(true);
    }

    @Override
    public boolean isCancelled() {
      return cancelled.isDone();
    }
  }

  private ChatTurn turn(ChatRequest request) {
    ChatTurn.refuse(
        "temperature, top-p, top-k, penalty, token limit or stop sequence",
        request.temperature(),
        request.topP(),
        request.topK(),
        request.frequencyPenalty(),
        request.presencePenalty(),
        request.maxOutputTokens(),
        request.stopSequences());
    ChatTurn.refuse(
        "tool choice or response format from this model",
        request.toolChoice() == ToolChoice.AUTO ? null : request.toolChoice(),
        ResponseFormat.TEXT.equals(request.responseFormat()) ? null : request.responseFormat());
    for (ToolSpecification asked : request.toolSpecifications()) {
      if (tools.stream().noneMatch(tool -> tool.name().equals(asked.name()))) {
        throw new RequestRefusedException(
            "Give the object with the tool " + asked.name() + " to AgentModel's constructor");
      }
    }
    ChatTurn turn = new ChatTurn(agent, request.modelName());
    tools.forEach(turn::add);
    for (ChatMessage message : request.messages()) {
      if (message instanceof SystemMessage system) {
        turn.add("system", system.text());
      } else if (message instanceof UserMessage user && user.hasSingleText()) {
        turn.add("user", user.singleText());
      } else if (message instanceof AiMessage assistant) {
        turn.add("assistant", assistant.text());
      } else {
        throw new RequestRefusedException("This model takes only messages of one text");
      }
    }
    return turn;
  }

  private static ChatResponse response(TurnResult result) {
    return ChatResponse.builder()
        .aiMessage(AiMessage.from(result.text()))
        .modelName(result.model().orElse(null))
        .tokenUsage(new TokenUsage(ChatTurn.input(result.usage()), ChatTurn.output(result.usage())))
        .finishReason(FinishReason.STOP)
        .build();
  }
}
