package dev.agentcli.process.sweep;

import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A slow reading that concurrent callers share. Each gets one that began after it asked. */
final class SharedScan<T> {
  private final ReentrantLock turn = new ReentrantLock(true);
  private final Source<T> source;
  private @Nullable T latest;
  private long began;

  SharedScan(Source<T> source) {
    this.source = source;
  }

  T get() throws IOException {
    long asked = System.nanoTime();
    turn.lock();
    try {
      if (latest == null || began - asked <= 0) {
        long now = System.nanoTime();
        latest = source.read();
        began = now;
      }
      return latest;
    } finally {
      turn.unlock();
    }
  }

  interface Source<T> {
    T read() throws IOException;
  }
}
