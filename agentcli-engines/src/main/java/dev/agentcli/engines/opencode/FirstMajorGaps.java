package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.Locations;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The two ways past an access level that OpenCode 1 has no switch for. Both refuse the turn. */
final class FirstMajorGaps {
  private static final List<String> CONFIG_FILES =
      List.of(
          "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc");
  private static final List<String> PLUGIN_FOLDERS =
      List.of(".opencode/plugin", ".opencode/plugins");

  private FirstMajorGaps() {}

  /** It imports a repository's plugins whatever it is told, from the directory upwards. */
  static void refuseRepositoryPlugins(Path directory, Probes probes) {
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
                      .map(folder::resolve)
                      .filter(
                          plugins ->
                              probes.list(plugins).stream()
                                  .anyMatch(file -> file.toString().matches("(?is).*\\.[jt]s"))),
                  CONFIG_FILES.stream()
                      .map(folder::resolve)
                      .filter(file -> mayNamePlugins(probes.read(file).orElse(""))))
              .findFirst();
      if (source.isPresent()) {
        throw new RequestRefusedException(
            "OpenCode 1 would run the plugins of "
                + source.get()
                + ", which this access level forbids. Use OpenCode 2, or AS_CONFIGURED if you trust them");
      }
    }
  }

  private static boolean mayNamePlugins(String text) {
    Json config = Json.parseRelaxed(text);
    if (!config.isObject()) {
      // OpenCode's parser forgives more than ours.
      return !text.isBlank();
    }
    return config.fields().entrySet().stream()
        .anyMatch(
            field ->
                (field.getKey().startsWith("plugin") || field.getKey().contains("{"))
                    && !field.getValue().equals(Json.of(List.of())));
  }

  /**
   * GPT models from 5 on get a patch tool in place of the others, and it does not check where a
   * file is moved to: into .git, or out through a link. So the model has to be known, and be
   * another.
   */
  static String modelThatEditsSafely(Optional<String> model, UserConfig user) {
    String id =
        model.orElseThrow(
            () ->
                new RequestRefusedException(
                    "OpenCode 1 can keep WORKSPACE_WRITE only with a known model. Set one on the agent or in OpenCode's configuration"));
    String name = user.providerId(id);
    if (name.contains("gpt-") && !name.contains("oss") && !name.contains("gpt-4")) {
      throw new RequestRefusedException(
          "OpenCode 1 cannot keep WORKSPACE_WRITE with "
              + id
              + ", whose patch tool can move files into .git and through links. Use OpenCode 2 or another model");
    }
    return id;
  }
}
