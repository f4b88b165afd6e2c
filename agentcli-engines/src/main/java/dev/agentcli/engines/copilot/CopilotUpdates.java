package dev.agentcli.engines.copilot;

import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Copilot's executable stays as it is, and runs the newest version that it has downloaded. */
final class CopilotUpdates {
  private CopilotUpdates() {}

  /** All that decides which version runs. */
  static List<String> state(Probes probes) {
    Path home = Locations.home(probes);
    List<Path> caches = new ArrayList<>();
    Stream.of(".copilot", ".cache/copilot", "Library/Caches/copilot")
        .forEach(name -> caches.add(PathText.resolve(home, name)));
    Stream.of("COPILOT_PKG_CACHE_HOME", "COPILOT_CACHE_HOME", "COPILOT_HOME")
        .forEach(name -> Locations.variable(probes, name).ifPresent(caches::add));
    Locations.variable(probes, "XDG_CACHE_HOME")
        .ifPresent(cache -> caches.add(cache.resolve("copilot")));
    Stream<String> downloaded =
        caches.stream()
            .flatMap(cache -> probes.list(cache.resolve("pkg")).stream())
            .flatMap(platform -> probes.list(platform).stream())
            .map(PathText::of);
    Stream<String> switches =
        Stream.of("COPILOT_AUTO_UPDATE", "COPILOT_CLI_DIST_DIR", "COPILOT_CLI_VERSION")
            .map(name -> name + "=" + probes.environment().getOrDefault(name, ""));
    return Stream.concat(downloaded, switches).toList();
  }
}
