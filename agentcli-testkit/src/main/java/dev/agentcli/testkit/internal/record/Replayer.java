package dev.agentcli.testkit.internal.record;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Terminal;
import dev.agentcli.testkit.internal.record.Transcript.Channel;
import dev.agentcli.testkit.internal.record.Transcript.Entry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Plays the process's part of a transcript to a live host. The host may be a later engine than the
 * recorded one, with more requests, fewer, or other ids.
 */
public final class Replayer {
  private static final List<String> ID_FIELDS = List.of("id", "request_id", "uuid");
  private static final Set<String> PROMPTS = Set.of("user", "turn/start", "session/prompt");

  private final Terminal terminal;
  private final Deque<Json> unread = new ArrayDeque<>();
  private final Map<String, String> textIds = new HashMap<>();

  private final Set<String> filled = new HashSet<>();

  /** The live id of each recorded JSON-RPC request. */
  private final Map<Json, Json> requestIds = new HashMap<>();

  /** The recorded requests that the host no longer sends. */
  private final Set<Json> unsent = new HashSet<>();

  /** The uuid of a live prompt whose recorded one had none. */
  private Json promptUuid = Json.MISSING;

  public Replayer(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Waits for what the host sent before the first output, and gives all that has come. */
  public String awaitOpening(Transcript process) throws InterruptedException {
    List<Entry> entries = process.entries();
    List<Json> heard = new ArrayList<>();
    for (int at = 0; at < entries.size() && entries.get(at).channel() != Channel.OUT; at++) {
      listen(entries, at).ifPresent(heard::add);
    }
    // They are played again, against this transcript or the one that a script puts in its place.
    heard.addAll(unread);
    unread.clear();
    unread.addAll(heard);
    return terminal.received();
  }

  /** Waits for the host wherever the host spoke, and gives the exit code. */
  public int play(Transcript process, boolean paced) throws InterruptedException {
    long start = System.nanoTime();
    List<Entry> entries = process.entries();
    for (int at = 0; at < entries.size(); at++) {
      Entry entry = entries.get(at);
      if (entry.channel() == Channel.IN || entry.channel() == Channel.EOF) {
        Optional<Json> live = listen(entries, at);
        if (entry.json().isObject()) {
          pair(entry.json(), live.orElse(Json.MISSING));
        }
      } else if (entry.channel() == Channel.FILE) {
        append(entry.json().string("name"), entry.json().string("text"));
      } else {
        if (paced) {
          TimeUnit.NANOSECONDS.sleep(start + entry.at() * 1_000_000 - System.nanoTime());
        }
        restate(entry).ifPresent(own -> Transcript.print(own, terminal));
      }
    }
    return process.exit();
  }

  private void append(String name, String text) {
    Optional<Path> file = terminal.privateFile(name);
    try {
      // Only to a file that the engine made for the CLI to fill, whatever a fixture names.
      if (file.isPresent() && (filled.contains(name) || Files.size(file.get()) == 0)) {
        filled.add(name);
        Files.writeString(file.get(), text, StandardOpenOption.APPEND);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for the live form of an entry, and gives it if it is a message that the host sent. */
  private Optional<Json> listen(List<Entry> entries, int at) throws InterruptedException {
    Entry entry = entries.get(at);
    List<Entry> later = entries.subList(at + 1, entries.size());
    if (entry.channel() == Channel.IN && entry.json().isObject()) {
      return await(kind(entry.json()), later);
    } else if (entry.channel() != Channel.EOF) {
      return Optional.empty();
    }
    if (entries.stream().noneMatch(e -> e.channel() == Channel.IN && e.json().isObject())) {
      terminal.readAll();
    } else if (later.stream().noneMatch(Entry::isRecord)
        && entries.subList(0, at).stream().anyMatch(Entry::isRecord)) {
      // Unless it is after the last record, a later engine may keep stdin open for the result.
      for (Optional<Json> live = read(); live.isPresent(); live = read()) {
        answerUnrecorded(live.get());
      }
    }
    return Optional.empty();
  }

  /** Empty if stdin has ended, or the host has gone on to a message that was recorded later. */
  private Optional<Json> await(String kind, List<Entry> later) throws InterruptedException {
    for (Optional<Json> live = read(); live.isPresent(); live = read()) {
      String sent = kind(live.get());
      if (sent.equals(kind)) {
        return live;
      } else if (!PROMPTS.contains(kind) && comesByNextPrompt(sent, later)) {
        unread.addFirst(live.get());
        break;
      }
      answerUnrecorded(live.get());
    }
    return Optional.empty();
  }

  private static boolean comesByNextPrompt(String sent, List<Entry> later) {
    return later.stream()
        .filter(entry -> entry.channel() == Channel.IN)
        .map(entry -> kind(entry.json()))
        .filter(kind -> kind.equals(sent) || PROMPTS.contains(kind))
        .findFirst()
        .filter(kind -> !kind.isEmpty() && kind.equals(sent))
        .isPresent();
  }

  private Optional<Json> read() throws InterruptedException {
    return unread.isEmpty() ? terminal.readLine().map(Json::parse) : Optional.of(unread.remove());
  }

  /** A message's method or type, or "" for a JSON-RPC answer. */
  private static String kind(Json message) {
    return message.string("method")
        + message.string("type")
        + message.get("request").string("subtype");
  }

  private void answerUnrecorded(Json live) {
    if (PROMPTS.contains(kind(live))) {
      throw new UnsupportedOperationException("The host sent a prompt that the fixture lacks");
    } else if (live.get("method").exists() && live.get("id").exists()) {
      Json answer = object("id", live.get("id"), "result", object());
      terminal.println(
          (live.get("jsonrpc").exists() ? answer.with("jsonrpc", "2.0") : answer).toString());
    } else if (live.string("type").equals("control_request")) {
      Json answer =
          object("subtype", "success", "request_id", live.get("request_id"), "response", object());
      terminal.println(object("type", "control_response", "response", answer).toString());
    }
  }

  // A host names its requests afresh, and the answers must carry the new ids.
  private void pair(Json recorded, Json live) {
    if (recorded.get("method").exists() && recorded.get("id").exists()) {
      if (live.get("id").exists()) {
        requestIds.put(recorded.get("id"), live.get("id"));
      } else {
        unsent.add(recorded.get("id"));
      }
      return;
    }
    for (String field : ID_FIELDS) {
      if (!recorded.string(field).isEmpty() && live.get(field).exists()) {
        textIds.put(recorded.get(field).toString(), live.get(field).toString());
      }
    }
    if (kind(recorded).equals("user")) {
      promptUuid = recorded.get("uuid").exists() ? Json.MISSING : live.get("uuid");
    }
  }

  /** The entry as it answers the live host, or empty if it answers what was not asked. */
  private Optional<Entry> restate(Entry entry) {
    String text = entry.text();
    for (Map.Entry<String, String> id : textIds.entrySet()) {
      text = text.replace(id.getKey(), id.getValue());
    }
    Json record = entry.channel() == Channel.OUT ? Json.parse(text) : Json.MISSING;
    Json id = record.get("method").exists() ? Json.MISSING : record.get("id");
    if (unsent.contains(id)) {
      return Optional.empty();
    } else if (!requestIds.getOrDefault(id, id).equals(id)) {
      text = record.with("id", requestIds.get(id)) + "\n";
    } else if (promptUuid.exists() && record.string("type").equals("result")) {
      // Claude Code names the prompt that a result answers, if the prompt has a name.
      text = record.with("user_message_uuid", promptUuid) + "\n";
    }
    return Optional.of(entry.withText(text));
  }
}
