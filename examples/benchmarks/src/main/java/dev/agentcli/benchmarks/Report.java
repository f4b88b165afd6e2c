package dev.agentcli.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Prints the table's rows. The arguments are the folder of the pinned CLIs, and the parts to run.
 */
final class Report {
  /** In MB/s. About half of what the slowest stream reaches, since machines differ by as much. */
  private static final int SLOWEST_DECODING = 150;

  private static boolean regressed;

  private Report() {}

  public static void main(String[] arguments) throws Exception {
    for (String part : List.of(arguments).subList(1, arguments.length)) {
      switch (part) {
        case "decoding" -> decoding();
        case "scaling" -> scaling();
        case "peer" -> BesidePeer.print();
        case "fake" -> FakedTurns.print();
        case "footprint" -> Footprint.print();
        case "latency" -> latency();
        case "tools" -> tools();
        case "claude", "codex", "opencode1", "opencode2", "copilot", "gemini" ->
            RealTurns.report(Path.of(arguments[0]), part);
        default -> throw new IllegalArgumentException("No such part: " + part);
      }
    }
    // The peer leaves threads that would keep the JVM.
    System.exit(regressed ? 1 : 0);
  }

  private static void decoding() throws RunnerException {
    for (Workload workload : Workload.values()) {
      double kilobytes = workload.stream(Workload.ROUNDS).length / 1e3;
      double speed = kilobytes / millis(Decoding.class, "sdk", "workload", workload.name());
      guard(
          "Decoding, " + workload.name().toLowerCase(Locale.ROOT).replace('_', ' '),
          format("%.1f MB", kilobytes / 1e3),
          format("%.0f MB/s", speed),
          "at least " + SLOWEST_DECODING + " MB/s",
          speed >= SLOWEST_DECODING);
    }
  }

  private static void scaling() throws RunnerException {
    for (String growing : List.of("stream", "record")) {
      double once = millis(Scaling.class, "sdk", "growing", growing, "times", "1");
      double tenfold = millis(Scaling.class, "sdk", "growing", growing, "times", "10");
      guard(
          "Ten times the " + growing,
          format("%.1f ms; once %.1f ms", tenfold, once),
          format("%.1f times", tenfold / once),
          "at most 11",
          tenfold / once <= 11);
    }
  }

  private static void latency() throws IOException {
    Samples samples = Latency.measure();
    double p99 = samples.percentileMillis(99);
    row(
        "From the CLI's write to the listener",
        format("median %.2f ms", samples.medianMillis()),
        format("p99 %.2f ms", p99),
        "under 2 ms",
        p99 < 2);
  }

  private static void tools() throws IOException {
    Samples samples = ToolRoundTrip.measure();
    double median = samples.medianMillis();
    row(
        "A host tool's round trip",
        format("p99 %.2f ms", samples.percentileMillis(99)),
        format("median %.2f ms", median),
        "under 5 ms",
        median < 5);
  }

  /** The time of one call, as the median of JMH's iterations in a JVM of its own. */
  private static double millis(Class<?> type, String method, String... parameters)
      throws RunnerException {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(Pattern.quote(type.getName() + "." + method))
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.MILLISECONDS)
            .forks(1)
            .jvmArgs("-Xms1g", "-Xmx1g")
            .warmupIterations(1)
            .warmupTime(TimeValue.seconds(4))
            .measurementIterations(5)
            .measurementTime(TimeValue.milliseconds(300))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    for (int i = 0; i < parameters.length; i += 2) {
      options.param(parameters[i], parameters[i + 1]);
    }
    return new Runner(options.build())
        .runSingle()
        .getPrimaryResult()
        .getStatistics()
        .getPercentile(50);
  }

  static String beside(Samples own, String name, Samples other) {
    return format("%.0f ms; %s %.0f ms", own.medianMillis(), name, other.medianMillis());
  }

  /** A row whose miss fails the run. */
  private static void guard(
      String measure, String figures, String result, String target, boolean met) {
    row(measure, figures, result, target, met);
    regressed |= !met;
  }

  static void row(String measure, String figures, String result, String target, boolean met) {
    System.out.println(
        "| " + String.join(" | ", measure, figures, result, target, met ? "yes" : "**no**") + " |");
  }

  static String format(String template, Object... values) {
    return String.format(Locale.ROOT, template, values);
  }
}
