package dev.agentcli.benchmarks;

import static dev.agentcli.benchmarks.Report.format;
import static dev.agentcli.benchmarks.Report.row;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Turns of this SDK and of the peer, by turns, on one shell script. */
final class BesidePeer {
  /** The peer confines nothing, so this is the level that does the same work. */
  private static final String OWN = "AS_CONFIGURED";

  private static final String PEER = "peer";
  private static final int JVMS = 11;

  private BesidePeer() {}

  static void print() throws IOException, InterruptedException {
    try (Scratch scratch = Scratch.create()) {
      Path directory = Files.createDirectory(scratch.path().resolve("workspace"));
      Path large = script(scratch, Workload.ROUNDS);
      Path small = script(scratch, 1);
      again("A 10 MB turn", large, directory, Workload.ROUNDS, 60, 0.8);
      again("A short turn", small, directory, 1, 600, 1.25);
      first(small, directory);
    }
  }

  private static Path script(Scratch scratch, int rounds) throws IOException {
    return ScriptCli.write(
        scratch.path().resolve("claude-" + rounds),
        ScriptCli.PRINT,
        Workload.CLAUDE.stream(rounds));
  }

  /** As many pairs again come first, to warm the JVM up. */
  private static void again(
      String measure, Path cli, Path directory, int rounds, int pairs, double most) {
    Side own = Side.named(OWN, cli, directory);
    Side peer = Side.named(PEER, cli, directory);
    Samples owns = new Samples();
    Samples peers = new Samples();
    for (int pair = -pairs; pair < pairs; pair++) {
      long start = System.nanoTime();
      check(OWN, own.turn(), rounds);
      long middle = System.nanoTime();
      check(PEER, peer.turn(), rounds);
      if (pair >= 0) {
        peers.add(System.nanoTime() - middle);
        owns.add(middle - start);
      }
    }
    compare(measure, owns, peers, most, "");
  }

  private static void first(Path cli, Path directory) throws IOException, InterruptedException {
    Samples owns = new Samples();
    Samples peers = new Samples();
    Samples confined = new Samples();
    for (int jvm = 0; jvm < JVMS; jvm++) {
      owns.add(inNewJvm(OWN, cli, directory));
      peers.add(inNewJvm(PEER, cli, directory));
      confined.add(inNewJvm("READ_ONLY", cli, directory));
    }
    String also = format("; at `READ_ONLY` %.0f ms", confined.medianMillis());
    compare("The first short turn in a JVM", owns, peers, 1, also);
  }

  private static long inNewJvm(String side, Path cli, Path directory)
      throws IOException, InterruptedException {
    Process jvm =
        new ProcessBuilder(Jvm.command(Side.class, side, cli.toString(), directory.toString()))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    List<String> lines = new String(jvm.getInputStream().readAllBytes(), UTF_8).lines().toList();
    if (jvm.waitFor() != 0) {
      throw new IllegalStateException("The first turn failed for " + side);
    }
    check(side, Integer.parseInt(lines.get(lines.size() - 1)), 1);
    return Long.parseLong(lines.get(lines.size() - 2));
  }

  /** The peer gives the start, the result, and three messages for each round. */
  private static void check(String side, int events, int rounds) {
    long least = side.equals(PEER) ? 3L * rounds + 2 : Workload.CLAUDE.events(rounds);
    if (events < least) {
      throw new IllegalStateException(side + " delivered " + events + " events of " + least);
    }
  }

  private static void compare(String measure, Samples own, Samples peer, double most, String also) {
    double ratio = own.medianMillis() / peer.medianMillis();
    row(
        measure + " on a script",
        format("%.1f ms; the peer %.1f ms%s", own.medianMillis(), peer.medianMillis(), also),
        format("%.2f times", ratio),
        "at most " + most,
        ratio <= most);
  }
}
