package dev.agentcli.process.sweep;

import dev.agentcli.Cleanup;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Deadline;
import dev.agentcli.process.sweep.ProcessTable.Entry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The processes of one run, as far as a process table can tell. A member is the root, carries the
 * mark, was a member at the last look, is a member's child, or is in a session that a member began.
 */
public final class RunProcesses {
  private static final Duration BETWEEN_PASSES = Duration.ofMillis(2);

  private final long root;
  private final boolean sparesRoot;
  private final Mark mark;
  private final ProcessTable table;
  private boolean rootLives = true;
  private long lastChange = System.nanoTime();
  private Set<String> identities = Set.of();
  private Set<Long> sessions;

  private RunProcesses(long root, boolean sparesRoot, Mark mark, ProcessTable table) {
    this.root = root;
    this.sparesRoot = sparesRoot;
    this.mark = mark;
    this.table = table;
    sessions = Set.of(root);
  }

  public static RunProcesses of(long program, Mark mark, ProcessTable table) {
    return new RunProcesses(program, false, mark, table);
  }

  /** A run whose root is not known. */
  static RunProcesses marked(Mark mark, ProcessTable table) {
    RunProcesses processes = of(-1, mark, table);
    processes.forgetRoot();
    return processes;
  }

  /** What descends from a reaper, which is itself not killed. */
  public static RunProcesses below(long reaper, Mark mark, ProcessTable table) {
    return new RunProcesses(reaper, true, mark, table);
  }

  /** From now on, a process with the root's id is a stranger. */
  public synchronized void rootEnded() {
    rootLives = false;
    lastChange = System.nanoTime();
    identities =
        identities.stream().filter(id -> !id.startsWith(root + ":")).collect(Collectors.toSet());
  }

  /** The root ended while nobody looked, so its session may be a stranger's by now too. */
  public synchronized void forgetRoot() {
    rootEnded();
    sessions = Set.of();
  }

  synchronized Set<String> identities() {
    return identities;
  }

  /** Brings the members up to date, if the table can be read. */
  void look() {
    try {
      long taken = System.nanoTime();
      observe(table.list(), taken);
    } catch (IOException e) {
      // The sweep meets the same fault, and reports it.
    }
  }

  /** Returns the members in the table's order, and remembers them unless it knows of later news. */
  synchronized List<Entry> observe(List<Entry> all, long taken) {
    Set<Long> ourSessions = new HashSet<>(sessions);
    Map<Long, List<Entry>> dependents = new HashMap<>();
    Deque<Entry> pending = new ArrayDeque<>();
    for (Entry entry : all) {
      if (isKnown(entry)) {
        pending.add(entry);
      } else {
        // A stranger with the id of a session's leader shows that the id was given out again.
        ourSessions.remove(entry.pid());
        dependents.computeIfAbsent(entry.parent(), pid -> new ArrayList<>()).add(entry);
        dependents.computeIfAbsent(entry.session(), pid -> new ArrayList<>()).add(entry);
      }
    }
    ourSessions.forEach(leader -> pending.addAll(dependents.getOrDefault(leader, List.of())));
    Set<Long> pids = new HashSet<>();
    while (!pending.isEmpty()) {
      long pid = pending.remove().pid();
      if (pids.add(pid)) {
        pending.addAll(dependents.getOrDefault(pid, List.of()));
      }
    }
    List<Entry> members = all.stream().filter(entry -> pids.contains(entry.pid())).toList();
    if (taken - lastChange >= 0) {
      lastChange = taken;
      ourSessions.addAll(pids);
      ourSessions.retainAll(members.stream().map(Entry::session).collect(Collectors.toSet()));
      sessions = ourSessions;
      identities = members.stream().map(Entry::identity).collect(Collectors.toSet());
    }
    return members;
  }

  private boolean isKnown(Entry entry) {
    return entry.carries(mark)
        || (rootLives && entry.pid() == root)
        || identities.contains(entry.identity());
  }

  /** Kills members until none is found. The reason goes into a clean result. */
  public Cleanup sweep(Duration patience, String reason) {
    Deadline deadline = Deadline.after(patience);
    boolean late = false;
    List<Long> refusedBefore = List.of();
    // A process shows no environment while it executes a program, so one empty pass is too few.
    for (int emptyPasses = 0; ; Background.pause(BETWEEN_PASSES)) {
      long taken = System.nanoTime();
      List<Entry> all;
      try {
        all = table.search();
      } catch (IOException e) {
        return Cleanup.unconfirmed(List.of(), "Processes could not be listed: " + e.getMessage());
      }
      List<Entry> members = new ArrayList<>(observe(all, taken));
      members.removeIf(entry -> sparesRoot && entry.pid() == root);
      Collections.reverse(members);
      List<Long> refused = pids(members.stream().filter(entry -> !table.kill(entry)));
      emptyPasses = members.isEmpty() ? emptyPasses + 1 : 0;
      if (emptyPasses == 2) {
        List<Long> suspects = pids(all.stream().filter(entry -> table.mayHaveWiped(entry, mark)));
        return suspects.isEmpty()
            ? Cleanup.swept(reason)
            : Cleanup.unconfirmed(suspects, "These may have wiped the run's mark, and were spared");
      }
      if (!members.isEmpty() && refused.size() == members.size() && refused.equals(refusedBefore)) {
        return Cleanup.unconfirmed(refused, "This user may not kill them");
      }
      if (!members.isEmpty() && late) {
        return Cleanup.unconfirmed(pids(members.stream()), "They did not end when killed");
      }
      refusedBefore = refused;
      late = deadline.hasPassed();
    }
  }

  private static List<Long> pids(Stream<Entry> entries) {
    return entries.map(Entry::pid).toList();
  }
}
