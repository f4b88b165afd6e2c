package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** OpenCode 1 imports a repository's plugins whatever it is told, from the directory upwards. */
final class RepositoryPlugins {
  private static final List<String> CONFIG_FILES =
      List.of(
          "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc");
  private static final List<String> PLUGIN_FOLDERS =
      List.of(".opencode/plugin", ".opencode/plugins");

  private RepositoryPlugins() {}

  static void refuse(Path directory, Probes probes) {
    Optional<Path> root = Locations.gitRoot(directory, probes);
    Optional<Path> home = probes.realPath(Locations.home(probes));
    for (Path folder : Locations.upwards(directory)) {
      if (root.filter(top -> !folder.startsWith(top)).isPresent()
          || home.equals(Optional.of(folder))) {
        continue;
      }
      Optional<Path> source =
          Stream.concat(
                  PLUGIN_FOLDERS.stream()
                      .map(entryName -> PathText.resolve(folder, entryName))
                      .filter(
                          plugins ->
                              isUnknowable(plugins, probes)
                                  || probes.list(plugins).stream()
                                      .anyMatch(
                                          file -> PathText.name(file).matches("(?is).*\\.[jt]s"))),
                  CONFIG_FILES.stream()
                      .map(entryName -> PathText.resolve(folder, entryName))
                      .filter(file -> namesPlugins(file, probes)))
              .findFirst();
      if (source.isPresent()) {
        throw new RequestRefusedException(
            "OpenCode 1 would run the plugins of "
                + PathText.of(source.get())
                + ", which this access level forbids. Use OpenCode 2, or AS_CONFIGURED if you trust them");
      }
    }
  }

  private static boolean isUnknowable(Path path, Probes probes) {
    return probes.machine().entry(path).filter(at -> at.kind() == Machine.Kind.OTHER).isPresent();
  }

  private static boolean namesPlugins(Path file, Probes probes) {
    // OpenCode could read there what we cannot, as through a link to /proc/self.
    if (isUnknowable(file, probes)) {
      return true;
    }
    Json config = Locations.configuration(file, probes);
    return config.fields().entrySet().stream()
        .anyMatch(
            field ->
                field.getKey().startsWith("plugin")
                    && !field.getValue().equals(Json.of(List.of())));
  }
}
