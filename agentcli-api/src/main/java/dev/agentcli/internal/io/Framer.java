package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;

/** Cuts bytes into lines at 0x0A, whatever the sizes of the reads, in bounded memory. */
public final class Framer {
  /** Gets each line without its LF. The bytes are valid only during the call. */
  public interface Sink {
    void line(byte[] bytes, int offset, int length);

    /** A line over the limit, of which only the start was kept. */
    void oversized(byte[] start, long length);
  }

  private static final int KEPT_OF_OVERSIZED = 1024;
  private static final int IDLE_CAPACITY = 1 << 20;

  private final int limit;
  private final Sink sink;
  private byte[] pending = new byte[KEPT_OF_OVERSIZED];
  private long length;

  public Framer(int limit, Sink sink) {
    this.limit = limit;
    this.sink = sink;
  }

  public void feed(byte[] bytes, int count) {
    // The JDK searches a string many bytes at a time, which more than pays for the copy.
    String text = new String(bytes, 0, count, ISO_8859_1);
    int start = 0;
    for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      if (length == 0 && end - start <= limit) {
        sink.line(bytes, start, end - start);
      } else {
        append(bytes, start, end - start);
        flush();
      }
      start = end + 1;
    }
    append(bytes, start, count - start);
  }

  /** Delivers a last line that has no LF. */
  public void flush() {
    long total = length;
    byte[] line = pending;
    length = 0;
    if (line.length > IDLE_CAPACITY) {
      pending = new byte[KEPT_OF_OVERSIZED];
    }
    if (total > limit) {
      sink.oversized(line, total);
    } else if (total > 0) {
      sink.line(line, 0, (int) total);
    }
  }

  private void append(byte[] bytes, int offset, int count) {
    long total = length + count;
    int capacity = pending.length;
    if (total > limit) {
      capacity = KEPT_OF_OVERSIZED;
    } else if (total > capacity) {
      capacity = (int) Math.min(limit, Long.highestOneBit(total) * 2);
    }
    if (capacity != pending.length) {
      pending = Arrays.copyOf(pending, capacity);
    }
    if (length < capacity) {
      System.arraycopy(
          bytes, offset, pending, (int) length, (int) Math.min(count, capacity - length));
    }
    length = total;
  }
}
