package dev.agentcli.internal.event;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.internal.io.Secrets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A turn's messages and reasoning. It makes the deltas add up, and keeps the partial text. */
public final class TextLog {
  private static final int MAX_PARTIAL = 1 << 20;
  private static final int MAX_OPEN_TEXT = 16 << 20;
  private static final int MAX_OPEN_STREAMS = 64;
  private static final Source ANSWER = new Source(false, Optional.empty());

  /** So few characters of a secret give nothing away. */
  private static final int HARMLESS = 4;

  /**
   * Where deltas come from: the model's words or its reasoning, of the main agent or a subagent.
   */
  public record Source(boolean reasoning, Optional<String> parent) {
    // Linking a record's own two methods would hold a JVM's first delta up for 30 ms.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Source that
          && reasoning == that.reasoning
          && parent.equals(that.parent);
    }

    @Override
    public int hashCode() {
      return 31 * parent.hashCode() + Boolean.hashCode(reasoning);
    }
  }

  /**
   * A message that is being written.
   *
   * @param text what has been passed on, masked
   * @param held what came after that, and may be the start of a secret
   */
  private record Open(String id, StringBuilder text, StringBuilder held) {}

  private final TurnLog log;
  private final Secrets secrets;
  private final boolean streaming;
  private final Map<Source, Open> open = new LinkedHashMap<>();
  private final Deque<String> said = new ArrayDeque<>();
  private long saidLength;
  private long count;
  private long deltas;

  public TextLog(TurnLog log, Secrets secrets, boolean streaming) {
    this.secrets = secrets;
    this.log = log;
    this.streaming = streaming;
  }

  public void delta(Source source, String text) {
    if (text.isEmpty()) {
      return;
    }
    Open stream = open.get(source);
    if (open.size() >= MAX_OPEN_STREAMS
        || (stream != null && stream.text.length() > MAX_OPEN_TEXT)) {
      discard();
      stream = null;
    }
    if (stream == null) {
      stream = new Open(streaming ? nextId() : "", new StringBuilder(), new StringBuilder());
      open.put(source, stream);
    }
    deltas++;
    int heldBefore = stream.held.length();
    String next = heldBefore == 0 ? text : stream.held + text;
    int safe = secrets.safeLength(next);
    stream.held.setLength(0);
    stream.held.append(next, safe, next.length());
    String piece = secrets.mask(next.substring(0, safe));
    stream.text.append(piece);
    // The record would show the part of a secret that the delta hides.
    boolean split = Math.max(heldBefore, stream.held.length()) > HARMLESS;
    emitDelta(source, stream.id, piece, split);
  }

  private void emitDelta(Source source, String id, String text, boolean withoutRecord) {
    if (streaming && !text.isEmpty()) {
      Json raw = withoutRecord ? Json.MISSING : log.raw();
      log.emit(
          source.reasoning
              ? new Event.ReasoningDelta(id, text, source.parent, raw)
              : new Event.TextDelta(id, text, source.parent, raw));
    }
  }

  /**
   * The whole text is the truth: what its deltas lack is added, and if they differ they are void.
   */
  public void whole(Source source, String given) {
    String text = secrets.mask(given);
    if (text.isEmpty()) {
      return;
    }
    Open stream = open.remove(source);
    String id;
    if (streaming && stream != null && text.startsWith(stream.text.toString())) {
      id = stream.id;
      emitDelta(source, id, text.substring(stream.text.length()), false);
    } else {
      if (stream != null) {
        emitDiscarded(source, stream);
      }
      id = nextId();
      emitDelta(source, id, text, false);
    }
    log.emit(
        source.reasoning
            ? new Event.Reasoning(id, text, source.parent, log.raw())
            : new Event.Message(id, text, source.parent, log.raw()));
  }

  public void discard() {
    open.forEach(this::emitDiscarded);
    open.clear();
  }

  private void emitDiscarded(Source source, Open stream) {
    if (streaming && !stream.text.isEmpty()) {
      log.emit(new Event.TextDiscarded(stream.id, source.parent, log.raw()));
    }
  }

  /** Takes the deltas of the main agent's message for the whole of it. */
  public void endMessage() {
    Open stream = open.get(ANSWER);
    if (stream != null) {
      whole(ANSWER, stream.text.toString() + stream.held);
    }
  }

  /** Ends the messages that the turn's end cut short. */
  public void close() {
    for (Map.Entry<Source, Open> stream : List.copyOf(open.entrySet())) {
      StringBuilder held = stream.getValue().held;
      String text = stream.getValue().text + (held.length() > HARMLESS ? "…" : held.toString());
      if (streaming) {
        whole(stream.getKey(), text);
      } else if (stream.getKey().equals(ANSWER)) {
        remember(text);
      }
    }
  }

  public void remember(String message) {
    said.add(message);
    saidLength += message.length();
    while (saidLength > MAX_PARTIAL && said.size() > 1) {
      saidLength -= said.remove().length();
    }
  }

  public String lastMessage() {
    return said.isEmpty() ? "" : said.getLast();
  }

  public String partial() {
    return String.join("\n\n", said);
  }

  public long count() {
    return count;
  }

  long deltas() {
    return deltas;
  }

  private String nextId() {
    return "m" + ++count;
  }
}
