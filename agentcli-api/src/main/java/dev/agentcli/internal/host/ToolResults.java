package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.agentcli.Attachment;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Turn;
import dev.agentcli.internal.answer.JsonValues;
import dev.agentcli.internal.io.Text;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the model gets from a host tool, in MCP's form. */
public final class ToolResults {
  private static final Logger LOG = LoggerFactory.getLogger(ToolResults.class);
  private static final int MAX_ERROR_LENGTH = 4096;

  private ToolResults() {}

  /** Runs the tool on this thread. Whatever it throws is a result too. */
  public static Json of(HostTool tool, Json arguments, Turn turn) {
    try {
      return of(tool.call(arguments, turn));
    } catch (Throwable thrown) {
      LOG.debug("The host tool {} threw", tool.name(), thrown);
      return error(message(thrown));
    }
  }

  private static Json of(@Nullable Object value) throws Exception {
    if (value instanceof CompletionStage<?> later) {
      return of(later.toCompletableFuture().get());
    } else if (value instanceof Optional<?> optional && optional.isPresent()) {
      return of(optional.get());
    } else if (value instanceof Attachment file && file.isImage()) {
      return content(
          Json.object("type", "image", "mimeType", file.mediaType(), "data", file.base64()));
    } else if (value instanceof Attachment file) {
      return file.isText()
          ? text(new String(file.bytes(), UTF_8))
          : error("The tool returned a PDF, and a result is text, JSON or an image");
    } else if (value instanceof CharSequence text) {
      return text(text.toString());
    }
    return text(value == null ? "null" : JsonValues.write(value));
  }

  private static String message(Throwable thrown) {
    Throwable cause = thrown.getCause();
    if (cause != null
        && (thrown instanceof ExecutionException
            || thrown instanceof CompletionException
            || thrown instanceof InvocationTargetException)) {
      return message(cause);
    }
    String message =
        thrown instanceof JsonProcessingException json
            ? json.getOriginalMessage()
            : thrown.getMessage();
    return message == null || message.isBlank()
        ? "The tool failed with " + thrown.getClass().getSimpleName()
        : Text.head(message, MAX_ERROR_LENGTH);
  }

  public static Json text(String text) {
    return content(Json.object("type", "text", "text", Text.wellFormed(text)));
  }

  public static Json error(String message) {
    return text(message).with("isError", true);
  }

  private static Json content(Json block) {
    return Json.object("content", List.of(block));
  }
}
