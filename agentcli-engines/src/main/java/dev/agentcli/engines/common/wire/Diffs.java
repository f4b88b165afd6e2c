package dev.agentcli.engines.common.wire;

import java.util.List;
import java.util.regex.Pattern;

/** Shows a change to one file as a unified diff, which {@code patch} can apply. */
public final class Diffs {
  /** In place of a path, the side of a change on which there is no file. */
  public static final String NO_FILE = "/dev/null";

  private static final int CONTEXT = 3;
  private static final Pattern AFTER_LINE_END = Pattern.compile("(?<=\n)");

  private Diffs() {}

  /** The change between a file's whole texts, or "" if there is none. */
  public static String of(String path, String before, String after) {
    return before.equals(after) ? "" : ofHunks(path, path, hunks(before, after));
  }

  public static String added(String path, String text) {
    return ofHunks(NO_FILE, path, hunks("", text));
  }

  public static String deleted(String path, String text) {
    return ofHunks(path, NO_FILE, hunks(text, ""));
  }

  /** Puts the file's old and new path ahead of hunks that a CLI made. */
  public static String ofHunks(String from, String to, String hunks) {
    String end = hunks.isEmpty() || hunks.endsWith("\n") ? "" : "\n";
    return "--- " + label(from) + "\n+++ " + label(to) + "\n" + hunks + end;
  }

  /** Quoted as git does, so that no name can pass for further lines of the diff. */
  private static String label(String path) {
    if (path.chars().noneMatch(c -> c < ' ' || c == '"')) {
      return path.contains(" ") ? path + "\t" : path;
    }
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < path.length(); i++) {
      char c = path.charAt(i);
      quoted.append(c < ' ' || c == '"' || c == '\\' ? "\\%03o".formatted((int) c) : c);
    }
    return quoted.append('"').toString();
  }

  private static String hunks(String before, String after) {
    List<String> old = lines(before);
    List<String> now = lines(after);
    List<LineChanges.Change> changes = LineChanges.between(old, now);
    StringBuilder text = new StringBuilder();
    int first = 0;
    for (int next = 1; next <= changes.size(); next++) {
      if (next == changes.size()
          || changes.get(next).oldStart() - changes.get(next - 1).oldEnd() > 2 * CONTEXT) {
        hunk(changes.subList(first, next), old, now, text);
        first = next;
      }
    }
    return text.toString();
  }

  private static void hunk(
      List<LineChanges.Change> changes, List<String> old, List<String> now, StringBuilder text) {
    LineChanges.Change first = changes.get(0);
    LineChanges.Change last = changes.get(changes.size() - 1);
    int lead = Math.min(CONTEXT, first.oldStart());
    int trail = Math.min(CONTEXT, old.size() - last.oldEnd());
    text.append("@@ -").append(range(first.oldStart() - lead, last.oldEnd() + trail));
    text.append(" +").append(range(first.newStart() - lead, last.newEnd() + trail)).append(" @@\n");
    int shown = first.oldStart() - lead;
    for (LineChanges.Change change : changes) {
      mark(' ', old.subList(shown, change.oldStart()), text);
      mark('-', old.subList(change.oldStart(), change.oldEnd()), text);
      mark('+', now.subList(change.newStart(), change.newEnd()), text);
      shown = change.oldEnd();
    }
    mark(' ', old.subList(shown, shown + trail), text);
  }

  private static String range(int start, int end) {
    return (start == end ? start : start + 1) + "," + (end - start);
  }

  private static void mark(char sign, List<String> lines, StringBuilder text) {
    for (String line : lines) {
      text.append(sign).append(line);
      if (!line.endsWith("\n")) {
        text.append("\n\\ No newline at end of file\n");
      }
    }
  }

  /** Each line keeps its end, so that a change to that alone shows. */
  private static List<String> lines(String text) {
    return text.isEmpty() ? List.of() : List.of(AFTER_LINE_END.split(text, 0));
  }
}
