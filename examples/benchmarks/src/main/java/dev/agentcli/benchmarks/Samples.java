package dev.agentcli.benchmarks;

import java.util.ArrayList;
import java.util.List;

/** Times in nanoseconds. */
record Samples(List<Long> nanos) {
  Samples() {
    this(new ArrayList<>());
  }

  void add(long time) {
    nanos.add(time);
  }

  double medianMillis() {
    return percentileMillis(50);
  }

  double percentileMillis(int percent) {
    return nanos.stream().sorted().toList().get(nanos.size() * percent / 100) / 1e6;
  }
}
