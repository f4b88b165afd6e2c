package dev.agentcli.process.os;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Checks before the launcher's first use. A class that fails to initialise stays broken for the
 * JVM's life, so a passing shortage must be noticed before JNA meets it.
 */
public final class Headroom {
  private static final int DESCRIPTORS = 12;
  private static final int THREADS = 4;
  private static final Duration BETWEEN_LOOKS = Duration.ofNanos(100_000);

  /** More than JNA's own library takes on any supported system. */
  private static final int JNA_BYTES = 400 * 1024;

  private Headroom() {}

  /** Throws what the system does if there are too few descriptors or threads to spare. */
  public static void require() throws IOException {
    List<Closeable> open = new ArrayList<>();
    List<Thread> threads = new ArrayList<>();
    CompletableFuture<Void> done = new CompletableFuture<>();
    try {
      for (int i = 0; i < DESCRIPTORS && !Platform.WINDOWS; i++) {
        open.add(new FileInputStream("/dev/null"));
      }
      for (int i = 0; i < THREADS; i++) {
        threads.add(Background.thread("headroom", done::join));
        threads.get(i).start();
      }
    } finally {
      done.complete(null);
      while (threads.stream().anyMatch(Thread::isAlive)) {
        Background.pause(BETWEEN_LOOKS);
      }
      for (Closeable descriptor : open) {
        descriptor.close();
      }
    }
  }

  /** Whether JNA has room to unpack its library, or has no need to. */
  public static boolean forJna() {
    if (Stream.of("jna.loaded", "jna.boot.library.path", "jna.nounpack", "jna.nosys")
        .anyMatch(property -> System.getProperty(property) != null)) {
      return true;
    }
    try {
      File trial = File.createTempFile("agentcli", null, jnaFolder());
      try (OutputStream out = new FileOutputStream(trial)) {
        out.write(new byte[JNA_BYTES]);
        return true;
      } finally {
        trial.delete();
      }
    } catch (IOException fullOrReadOnly) {
      return false;
    }
  }

  /** JNA's own choice, for which it cannot be asked without being initialised. */
  private static File jnaFolder() {
    String given = System.getProperty("jna.tmpdir");
    String home = System.getProperty("user.home");
    String xdg = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    String cache =
        Platform.MACOS ? home + "/Library/Caches" : xdg.isBlank() ? home + "/.cache" : xdg;
    File temporary = new File(System.getProperty("java.io.tmpdir"));
    File folder =
        given != null
            ? new File(given)
            : Platform.WINDOWS ? temporary : new File(cache, "JNA/temp");
    folder.mkdirs();
    return given != null || folder.canWrite() ? folder : temporary;
  }
}
