package dev.agentcli.internal.machine;

import dev.agentcli.BusyException;
import dev.agentcli.Cleanup;
import dev.agentcli.Hold;
import dev.agentcli.Session;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Who holds which session and directory in this JVM. */
public final class Holds {
  private static final Duration POLL = Duration.ofMillis(25);
  private static final Duration RECHECK = Duration.ofSeconds(1);
  // Its lock guards every claim's fields too.
  private static final Set<Claim> HELD = new LinkedHashSet<>();

  private Holds() {}

  public static List<Hold> all() {
    snapshot().forEach(Claim::recheck);
    return List.copyOf(snapshot());
  }

  private static List<Claim> snapshot() {
    synchronized (HELD) {
      return List.copyOf(HELD);
    }
  }

  /** One turn's hold. It is listed only while it holds something. */
  public static final class Claim implements Hold {
    private volatile List<Path> directories = List.of();
    private volatile Optional<Session> session = Optional.empty();
    private volatile Optional<Cleanup> cleanup = Optional.empty();
    private volatile @Nullable Supplier<Cleanup> cleanUpAgain;
    private boolean released;

    /**
     * Takes the directories and the session together or not at all, so that waiters cannot
     * deadlock.
     */
    public void acquire(
        List<Path> directories, Optional<Session> session, Duration wait, Probes probes) {
      this.directories = directories;
      this.session = session;
      long start = System.nanoTime();
      long nextRecheck = start;
      for (Claim holder = tryAcquire(); holder != null; holder = tryAcquire()) {
        if (System.nanoTime() - nextRecheck >= 0) {
          if (holder.recheck()) {
            continue;
          }
          nextRecheck = System.nanoTime() + RECHECK.toNanos();
        }
        if (System.nanoTime() - start >= wait.toNanos()) {
          throw new BusyException(refusal(holder));
        }
        probes.pause(POLL);
      }
    }

    /** Returns the claim that is in the way, if there is one. */
    private @Nullable Claim tryAcquire() {
      if (directories.isEmpty() && session.isEmpty()) {
        return null;
      }
      synchronized (HELD) {
        for (Claim other : HELD) {
          if (sharesSession(other) || sharedDirectory(other).isPresent()) {
            return other;
          }
        }
        HELD.add(this);
        return null;
      }
    }

    private boolean sharesSession(Claim other) {
      return session.isPresent() && session.map(Claim::key).equals(other.session.map(Claim::key));
    }

    private static String key(Session session) {
      return session.engine() + " " + session.id();
    }

    private Optional<Path> sharedDirectory(Claim other) {
      return other.directories.stream()
          .filter(
              held ->
                  directories.stream()
                      .anyMatch(own -> own.startsWith(held) || held.startsWith(own)))
          .findFirst();
    }

    private String refusal(Claim holder) {
      String what =
          sharedDirectory(holder).map(path -> "The directory " + path).orElse("The session");
      return holder
          .cleanup
          .map(
              left ->
                  what
                      + " is held by the processes that an earlier turn left ("
                      + left
                      + "). End them, or release the hold in Hold.all()")
          .orElse(what + " is in use by another turn. Wait for that turn, or set waitWhenBusy");
    }

    /** Adds the session that the CLI named. */
    public void addSession(Session started) {
      synchronized (HELD) {
        if (!released) {
          session = Optional.of(started);
          HELD.add(this);
        }
      }
    }

    /** Releases all, or keeps the directories from others while processes may still write there. */
    public void end(Cleanup cleanup, Supplier<Cleanup> cleanUpAgain) {
      if (cleanup.isClean() || directories.isEmpty()) {
        release();
      } else {
        session = Optional.empty();
        this.cleanup = Optional.of(cleanup);
        this.cleanUpAgain = cleanUpAgain;
      }
    }

    /** Releases the hold if the processes that kept it are gone, and says whether they are. */
    private boolean recheck() {
      Supplier<Cleanup> again = cleanUpAgain;
      if (again == null) {
        return false;
      }
      Cleanup now = again.get();
      end(now, again);
      return now.isClean();
    }

    @Override
    public List<Path> directories() {
      return directories;
    }

    @Override
    public Optional<Session> session() {
      return session;
    }

    @Override
    public Optional<Cleanup> cleanup() {
      return cleanup;
    }

    @Override
    public void release() {
      synchronized (HELD) {
        released = true;
        HELD.remove(this);
      }
    }

    @Override
    public String toString() {
      return "Hold["
          + directories
          + session.map(s -> ", " + key(s)).orElse("")
          + cleanup.map(c -> ", " + c).orElse("")
          + "]";
    }
  }
}
