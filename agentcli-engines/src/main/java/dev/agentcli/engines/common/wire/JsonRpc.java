package dev.agentcli.engines.common.wire;

import dev.agentcli.Json;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One side of a JSON-RPC dialogue, a message a line. The other side numbers its requests by itself,
 * so a message with a method is never a response, whatever its id.
 */
public final class JsonRpc {
  /** Takes the response to a request, which has a {@code result} or an {@code error}. */
  public interface Continuation {
    void responded(Json response, Out out);
  }

  /** Serves a request of the other side's, which waits for a {@link #respond} with its id. */
  public interface Handler {
    void requested(Json request, Out out);
  }

  private static final int METHOD_NOT_FOUND = -32601;

  /** A first member that no message has, as in a log line. */
  private static final Pattern FOREIGN =
      Pattern.compile("\\{\\s*\"(?!(jsonrpc|id|method|params|result|error)\")[^\"]*\"");

  /** A method and its parameters with no id before them. A request's id may yet follow. */
  private static final Pattern NOTIFICATION =
      Pattern.compile("\\{(?![^{]*\"id\")[^{]*\"method\"\\s*:\\s*\"([^\"]*)\"[^{]*\"params\"");

  private final Json envelope;
  private final Map<Long, Continuation> awaited = new HashMap<>();
  private final Map<String, Handler> handlers = new HashMap<>();
  private long lastId;

  /** Codex's dialect has no {@code jsonrpc} member. */
  public JsonRpc(boolean statesVersion) {
    envelope = statesVersion ? Json.object("jsonrpc", "2.0") : Json.object();
  }

  /** Names the handler of the other side's requests for this method. */
  public void serve(String method, Handler handler) {
    handlers.put(method, handler);
  }

  /** Passes a request to its handler. If it has none, rejects it and returns false. */
  public boolean dispatchRequest(Json request, Out out) {
    Handler handler = handlers.get(request.string("method"));
    if (handler == null) {
      reject(request, out);
    } else {
      handler.requested(request, out);
    }
    return handler != null;
  }

  public void request(String method, Json params, Out out, Continuation then) {
    awaited.put(++lastId, then);
    send(envelope.with("id", lastId).with("method", method).with("params", params), out);
  }

  public void notify(String method, Json params, Out out) {
    send(envelope.with("method", method).with("params", params), out);
  }

  /** Answers the other side's request, whose id may be a number or a string. */
  public void respond(Json id, Json result, Out out) {
    send(envelope.with("id", id).with("result", result), out);
  }

  /** Answers a request that we do not serve, so that the other side does not wait for ever. */
  public void reject(Json request, Out out) {
    Json error = Json.object("code", METHOD_NOT_FOUND, "message", "Not supported by this client");
    send(envelope.with("id", request.get("id")).with("error", error), out);
  }

  /** Passes a response to its continuation, and returns false if the message is no awaited one. */
  public boolean dispatchResponse(Json message, Out out) {
    boolean response =
        !message.get("method").exists()
            && (message.fields().containsKey("result") || message.get("error").exists());
    Continuation then = response ? awaited.remove(message.integer("id").orElse(-1)) : null;
    if (then != null) {
      then.responded(message, out);
    }
    return then != null;
  }

  /**
   * Ends the turn unless the start of a lost record shows that neither side waits for it.
   *
   * @param needed the notifications without which the turn would not end
   */
  public void lost(Protocol.Loss loss, Set<String> needed, Out out) {
    Matcher notification = NOTIFICATION.matcher(loss.start());
    boolean isAwaited =
        notification.lookingAt()
            ? needed.contains(notification.group(1)) || handlers.containsKey(notification.group(1))
            : !FOREIGN.matcher(loss.start()).lookingAt();
    if (isAwaited) {
      out.abort(Records.AWAITED_LOST);
    }
  }

  /** Whether the other side waits for an answer to this message. */
  public static boolean isRequest(Json message) {
    return message.get("method").exists() && message.get("id").exists();
  }

  private static void send(Json message, Out out) {
    out.send(message + "\n");
  }
}
