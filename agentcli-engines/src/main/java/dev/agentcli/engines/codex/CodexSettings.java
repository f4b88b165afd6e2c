package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Codex's configuration in layers, the weakest first, as {@code config/read} reports it. */
final class CodexSettings {
  /** One source of settings. Only a repository's has a folder, which is its {@code .codex}. */
  record Layer(Json config, Optional<Path> folder) {}

  private final List<Layer> layers;
  private final Json flags;

  private CodexSettings(List<Layer> layers, Json flags) {
    this.layers = layers;
    this.flags = flags;
  }

  /** The reported layers, with the repository's even if they are off, and the host's on top. */
  static CodexSettings of(Json reply, Json host) {
    Json flags = Json.object();
    List<Layer> layers = new ArrayList<>();
    for (Json layer : reply.list("layers")) {
      Json source = layer.get("name");
      if (source.string("type").equals("sessionFlags")) {
        flags = layer.get("config");
      } else {
        Optional<String> folder = Optional.of(source.string("dotCodexFolder"));
        layers.add(
            0,
            new Layer(
                layer.get("config"), folder.filter(name -> !name.isEmpty()).map(PathText::parse)));
      }
    }
    layers.add(new Layer(host, Optional.empty()));
    return new CodexSettings(layers, flags);
  }

  static Path home(Probes probes) {
    return Locations.variable(probes, "CODEX_HOME")
        .orElseGet(() -> Locations.home(probes).resolve(".codex"));
  }

  /** Whether the user's file has this word anywhere, for when no server runs that could tell. */
  static boolean mentions(String word, Probes probes) {
    return probes.read(home(probes).resolve("config.toml")).orElse("").contains(word);
  }

  /** What this process's arguments set. It is no layer, since most of it is the level's. */
  Json flags() {
    return flags;
  }

  List<Layer> ofRepository() {
    return layers.stream().filter(layer -> layer.folder.isPresent()).toList();
  }

  CodexSettings withoutRepository() {
    return new CodexSettings(
        layers.stream().filter(layer -> layer.folder.isEmpty()).toList(), flags);
  }

  /** What the layers add up to under this key. */
  Json get(String key) {
    return layers.stream()
        .map(layer -> layer.config.get(key))
        .filter(Json::exists)
        .reduce(CodexSettings::merge)
        .orElse(Json.MISSING);
  }

  /** Tables add up, and any other value replaces the one below it. */
  static Json merge(Json below, Json above) {
    if (!below.isObject() || !above.isObject()) {
      return above;
    }
    Map<String, Json> merged = new LinkedHashMap<>(below.fields());
    above.fields().forEach((key, value) -> merged.merge(key, value, CodexSettings::merge));
    return Json.of(merged);
  }

  /** The name of the permission profile in force, or "" if a stronger layer names a sandbox. */
  String permissionProfile() {
    return layers.stream()
        .map(Layer::config)
        .filter(
            config ->
                config.get("default_permissions").exists() || config.get("sandbox_mode").exists())
        .map(config -> config.string("default_permissions"))
        .reduce("", (weaker, stronger) -> stronger);
  }

  /** The variables from which Codex takes a credential for a model or an MCP server. */
  Set<String> credentialVariables() {
    Set<String> names = new TreeSet<>(Set.of("CODEX_API_KEY", "CODEX_ACCESS_TOKEN"));
    for (String table : List.of("model_providers", "mcp_servers")) {
      for (Json peer : get(table).fields().values()) {
        names.add(Records.firstString(peer, "env_key", "bearer_token_env_var"));
        peer.get("env_http_headers").fields().values().forEach(name -> names.add(name.string()));
      }
    }
    names.remove("");
    return names;
  }

  @Override
  public String toString() {
    return "CodexSettings[" + layers.size() + " layers]";
  }
}
