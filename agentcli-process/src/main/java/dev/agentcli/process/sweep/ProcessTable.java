package dev.agentcli.process.sweep;

import java.io.IOException;
import java.util.List;

/** The machine's live processes. One that has ended and only waits to be collected is left out. */
public interface ProcessTable {
  /** What the watchdog calls this kind of table. */
  String name();

  /** A quick list, with no marks read. */
  List<Entry> list() throws IOException;

  /** A list for a sweep, with marks, and with the most recent processes last. */
  List<Entry> search() throws IOException;

  /** Kills the process unless its id has passed to another, and says whether that was allowed. */
  boolean kill(Entry entry);

  /** Whether the process is younger than the run, and the place of its mark was overwritten. */
  default boolean mayHaveWiped(Entry entry, Mark mark) {
    return false;
  }

  /**
   * One process.
   *
   * @param start its start time in the table's own notation, which tells it from others of its id
   * @param marks the numbers in the places where a mark can be
   */
  record Entry(long pid, long parent, long session, String start, List<Long> marks) {
    String identity() {
      return pid + ":" + start;
    }

    boolean carries(Mark mark) {
      return marks.contains(mark.number());
    }

    Entry with(List<Long> found) {
      return new Entry(pid, parent, session, start, found);
    }
  }
}
