package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The least client that gets the turn which the SDK asked for: a ProcessBuilder, and only the
 * requests without which there would be no such turn. It probes, checks and contains nothing.
 */
final class BareClient implements AutoCloseable {
  private static final Set<String> OPENING =
      Set.of(
          "initialize", "initialized", "thread/start", "session/new", "session/set_config_option");
  private static final Set<String> PROMPTS = Set.of("turn/start", "session/prompt");

  private final Scratch scratch = Scratch.create();
  private final Path stderr = scratch.path().resolve(".stderr");
  private final BareTools tools;
  private final List<Json> messages;
  private final ProcessBuilder builder;
  private Process process;
  private String session = "";
  private int requests;

  /** Writes the command's files. A client would have those ready, so that is not timed. */
  BareClient(Tap tap, BareTools tools) throws IOException {
    this.tools = tools;
    messages = tap.messages(scratch.path());
    builder = Bare.prepare(tap.command(), scratch.path()).redirectError(stderr.toFile());
  }

  /** Starts the CLI and opens a session. */
  void start() throws IOException {
    process = builder.start();
    for (Json message : messages) {
      if (message.get("request").string("subtype").equals("initialize")) {
        Map<String, Json> request = new HashMap<>(message.get("request").fields());
        request.remove("hooks");
        send(message.with("request", request));
      } else if (OPENING.contains(message.string("method"))) {
        Json result = call(message);
        if (session.isEmpty()) {
          session = result.string("sessionId") + result.get("thread").string("id");
        }
      }
    }
  }

  /** Sends the prompt, and reads to the end of the turn, which must have succeeded. */
  void turn() throws IOException {
    Json prompt =
        messages.stream()
            .filter(
                message ->
                    message.string("type").equals("user")
                        || PROMPTS.contains(message.string("method")))
            .findFirst()
            .orElseThrow();
    send(prompt.get("method").exists() ? addressed(prompt) : prompt);
    Json last =
        readUntil(
            record ->
                record.string("type").equals("result")
                    || record.string("method").equals("turn/completed")
                    || record.get("result").get("stopReason").exists());
    if (!(last.string("subtype").equals("success") && !last.isTrue("is_error"))
        && !last.get("params").get("turn").string("status").equals("completed")
        && !last.get("result").string("stopReason").equals("end_turn")) {
      throw failure("ended the turn with " + last);
    }
  }

  /** Closes stdin, and waits for the exit. */
  void end() throws IOException, InterruptedException {
    process.outputWriter(UTF_8).close();
    process.waitFor();
  }

  private Json addressed(Json request) {
    Json params = request.get("params");
    for (String name : List.of("sessionId", "threadId")) {
      params = params.get(name).exists() ? params.with(name, session) : params;
    }
    return request.with("id", ++requests).with("params", params);
  }

  private Json call(Json message) throws IOException {
    if (!message.get("id").exists()) {
      send(message);
      return Json.MISSING;
    }
    send(addressed(message));
    return readUntil(record -> record.get("result").exists()).get("result");
  }

  private Json readUntil(Predicate<Json> last) throws IOException {
    while (true) {
      String line = process.inputReader(UTF_8).readLine();
      if (line == null) {
        throw failure("ended early");
      }
      Json record = Json.parse(line);
      if (record.get("error").exists()) {
        throw failure("said " + line);
      } else if (record.string("type").equals("control_request")) {
        Json reply =
            Json.object("mcp_response", tools.answer(record.get("request").get("message")));
        send(
            Json.object(
                "type",
                "control_response",
                "response",
                Json.object(
                    "subtype",
                    "success",
                    "request_id",
                    record.get("request_id"),
                    "response",
                    reply)));
      } else if (last.test(record)) {
        return record;
      }
    }
  }

  private void send(Json message) throws IOException {
    Writer stdin = process.outputWriter(UTF_8);
    stdin.write(message + "\n");
    stdin.flush();
  }

  private IOException failure(String what) throws IOException {
    return new IOException("The bare CLI " + what + ". Its stderr: " + Files.readString(stderr));
  }

  @Override
  public void close() throws IOException {
    if (process != null) {
      process.destroyForcibly();
    }
    scratch.close();
  }
}
