package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The user's own OpenCode configuration, in the order in which its layers apply. It is read from
 * the files, since asking the CLI takes seconds and starts the servers that are to be kept off.
 *
 * @param folders those that hold the user's agents, skills and tools
 */
record OpenCodeSettings(List<Json> layers, List<Path> folders) {
  private static final List<String> FILES =
      List.of("config.json", "opencode.json", "opencode.jsonc");
  private static final Pattern VARIABLE = Pattern.compile("\\{env:([^}]+)\\}");

  /** The host's configuration and an administrator's count among the user's layers. */
  static OpenCodeSettings read(Probes probes, Json hosts) {
    List<Path> folders = folders(probes);
    List<Path> files = files(probes);
    Map<String, String> environment = probes.environment();
    List<Json> layers = new ArrayList<>();
    files.forEach(
        file -> layers.add(parse(PathText.of(file), probes.read(file).orElse(""), environment)));
    layers.add(
        parse(RunConfig.VARIABLE, environment.getOrDefault(RunConfig.VARIABLE, ""), environment));
    layers.add(hosts);
    Stream.of("opencode.json", "opencode.jsonc")
        .map(name -> PathText.resolve(managedFolder(probes), name))
        .forEach(
            file ->
                layers.add(parse(PathText.of(file), probes.read(file).orElse(""), environment)));
    layers.add(
        Json.object("permission", Json.parse(environment.getOrDefault("OPENCODE_PERMISSION", ""))));
    return new OpenCodeSettings(layers, folders);
  }

  private static List<Path> folders(Probes probes) {
    Path home = Locations.home(probes);
    Path global =
        Locations.variable(probes, "XDG_CONFIG_HOME")
            .orElse(home.resolve(".config"))
            .resolve("opencode");
    List<Path> folders = new ArrayList<>(List.of(global, home.resolve(".opencode")));
    Locations.variable(probes, "OPENCODE_CONFIG_DIR").ifPresent(folders::add);
    return folders;
  }

  private static Path managedFolder(Probes probes) {
    return switch (probes.machine().system()) {
      case WINDOWS ->
          Locations.variable(probes, "ProgramData")
              .orElseGet(() -> PathText.parse("C:\\ProgramData"))
              .resolve("opencode");
      case MAC -> Path.of("/Library/Application Support/opencode");
      case LINUX, OTHER -> Path.of("/etc/opencode");
    };
  }

  /** The files of the user's first layers, one for each. */
  static List<Path> files(Probes probes) {
    List<Path> folders = folders(probes);
    List<Path> files = new ArrayList<>();
    for (Path folder : folders) {
      FILES.forEach(name -> files.add(PathText.resolve(folder, name)));
      if (folder.equals(folders.get(0))) {
        Locations.variable(probes, "OPENCODE_CONFIG").ifPresent(files::add);
      }
    }
    return files;
  }

  /** OpenCode puts variables into the text before it parses it. */
  static Json parse(String source, String text, Map<String, String> environment) {
    return Locations.configuration(
        source,
        VARIABLE
            .matcher(text)
            .replaceAll(
                name -> Matcher.quoteReplacement(environment.getOrDefault(name.group(1), ""))));
  }

  Set<String> mcpServers() {
    Set<String> names = new LinkedHashSet<>();
    for (Json layer : layers) {
      layer
          .get("mcp")
          .fields()
          .forEach(
              (name, server) -> {
                if (server.get("type").string().isEmpty()) {
                  names.addAll(name.equals("servers") ? server.fields().keySet() : Set.of());
                } else {
                  names.add(name);
                }
              });
    }
    return names;
  }

  /** Whether there is a plugin for version 2. Only running it would show what it does. */
  boolean hasPlugins(Probes probes) {
    return layers.stream()
            .flatMap(
                layer ->
                    Stream.concat(layer.list("plugin").stream(), layer.list("plugins").stream()))
            .anyMatch(entry -> !entry.string().startsWith("-"))
        || folders.stream()
            .flatMap(folder -> Stream.of(folder.resolve("plugin"), folder.resolve("plugins")))
            .flatMap(folder -> probes.list(folder).stream())
            .anyMatch(
                entry ->
                    PathText.name(entry).matches("(?s).*\\.[jt]s")
                        || !probes.list(entry).isEmpty());
  }

  Optional<String> defaultAgent() {
    return layers.stream()
        .map(layer -> layer.string("default_agent"))
        .filter(name -> !name.isEmpty())
        .reduce((earlier, later) -> later);
  }

  /** The model of the agent that would run by default. */
  Optional<String> model() {
    return AgentProfile.of(layers, defaultAgent().orElse("build")).model();
  }

  /** Each agent that a layer defines. A name comes once for each layer that has it. */
  Stream<Map.Entry<String, Json>> agents() {
    return layers.stream()
        .flatMap(layer -> Stream.of(layer.get("agent"), layer.get("agents")))
        .flatMap(agents -> agents.fields().entrySet().stream());
  }

  /** Whether a layer names one of the models that OpenCode's makers host. */
  boolean namesHostedModel() {
    return Stream.concat(layers.stream(), agents().map(Map.Entry::getValue))
        .flatMap(part -> AgentProfile.of(part).model().stream())
        .anyMatch(ModelChecks::isHosted);
  }

  /** What the layers say of a provider. */
  List<Json> provider(String id) {
    return layers.stream()
        .flatMap(layer -> Stream.of(layer.get("provider").get(id), layer.get("providers").get(id)))
        .filter(Json::isObject)
        .toList();
  }

  /** The providers' keys that are written in the layers, or put in from variables. */
  List<String> keys() {
    return layers.stream()
        .flatMap(layer -> Stream.of(layer.get("provider"), layer.get("providers")))
        .flatMap(providers -> providers.fields().values().stream())
        .flatMap(provider -> Stream.of(provider.get("options"), provider.get("settings")))
        .map(options -> options.string("apiKey"))
        .filter(key -> !key.isEmpty() && !key.startsWith("{"))
        .toList();
  }

  List<String> instructions() {
    return layers.stream()
        .flatMap(layer -> Records.strings(layer.list("instructions")).stream())
        .toList();
  }

  /** The folders and addresses of skills, in either version's form. */
  List<String> skills() {
    return layers.stream()
        .map(layer -> layer.get("skills"))
        .flatMap(skills -> Stream.of(skills.list(), skills.list("paths"), skills.list("urls")))
        .flatMap(sources -> Records.strings(sources).stream())
        .toList();
  }

  /**
   * Whether a policy of the user's, which outranks ours, keeps something from starting.
   *
   * @param kind "mcp", "plugin" or "skill"
   */
  boolean denies(String kind, String name) {
    boolean denied = false;
    for (int layer = layers.size() - 1; layer >= 0; layer--) {
      for (Json policy : layers.get(layer).list("policies")) {
        String action = policy.string("action");
        String resource = policy.string("resource");
        if ((action.equals(kind + ".use") && AgentProfile.matches(resource, name))
            || (action.equals("integration.use")
                && resource.startsWith(kind + ":")
                && AgentProfile.matches(resource, kind + ":" + name))) {
          denied = policy.string("effect").equals("deny");
        }
      }
    }
    return denied;
  }
}
