package dev.agentcli.engines.common.wire;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Finds the lines in which two texts differ, by Myers's algorithm. */
final class LineChanges {
  /** Beyond this many lines, all between the shared ends is one change. That bounds the time. */
  private static final int MAX_EDITS = 500;

  /** Old lines, and the new ones in their place. The ends are exclusive. */
  record Change(int oldStart, int oldEnd, int newStart, int newEnd) {}

  private LineChanges() {}

  static List<Change> between(List<String> old, List<String> now) {
    // Row d holds how far into the old lines d edits lead, for each number of removals among them.
    List<int[]> rows = new ArrayList<>();
    for (int edits = 0; edits <= MAX_EDITS; edits++) {
      int[] row = new int[edits + 1];
      for (int removals = 0; removals <= edits; removals++) {
        int x = edits == 0 ? 0 : afterEdit(rows.get(edits - 1), removals);
        int y = x + edits - 2 * removals;
        while (x < old.size() && y < now.size() && old.get(x).equals(now.get(y))) {
          x++;
          y++;
        }
        if (x >= old.size() && y >= now.size()) {
          return trace(rows, removals);
        }
        row[removals] = x;
      }
      rows.add(row);
    }
    return List.of(betweenSharedEnds(old, now, rows.get(0)[0]));
  }

  private static boolean isRemoval(int[] earlier, int removals) {
    return removals == earlier.length
        || (removals > 0 && earlier[removals - 1] >= earlier[removals]);
  }

  private static int afterEdit(int[] earlier, int removals) {
    return isRemoval(earlier, removals) ? earlier[removals - 1] + 1 : earlier[removals];
  }

  private static List<Change> trace(List<int[]> rows, int allRemovals) {
    Deque<Change> changes = new ArrayDeque<>();
    int removals = allRemovals;
    for (int edits = rows.size() - 1; edits >= 0; edits--) {
      int removed = isRemoval(rows.get(edits), removals) ? 1 : 0;
      removals -= removed;
      int x = rows.get(edits)[removals];
      int y = x + edits - 2 * removals;
      Change end = new Change(x, x + removed, y, y + 1 - removed);
      if (!changes.isEmpty() && changes.getFirst().oldStart == end.oldEnd) {
        end = changes.removeFirst();
      }
      changes.addFirst(new Change(x, end.oldEnd, y, end.newEnd));
    }
    return List.copyOf(changes);
  }

  private static Change betweenSharedEnds(List<String> old, List<String> now, int head) {
    int oldEnd = old.size();
    int newEnd = now.size();
    while (oldEnd > head && newEnd > head && old.get(oldEnd - 1).equals(now.get(newEnd - 1))) {
      oldEnd--;
      newEnd--;
    }
    return new Change(head, oldEnd, head, newEnd);
  }
}
