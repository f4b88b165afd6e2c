package dev.agentcli.testkit;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.testkit.internal.model.Response;
import dev.agentcli.testkit.internal.model.Response.Ending;
import dev.agentcli.testkit.internal.model.Response.HttpError;
import dev.agentcli.testkit.internal.model.Response.Part;
import dev.agentcli.testkit.internal.model.Response.PortableTool;
import dev.agentcli.testkit.internal.model.Response.Reasoning;
import dev.agentcli.testkit.internal.model.Response.Text;
import dev.agentcli.testkit.internal.model.Response.Tool;
import dev.agentcli.testkit.internal.model.Response.Wait;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One response of a {@link ScriptedModel}, in no provider's format. Immutable.
 *
 * <pre>{@code
 * Reply.text("Let me look.").andRead(pom).andShell("git status");
 * Reply.toolCall("Glob", Json.object("pattern", "*.xml"));
 * Reply.text("Half").andWaitAt(gate).andText(" an answer").withUsage(Usage.of(100, 20));
 * Reply.error(429, "rate_limit_error", "Slow down").withHeader("retry-after", "2");
 * }</pre>
 *
 * <p>{@link #shell}, {@link #read} and {@link #write} work on any CLI: they take the tool and its
 * parameters from the request that they answer. If that offers no tool for the job, they call one
 * named {@code shell}, {@code read} or {@code write}, and the CLI refuses it as unknown.
 */
public final class Reply {
  private static final Reply EMPTY =
      new Reply(List.of(), Usage.of(100, 20), Ending.FINISHED, Optional.empty(), Map.of());

  final Response response;

  private Reply(
      List<Part> parts,
      Usage usage,
      Ending ending,
      Optional<HttpError> error,
      Map<String, String> headers) {
    response = new Response(parts, usage, ending, error, headers);
  }

  /** A response with no content, to which any part can be added. */
  public static Reply empty() {
    return EMPTY;
  }

  public static Reply text(String text) {
    return EMPTY.andText(text);
  }

  public static Reply reasoning(String text) {
    return EMPTY.andReasoning(text);
  }

  /** As {@link #andShell}. */
  public static Reply shell(String command) {
    return EMPTY.andShell(command);
  }

  /** As {@link #andRead}. */
  public static Reply read(Path file) {
    return EMPTY.andRead(file);
  }

  /** As {@link #andWrite}. */
  public static Reply write(Path file, String content) {
    return EMPTY.andWrite(file, content);
  }

  /** As {@link #andToolCall}. */
  public static Reply toolCall(String name, Json input) {
    return EMPTY.andToolCall(name, input);
  }

  /** A stream that opens and then stays silent until the model is closed. */
  public static Reply hang() {
    return EMPTY.andWaitAt(new Gate());
  }

  /**
   * An HTTP error.
   *
   * @param type sent as the error's type and, on OpenAI's formats, as its code too
   * @throws IllegalArgumentException unless the status is from 400 to 599
   */
  public static Reply error(int status, String type, String message) {
    if (status < 400 || status > 599) {
      throw new IllegalArgumentException("Not an HTTP error status: " + status);
    }
    HttpError error = new HttpError(status, type, message);
    return new Reply(
        List.of(), EMPTY.response.usage(), Ending.FINISHED, Optional.of(error), Map.of());
  }

  /** Adds text. Texts with nothing or only a gate between them are one message. */
  public Reply andText(String text) {
    return and(new Text(text));
  }

  public Reply andReasoning(String text) {
    return and(new Reasoning(text));
  }

  /** Adds a command, for agentcli's sandboxed shell if that is offered, or else the CLI's own. */
  public Reply andShell(String command) {
    return and(new PortableTool(tools -> tools.shell(command)));
  }

  /** Adds a read of a file, by its absolute path. Codex has no such tool, and runs {@code cat}. */
  public Reply andRead(Path file) {
    return and(new PortableTool(tools -> tools.read(file)));
  }

  /**
   * Adds a write of a new file, by its absolute path. Some CLIs refuse a file that exists. Where
   * the tool takes a patch, as Codex's does, each line is written with a line feed after it.
   */
  public Reply andWrite(Path file, String content) {
    return and(new PortableTool(tools -> tools.write(file, content)));
  }

  /** Adds a call of the tool that the CLI offers under this name. */
  public Reply andToolCall(String name, Json input) {
    return andNamespacedToolCall("", name, input);
  }

  /**
   * Adds a call of a tool in a namespace, such as Codex's {@code mcp__SERVER}. On a format without
   * namespaces, two underscores join it to the name.
   */
  public Reply andNamespacedToolCall(String namespace, String name, Json input) {
    if (!input.isObject()) {
      throw new IllegalArgumentException("The input of " + name + " is not a JSON object");
    }
    return and(new Tool(namespace, name, input.toString(), false));
  }

  /** Adds a call of a tool that takes free text, such as Codex's {@code apply_patch}. */
  public Reply andCustomToolCall(String name, String input) {
    return and(new Tool("", name, input, true));
  }

  /** Holds the stream here, with all earlier parts sent, until the gate is released. */
  public Reply andWaitAt(Gate gate) {
    return and(new Wait(gate::arrive));
  }

  /** Reports these counts, in place of 100 tokens of input and 20 of output. */
  public Reply withUsage(Usage usage) {
    return new Reply(
        response.parts(), usage, response.ending(), response.error(), response.headers());
  }

  public Reply withHeader(String name, String value) {
    Map<String, String> more = new HashMap<>(response.headers());
    more.put(name, value);
    return new Reply(response.parts(), response.usage(), response.ending(), response.error(), more);
  }

  /** Ends as a response that reached the output token limit. */
  public Reply endingAtTokenLimit() {
    return ending(Ending.TOKEN_LIMIT);
  }

  /** Ends as a response that a content filter stopped. */
  public Reply endingInContentFilter() {
    return ending(Ending.CONTENT_FILTER);
  }

  /** Drops the connection after the last delta. */
  public Reply endingInCut() {
    return ending(Ending.CUT);
  }

  private Reply and(Part part) {
    requireStream();
    List<Part> more = new ArrayList<>(response.parts());
    more.add(part);
    return new Reply(
        more, response.usage(), response.ending(), response.error(), response.headers());
  }

  private Reply ending(Ending end) {
    requireStream();
    return new Reply(response.parts(), response.usage(), end, response.error(), response.headers());
  }

  private void requireStream() {
    if (response.error().isPresent()) {
      throw new IllegalStateException("An HTTP error has no content and no ending");
    }
  }
}
