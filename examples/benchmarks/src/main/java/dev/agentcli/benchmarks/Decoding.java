package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;
import org.springaicommunity.claude.agent.sdk.parsing.ControlMessageParser;

/**
 * One stream through a whole turn of the SDK, through Jackson alone, and through the peer. The last
 * two are told where the lines end, and deliver nothing to another thread.
 */
@State(Scope.Benchmark)
public class Decoding {
  @Param public Workload workload;

  private final ObjectMapper mapper = new ObjectMapper();
  private final ControlMessageParser peer = new ControlMessageParser();
  private byte[] stream;
  private int[] lineEnds;
  private StandIn cli;

  @Setup
  public void setUp() throws IOException {
    stream = workload.stream(Workload.ROUNDS);
    lineEnds = IntStream.range(0, stream.length).filter(i -> stream[i] == '\n').toArray();
    cli = StandIn.printing(workload, stream);
  }

  @TearDown
  public void tearDown() throws IOException {
    cli.close();
  }

  @Benchmark
  public long sdk() {
    return cli.deliver(workload.events(Workload.ROUNDS));
  }

  @Benchmark
  public void readTree(Blackhole sink) throws IOException {
    int start = 0;
    for (int end : lineEnds) {
      sink.consume(mapper.readTree(stream, start, end - start));
      start = end + 1;
    }
  }

  /** The least that Jackson can do: it checks each line, and makes no string and no tree. */
  @Benchmark
  public void skipTokens(Blackhole sink) throws IOException {
    int start = 0;
    for (int end : lineEnds) {
      try (JsonParser parser = mapper.getFactory().createParser(stream, start, end - start)) {
        sink.consume(parser.nextToken());
        parser.skipChildren();
      }
      start = end + 1;
    }
  }

  /** For Claude's stream only. */
  @Benchmark
  public void peer(Blackhole sink) throws Exception {
    int start = 0;
    for (int end : lineEnds) {
      sink.consume(peer.parse(new String(stream, start, end - start, UTF_8)));
      start = end + 1;
    }
  }
}
