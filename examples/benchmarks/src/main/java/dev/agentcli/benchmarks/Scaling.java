package dev.agentcli.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A Claude turn with more rounds, or with one larger tool result. */
@State(Scope.Benchmark)
public class Scaling {
  private static final int RECORD_BYTES = 1 << 20;

  @Param({"stream", "record"})
  public String growing;

  @Param({"1", "10"})
  public int times;

  private int rounds;
  private StandIn cli;

  @Setup
  public void setUp() throws IOException {
    Workload claude = Workload.CLAUDE;
    boolean stream = growing.equals("stream");
    rounds = stream ? times * Workload.ROUNDS : 1;
    cli =
        StandIn.printing(
            claude, stream ? claude.stream(rounds) : claude.withOneOutputOf(times * RECORD_BYTES));
  }

  @TearDown
  public void tearDown() throws IOException {
    cli.close();
  }

  @Benchmark
  public long sdk() {
    return cli.deliver(Workload.CLAUDE.events(rounds));
  }
}
