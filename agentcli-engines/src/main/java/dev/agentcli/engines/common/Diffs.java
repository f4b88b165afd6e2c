package dev.agentcli.engines.common;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Shows a change whose CLI gives only the text before and after. */
public final class Diffs {
  private Diffs() {}

  /** The lines that go, after "-", and those that come, after "+". Shared ends are left out. */
  public static String of(String before, String after) {
    List<String> gone = before.lines().toList();
    List<String> come = after.lines().toList();
    int shortest = Math.min(gone.size(), come.size());
    int head = 0;
    while (head < shortest && gone.get(head).equals(come.get(head))) {
      head++;
    }
    int tail = 0;
    while (head + tail < shortest
        && gone.get(gone.size() - 1 - tail).equals(come.get(come.size() - 1 - tail))) {
      tail++;
    }
    return Stream.concat(
            gone.subList(head, gone.size() - tail).stream().map(line -> "-" + line + "\n"),
            come.subList(head, come.size() - tail).stream().map(line -> "+" + line + "\n"))
        .collect(Collectors.joining());
  }
}
