package dev.agentcli.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One stream through a whole turn of the SDK, from memory. */
@State(Scope.Benchmark)
public class Decoding {
  @Param public Workload workload;

  private StandIn cli;

  @Setup
  public void setUp() throws IOException {
    cli = StandIn.printing(workload, workload.stream(Workload.ROUNDS));
  }

  @TearDown
  public void tearDown() throws IOException {
    cli.close();
  }

  @Benchmark
  public long sdk() {
    return cli.deliver(workload.events(Workload.ROUNDS));
  }
}
