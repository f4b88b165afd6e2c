package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Event;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * From a write in a real process, through its pipe, to the listener. Each delta is the time of its
 * writing: on Linux all JVMs read the same monotonic clock.
 */
final class Latency {
  private static final int WARM_UP = 1000;
  private static final int DELTAS = 4000;
  private static final long INTERVAL_NANOS = 1_000_000;

  private Latency() {}

  static Samples measure() throws IOException {
    List<String> java = Jvm.command(Latency.class);
    Command writer =
        Command.builder(Path.of(java.get(0))).arguments(java.subList(1, java.size())).build();
    List<Long> nanos = new ArrayList<>();
    try (StandIn cli =
        new StandIn(Workload.CLAUDE, turn -> ProcessLauncher.local().launch(writer))) {
      cli.run(
          event -> {
            if (event instanceof Event.TextDelta delta) {
              nanos.add(System.nanoTime() - Long.parseLong(delta.text()));
            }
          });
    }
    return new Samples(nanos.subList(WARM_UP, WARM_UP + DELTAS));
  }

  /** The process that writes. */
  public static void main(String[] arguments) throws IOException {
    String[] around = Workload.CLAUDE.delta("TIME").split("TIME", 2);
    try (OutputStream out = new FileOutputStream(FileDescriptor.out)) {
      out.write(Workload.CLAUDE.start().getBytes(UTF_8));
      for (int i = 0; i < WARM_UP + DELTAS; i++) {
        LockSupport.parkNanos(INTERVAL_NANOS);
        out.write((around[0] + System.nanoTime() + around[1]).getBytes(UTF_8));
      }
      out.write(Workload.CLAUDE.end().getBytes(UTF_8));
    }
  }
}
