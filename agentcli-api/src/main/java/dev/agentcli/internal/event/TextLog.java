package dev.agentcli.internal.event;

import dev.agentcli.Event;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A turn's messages and reasoning. It makes the deltas add up, and keeps the partial text. */
public final class TextLog {
  private static final int MAX_PARTIAL = 1 << 20;
  private static final int MAX_OPEN_TEXT = 16 << 20;
  private static final int MAX_OPEN_STREAMS = 64;

  /**
   * Where deltas come from: the model's words or its reasoning, of the main agent or a subagent.
   */
  public record Source(boolean reasoning, Optional<String> parent) {}

  private record Open(String id, StringBuilder text) {}

  private final TurnLog log;
  private final boolean streaming;
  private final Map<Source, Open> open = new LinkedHashMap<>();
  private final Deque<String> said = new ArrayDeque<>();
  private long saidLength;
  private long count;

  public TextLog(TurnLog log, boolean streaming) {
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
      stream = new Open(streaming ? nextId() : "", new StringBuilder());
      open.put(source, stream);
    }
    stream.text.append(text);
    emitDelta(source, stream.id, text);
  }

  private void emitDelta(Source source, String id, String text) {
    if (streaming && !text.isEmpty()) {
      log.emit(
          source.reasoning
              ? new Event.ReasoningDelta(id, text, source.parent, log.raw())
              : new Event.TextDelta(id, text, source.parent, log.raw()));
    }
  }

  /**
   * The whole text is the truth: what its deltas lack is added, and if they differ they are void.
   */
  public void whole(Source source, String text) {
    if (text.isEmpty()) {
      return;
    }
    Open stream = open.remove(source);
    String id;
    if (streaming && stream != null && text.startsWith(stream.text.toString())) {
      id = stream.id;
      emitDelta(source, id, text.substring(stream.text.length()));
    } else {
      if (stream != null) {
        emitDiscarded(source, stream);
      }
      id = nextId();
      emitDelta(source, id, text);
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
    if (streaming) {
      log.emit(new Event.TextDiscarded(stream.id, source.parent, log.raw()));
    }
  }

  /** Ends the messages that the turn's end cut short. */
  public void close() {
    for (Map.Entry<Source, Open> stream : List.copyOf(open.entrySet())) {
      String text = stream.getValue().text.toString();
      if (streaming) {
        whole(stream.getKey(), text);
      } else if (stream.getKey().equals(new Source(false, Optional.empty()))) {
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

  private String nextId() {
    return "m" + ++count;
  }
}
