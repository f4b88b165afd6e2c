package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.internal.concurrent.Scheduler;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes queued text to a process in order, on a thread that lives only while there is some. */
public final class StdinWriter {
  private static final Logger LOG = LoggerFactory.getLogger(StdinWriter.class);

  private final Supplier<OutputStream> pipe;
  private final Scheduler scheduler;
  private final Deque<String> queue = new ArrayDeque<>();
  private boolean writing;
  private boolean closing;

  /** Texts that the pipe took or may yet take. One that it refused is taken off again. */
  private long offered;

  StdinWriter(Supplier<OutputStream> pipe, Scheduler scheduler) {
    this.pipe = pipe;
    this.scheduler = scheduler;
  }

  public synchronized void send(String text) {
    if (!closing) {
      queue.add(text);
      offered++;
      startWriting();
    }
  }

  /** Closes the pipe once the queue is written. */
  public synchronized void close() {
    if (!closing) {
      closing = true;
      startWriting();
    }
  }

  public synchronized boolean isClosed() {
    return closing;
  }

  /** How many texts have reached the pipe or are on their way. It falls if the reader is gone. */
  public synchronized long offered() {
    return offered;
  }

  /** Waits a moment for what is on its way, once the process has been stopped. */
  public synchronized void settle() {
    long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
    try {
      while (!queue.isEmpty() && System.nanoTime() - end < 0) {
        TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void startWriting() {
    if (!writing) {
      writing = true;
      scheduler.execute("stdin", this::write);
    }
  }

  private void write() {
    try {
      OutputStream stdin = pipe.get();
      while (true) {
        String text;
        synchronized (this) {
          text = queue.peek();
          if (text == null && !closing) {
            writing = false;
            return;
          }
        }
        if (text == null) {
          stdin.close();
          return;
        }
        stdin.write(text.getBytes(UTF_8));
        stdin.flush();
        synchronized (this) {
          queue.remove();
          notifyAll();
        }
      }
    } catch (IOException | RuntimeException e) {
      // The process stopped reading. Its own output and exit say why.
      LOG.debug("Could not write to stdin: {}", e.toString());
      synchronized (this) {
        closing = true;
        offered -= queue.size();
        queue.clear();
        notifyAll();
      }
    }
  }
}
