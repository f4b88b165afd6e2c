package dev.agentcli.process.os;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The JVM's end of a pipe. Closing never blocks, and frees a thread that waits in a transfer. The
 * handle is released only when no transfer uses it, so a number that the system has given to
 * another file is never read or written.
 */
public abstract class Pipe {
  private final ReentrantLock transfer = new ReentrantLock();
  private final AtomicBoolean released = new AtomicBoolean();
  private volatile boolean finished;
  private volatile boolean closed;

  /** Returns the count, -1 at the end, or 0 if nothing came. Any wait is short or can be woken. */
  protected abstract int readSome(byte[] bytes, int offset, int length, boolean mayWait)
      throws IOException;

  /** Returns the count, which is 0 if there was no room. */
  protected abstract int writeSome(byte[] bytes, int offset, int length) throws IOException;

  protected abstract void release();

  /** Makes a transfer in progress return, where it would not do so by itself. */
  protected void wake() {}

  protected final boolean isBusy() {
    return transfer.isLocked();
  }

  /** From now on an empty pipe counts as ended, whoever still holds its other end. */
  final void finish() {
    finished = true;
    wake();
  }

  public final void close() {
    closed = true;
    wake();
    releaseIfClosed();
  }

  private void releaseIfClosed() {
    if (closed && transfer.tryLock()) {
      try {
        if (released.compareAndSet(false, true)) {
          release();
        }
      } finally {
        transfer.unlock();
      }
    }
  }

  private int transfer(Step step) throws IOException {
    transfer.lock();
    try {
      if (closed) {
        throw new IOException("The pipe is closed");
      }
      return step.run();
    } finally {
      transfer.unlock();
      releaseIfClosed();
    }
  }

  public final InputStream input() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        int count = 0;
        while (count == 0 && length > 0) {
          count =
              transfer(
                  () -> {
                    boolean mayWait = !finished;
                    int read = readSome(bytes, offset, length, mayWait);
                    return read == 0 && !mayWait ? -1 : read;
                  });
        }
        return count;
      }

      @Override
      public void close() {
        Pipe.this.close();
      }
    };
  }

  public final OutputStream output() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        int end = offset + length;
        for (int next = offset; next < end; ) {
          int from = next;
          next += transfer(() -> writeSome(bytes, from, end - from));
        }
      }

      @Override
      public void close() {
        Pipe.this.close();
      }
    };
  }

  private interface Step {
    int run() throws IOException;
  }
}
