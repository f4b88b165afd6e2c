package dev.agentcli.process.remote;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pipe or a socket on the far side. Each direction has its own credit, so memory is bounded. */
final class Channel {
  private static final int WINDOW = 256 << 10;
  private static final int CHUNK = 64 << 10;

  /** When a run has gone, what its pipes still hold is sent with no regard to credit. */
  private static final int MOST_BUFFERED = 4 << 20;

  /** Smaller pieces are joined, since each costs more memory than a few bytes do. */
  private static final int SMALL = 512;

  private final Link link;
  private final long id;
  private final Deque<ByteBuffer> received = new ArrayDeque<>();
  private @Nullable Consumer<byte[]> listener;
  private int buffered;
  private int unacknowledged;
  private long credit = WINDOW;
  private boolean ended;
  private @Nullable String unreadable;
  private @Nullable String unwritable;

  Channel(Link link, long id) {
    this.link = link;
    this.id = id;
  }

  long id() {
    return id;
  }

  /** Hands what arrives to the listener, on the link's thread, and keeps none of it. */
  synchronized void divertTo(Consumer<byte[]> listener) {
    this.listener = listener;
  }

  synchronized void receive(Frame frame) throws IOException {
    switch (frame.word()) {
      case "data" -> take(frame.data(0));
      case "ack" -> credit += frame.number(0);
      case "end" -> ended = true;
      default -> refuseWrites("Broken pipe");
    }
    notifyAll();
  }

  private void take(byte[] bytes) throws IOException {
    if (listener != null) {
      listener.accept(bytes);
    } else if (buffered + bytes.length > MOST_BUFFERED) {
      throw new IOException("it sent more than it had credit for");
    } else if (bytes.length > 0) {
      ByteBuffer last = received.peekLast();
      if (last != null && last.remaining() + bytes.length <= SMALL) {
        ByteBuffer both = ByteBuffer.allocate(last.remaining() + bytes.length);
        received.add(both.put(received.removeLast()).put(bytes).flip());
      } else {
        received.add(ByteBuffer.wrap(bytes));
      }
      buffered += bytes.length;
    }
  }

  synchronized void refuseWrites(String reason) {
    unwritable = Objects.requireNonNullElse(unwritable, reason);
    notifyAll();
  }

  /** What has arrived stays readable. After it comes this failure, unless the end came first. */
  synchronized void fail(String reason) {
    unreadable = Objects.requireNonNullElse(unreadable, reason);
    refuseWrites(reason);
  }

  /** Sends without waiting for credit, which is for small orders and a command. */
  void send(byte[] bytes) {
    link.send("data", id, List.of(bytes));
  }

  synchronized void endOutput() {
    if (unwritable == null) {
      link.send("end", id, List.of());
    }
    refuseWrites("The pipe is closed");
  }

  void close() {
    synchronized (this) {
      received.clear();
      ended = false;
      fail("The pipe is closed");
    }
    link.forget(id);
  }

  private synchronized int read(byte[] bytes, int offset, int length) throws IOException {
    while (received.isEmpty()) {
      if (ended) {
        return -1;
      } else if (unreadable != null) {
        throw new IOException(unreadable);
      }
      await();
    }
    ByteBuffer next = received.element();
    int count = Math.min(length, next.remaining());
    next.get(bytes, offset, count);
    if (!next.hasRemaining()) {
      received.remove();
    }
    buffered -= count;
    unacknowledged += count;
    if (unacknowledged >= CHUNK) {
      link.send("ack", id, List.of(unacknowledged));
      unacknowledged = 0;
    }
    return count;
  }

  private synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    for (int next = offset; next < offset + length; ) {
      if (unwritable != null) {
        throw new IOException(unwritable);
      } else if (credit <= 0) {
        await();
      } else {
        int count = Math.min(CHUNK, offset + length - next);
        send(Arrays.copyOfRange(bytes, next, next + count));
        credit -= count;
        next += count;
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // Each caller is a loop.
  private void await() throws InterruptedIOException {
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  InputStream input() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        return length == 0 ? 0 : Channel.this.read(bytes, offset, length);
      }

      @Override
      public void close() {
        Channel.this.close();
      }
    };
  }

  OutputStream output() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        Channel.this.write(bytes, offset, length);
      }

      @Override
      public void close() {
        endOutput();
      }
    };
  }
}
