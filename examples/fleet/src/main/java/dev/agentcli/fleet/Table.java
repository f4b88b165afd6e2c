package dev.agentcli.fleet;

import java.io.PrintStream;
import java.math.RoundingMode;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The results as text. */
final class Table {
  private static final List<String> HEADINGS =
      List.of(
          "REPOSITORY", "ENGINE", "OUTCOME", "WORKER", "TRIES", "DIFF", "TOKENS", "USD", "DETAIL");

  private Table() {}

  static void print(List<JobResult> results, PrintStream out) {
    List<List<String>> rows =
        Stream.concat(Stream.of(HEADINGS), results.stream().map(Table::row)).toList();
    StringBuilder format = new StringBuilder();
    for (int column = 0; column < HEADINGS.size() - 1; column++) {
      int index = column;
      int width = rows.stream().mapToInt(row -> row.get(index).length()).max().orElseThrow();
      format.append("%-").append(width + 2).append('s');
    }
    out.println();
    rows.forEach(row -> out.println(String.format(format + "%s", row.toArray()).stripTrailing()));
    for (JobResult result : results) {
      if (!result.keptAt().isEmpty()) {
        out.printf(
            "The changes to %s are on %s, in %s%n",
            result.job().name(), result.worker(), result.keptAt());
      }
    }
  }

  private static List<String> row(JobResult result) {
    OptionalLong tokens = result.usage().totalTokens();
    String more = result.usage().partial() ? "+" : "";
    return Stream.of(
            result.job().name(),
            result.job().engine(),
            result.outcome().name(),
            result.worker().isEmpty() ? "-" : result.worker(),
            result.attempts() == 0 ? "-" : String.valueOf(result.attempts()),
            result.keptAt().isEmpty() ? result.diff().length + " B" : "kept",
            tokens.isEmpty() ? "-" : tokens.getAsLong() + more,
            result
                .usage()
                .costUsd()
                .map(cost -> cost.setScale(4, RoundingMode.HALF_UP).toPlainString() + more)
                .orElse("-"),
            result.detail())
        // An agent's text must not break the row, or steer the terminal.
        .map(cell -> cell.replaceAll("\\p{Cc}+", " "))
        .toList();
  }
}
