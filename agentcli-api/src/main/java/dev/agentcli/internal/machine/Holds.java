package dev.agentcli.internal.machine;

import dev.agentcli.BusyException;
import dev.agentcli.Cleanup;
import dev.agentcli.Hold;
import dev.agentcli.Session;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who holds which session and directory in this JVM. */
public final class Holds {
  private static final Duration RECHECK = Duration.ofSeconds(1);
  // Its lock guards every claim's fields too.
  private static final Set<Claim> HELD = new LinkedHashSet<>();
  private static final Set<Claim> WAITING = new LinkedHashSet<>();

  private Holds() {}

  /** Grants each waiter that no holder, and nobody who came before it, is in the way of. */
  private static void grant() {
    for (Claim waiter : List.copyOf(WAITING)) {
      if (waiter.obstacle().isEmpty()) {
        WAITING.remove(waiter);
        HELD.add(waiter);
        waiter.granted.complete(null);
      }
    }
  }

  /** Keeps directories from new turns, for processes that have outlived their clean-up. */
  public static void keep(
      String machine, List<Path> directories, Cleanup cleanup, Supplier<Cleanup> cleanUpAgain) {
    Claim claim = new Claim(machine);
    claim.directories = directories;
    synchronized (HELD) {
      HELD.add(claim);
      claim.end(cleanup, cleanUpAgain);
    }
  }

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
    private final CompletableFuture<Void> granted = new CompletableFuture<>();
    private final String machine;
    private boolean waits;
    private boolean released;

    public Claim(String machine) {
      this.machine = machine;
    }

    /**
     * Takes the directories and the session together or not at all, so that waiters cannot
     * deadlock.
     */
    public void acquire(
        List<Path> directories, Optional<Session> session, Duration wait, AgentProbes probes) {
      if (directories.isEmpty() && session.isEmpty()) {
        return;
      }
      this.directories = directories;
      this.session = session;
      synchronized (HELD) {
        waits = !wait.isZero();
        WAITING.add(this);
        grant();
      }
      Duration left = wait;
      for (Optional<Claim> other = obstacle(); other.isPresent(); other = obstacle()) {
        if (other.get().recheck()) {
          continue;
        } else if (left.isZero()) {
          throw new BusyException(refusal(other.get()));
        }
        Duration slice = left.compareTo(RECHECK) < 0 ? left : RECHECK;
        probes.await(granted, slice);
        left = left.minus(slice);
      }
    }

    /** The holder or the earlier waiter that is in the way, while this one waits. */
    private Optional<Claim> obstacle() {
      synchronized (HELD) {
        return Stream.concat(
                HELD.stream(),
                WAITING.stream().takeWhile(other -> other != this).filter(other -> other.waits))
            .filter(other -> WAITING.contains(this) && machine.equals(other.machine))
            .filter(other -> sharesSession(other) || sharedDirectory(other).isPresent())
            .filter(other -> HELD.contains(other) || !other.waitsForSession())
            .findFirst();
      }
    }

    /** Such a waiter stands aside, since the session's conversation may want the directory. */
    private boolean waitsForSession() {
      return HELD.stream().anyMatch(other -> machine.equals(other.machine) && sharesSession(other));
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
          sharedDirectory(holder)
              .map(path -> "The directory " + PathText.of(path))
              .orElse("The session");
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

    /** Takes back a hold that was kept for processes, and says whether it was still there. */
    public boolean resume() {
      synchronized (HELD) {
        cleanup = Optional.empty();
        cleanUpAgain = null;
        return HELD.contains(this);
      }
    }

    /** Adds the session that the CLI named. */
    public void addSession(Session started) {
      synchronized (HELD) {
        if (!released) {
          session = Optional.of(started);
          HELD.add(this);
          grant();
        }
      }
    }

    /** Releases all, or keeps the directories from others while processes may still write there. */
    public void end(Cleanup cleanup, Supplier<Cleanup> cleanUpAgain) {
      synchronized (HELD) {
        if (cleanup.isClean() || directories.isEmpty() || !HELD.contains(this)) {
          release();
        } else {
          session = Optional.empty();
          this.cleanup = Optional.of(cleanup);
          this.cleanUpAgain = cleanUpAgain;
          grant();
        }
      }
    }

    /** Releases the hold if the processes that kept it are gone, and says whether they are. */
    private boolean recheck() {
      Supplier<Cleanup> again = cleanUpAgain;
      if (again == null) {
        return false;
      }
      Cleanup now = again.get();
      synchronized (HELD) {
        // Meanwhile its conversation may have begun another turn.
        if (!again.equals(cleanUpAgain)) {
          return false;
        }
        end(now, again);
        return now.isClean();
      }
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
        WAITING.remove(this);
        grant();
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
