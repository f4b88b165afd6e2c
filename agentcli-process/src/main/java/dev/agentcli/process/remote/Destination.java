package dev.agentcli.process.remote;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What all the sessions of one launcher share. */
final class Destination {
  final Route route;
  final Map<String, String> passed;
  final Map<String, ReadAhead.Memory> memories = new ConcurrentHashMap<>();
  volatile @Nullable List<Path> privateSystemFiles;

  private final Duration silence;
  private final Links shared;

  Destination(Route route, Map<String, String> passed, Duration silence) {
    this.route = route;
    this.passed = Map.copyOf(passed);
    this.silence = silence;
    shared = new Links(route, silence);
  }

  /** For one session. Only a new container is its own. */
  Links links() {
    return route.makesMachines() ? new Links(route, silence) : shared;
  }
}
