package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The user's own OpenCode configuration, in the order in which its layers apply. It is read from
 * the files, since asking the CLI takes seconds and starts the servers that are to be kept off.
 */
record OpenCodeSettings(List<Json> layers) {
  private static final List<String> FILES =
      List.of("config.json", "opencode.json", "opencode.jsonc");

  static OpenCodeSettings read(Probes probes) {
    Path home = Locations.home(probes);
    List<Path> files = new ArrayList<>();
    Path global =
        Locations.variable(probes, "XDG_CONFIG_HOME")
            .orElse(home.resolve(".config"))
            .resolve("opencode");
    FILES.forEach(name -> files.add(global.resolve(name)));
    Locations.variable(probes, "OPENCODE_CONFIG").ifPresent(files::add);
    FILES.forEach(name -> files.add(home.resolve(".opencode").resolve(name)));
    Locations.variable(probes, "OPENCODE_CONFIG_DIR")
        .ifPresent(folder -> FILES.forEach(name -> files.add(folder.resolve(name))));

    List<Json> layers = new ArrayList<>();
    files.forEach(file -> layers.add(parse(file.toString(), probes.read(file).orElse(""), probes)));
    layers.add(
        parse(
            RunConfig.VARIABLE, probes.environment().getOrDefault(RunConfig.VARIABLE, ""), probes));
    layers.add(
        Json.object(
            "permission",
            Json.parse(probes.environment().getOrDefault("OPENCODE_PERMISSION", ""))));
    return new OpenCodeSettings(layers);
  }

  /** OpenCode puts variables into the text before it parses it. */
  private static Json parse(String source, String text, Probes probes) {
    Map<String, String> environment = probes.environment();
    return Locations.configuration(
        source,
        Pattern.compile("\\{env:([^}]+)\\}")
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

  /** The top-level model and rules, overridden by those of the agent that would run by default. */
  AgentProfile defaultAgent() {
    String name = last(layer -> layer.string("default_agent")).orElse("build");
    // At the top level, the permissions of every layer outrank the older switches of any.
    Stream<Json> top =
        Stream.concat(
            layers.stream().map(layer -> Json.object("tools", layer.get("tools"))),
            layers.stream().map(layer -> layer.with("tools", Json.object())));
    return Stream.concat(
            top,
            layers.stream()
                .flatMap(
                    layer ->
                        Stream.of(layer.get("agent").get(name), layer.get("agents").get(name))))
        .map(AgentProfile::of)
        .reduce(AgentProfile.NONE, AgentProfile::then);
  }

  Optional<String> model() {
    return defaultAgent().model();
  }

  /** Whether a policy of the user's, which outranks ours, keeps this MCP server from starting. */
  boolean deniesServer(String name) {
    PathRules rules = new PathRules().allow("*");
    for (int layer = layers.size() - 1; layer >= 0; layer--) {
      for (Json policy : layers.get(layer).list("policies")) {
        if (policy.string("action").equals("mcp.use") && policy.string("effect").equals("deny")) {
          rules.deny(policy.string("resource"));
        } else if (policy.string("action").equals("mcp.use")) {
          rules.allow(policy.string("resource"));
        }
      }
    }
    return !rules.allows(Path.of(name));
  }

  /** The lowest output limit of the models that the user has defined. */
  OptionalLong lowestOutputLimit() {
    return layers.stream()
        .flatMap(layer -> layer.get("provider").fields().values().stream())
        .flatMap(provider -> provider.get("models").fields().values().stream())
        .flatMapToLong(model -> model.get("limit").integer("output").stream())
        .filter(limit -> limit > 0)
        .min();
  }

  private Optional<String> last(Function<Json, String> setting) {
    return layers.stream()
        .map(setting)
        .filter(value -> !value.isEmpty())
        .reduce((earlier, later) -> later);
  }
}
