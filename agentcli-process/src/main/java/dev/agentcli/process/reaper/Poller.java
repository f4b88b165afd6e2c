package dev.agentcli.process.reaper;

import dev.agentcli.process.os.Background;
import dev.agentcli.process.posix.Libc;
import dev.agentcli.process.posix.PosixPipe;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One thread that listens to the reapers of all runs. It ends when it has none. */
final class Poller {
  private final Libc libc;
  private final Map<PosixPipe, BooleanSupplier> listeners = new ConcurrentHashMap<>();
  private @Nullable PosixPipe doorbell;
  private boolean rung;

  Poller(Libc libc) {
    this.libc = libc;
  }

  /** Calls the listener whenever there is input or an end, for as long as it returns true. */
  synchronized void listen(PosixPipe descriptor, BooleanSupplier listener) throws IOException {
    if (doorbell == null) {
      List<PosixPipe> ends = PosixPipe.pipe(libc);
      try {
        Background.thread("exits", () -> run(ends.get(0), ends.get(1))).start();
      } catch (OutOfMemoryError noThread) {
        ends.forEach(PosixPipe::close);
        throw noThread;
      }
      doorbell = ends.get(1);
    }
    if (!rung) {
      doorbell.output().write(0);
      rung = true;
    }
    listeners.put(descriptor, listener);
  }

  private void run(PosixPipe bell, PosixPipe button) {
    boolean quiet = false;
    while (true) {
      List<PosixPipe> watched;
      synchronized (this) {
        if (quiet && listeners.isEmpty()) {
          doorbell = null;
          rung = false;
          bell.close();
          button.close();
          return;
        }
        watched = new ArrayList<>(listeners.keySet());
      }
      watched.add(bell);
      List<PosixPipe> ready = PosixPipe.readable(libc, watched, Background.IDLE);
      quiet = ready.isEmpty();
      for (PosixPipe descriptor : ready) {
        BooleanSupplier listener = listeners.get(descriptor);
        if (listener == null) {
          answer(bell);
        } else if (!listener.getAsBoolean()) {
          listeners.remove(descriptor);
        }
      }
    }
  }

  private synchronized void answer(PosixPipe bell) {
    try {
      rung = bell.input().read() < 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
