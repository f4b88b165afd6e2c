package dev.agentcli.testkit.internal.model;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** The content of a scripted reply, in no provider's format. */
public record Response(
    List<Part> parts,
    Usage usage,
    Ending ending,
    Optional<HttpError> error,
    Map<String, String> headers) {
  public sealed interface Part {}

  public record Text(String text) implements Part {}

  public record Reasoning(String text) implements Part {}

  /** A custom tool takes free text as its input, and any other takes JSON text. */
  public record Tool(String namespace, String name, String input, boolean custom) implements Part {}

  /** A call whose tool depends on what the request offers. It never reaches a wire. */
  public record PortableTool(Function<OfferedTools, Tool> choose) implements Part {}

  /** The supplier notes the arrival, and gives what completes when the stream may go on. */
  public record Wait(Supplier<CompletableFuture<Void>> arrive) implements Part {}

  public record HttpError(int status, String type, String message) {}

  public enum Ending {
    FINISHED,
    TOKEN_LIMIT,
    CONTENT_FILTER,
    CUT
  }

  public Response {
    parts = List.copyOf(parts);
    headers = Map.copyOf(headers);
  }

  /** This response, with each portable call made a call of a tool of this request. */
  public Response to(Json request) {
    OfferedTools offered = new OfferedTools(request);
    List<Part> chosen =
        parts.stream()
            .map(part -> part instanceof PortableTool tool ? tool.choose.apply(offered) : part)
            .toList();
    return new Response(chosen, usage, ending, error, headers);
  }

  boolean callsTools() {
    return parts.stream().anyMatch(Tool.class::isInstance);
  }
}
