package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What the user, the machine's administrator and the repository have set for Gemini CLI. */
final class GeminiSettings {
  static final String TRUST = "GEMINI_CLI_TRUST_WORKSPACE";
  static final String TRUSTED_FOLDERS = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

  /** One file of settings. */
  record Layer(Path file, Json json) {
    /** The setting with this name, as in "tools.exclude". */
    Json get(String name) {
      return Stream.of(name.split("\\.")).reduce(json, Json::get, (outer, inner) -> inner);
    }

    /** A setting that is a string or a list of them. */
    List<String> strings(String name) {
      return GeminiPolicyFiles.strings(get(name));
    }
  }

  private final Plan plan;
  private final Probes probes;
  private final Path home;
  private final Path system;
  private final Layer defaults;
  private final Layer user;
  private final Layer overrides;
  private final Layer repository;

  GeminiSettings(Plan plan) {
    this.plan = plan;
    probes = plan.probes();
    home = home(probes);
    system =
        PathText.parse(
            switch (probes.machine().system()) {
              case WINDOWS -> "C:\\ProgramData\\gemini-cli";
              case MAC -> "/Library/Application Support/GeminiCli";
              case LINUX, OTHER -> "/etc/gemini-cli";
            });
    overrides =
        layer(
            Locations.variable(probes, "GEMINI_CLI_SYSTEM_SETTINGS_PATH")
                .orElse(system.resolve("settings.json")));
    defaults =
        layer(
            Locations.variable(probes, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
                .orElse(overrides.file().resolveSibling("system-defaults.json")));
    user = layer(folder().resolve("settings.json"));
    Path own = plan.request().directory().resolve(".gemini/settings.json");
    repository =
        plan.request().isUntrusted() || isHome(plan.request().directory())
            ? new Layer(own, Json.object())
            : layer(own);
  }

  static Path home(Probes probes) {
    return Locations.variable(probes, "GEMINI_CLI_HOME").orElseGet(() -> Locations.home(probes));
  }

  /** Gemini CLI ends no comment at a lone CR, which could otherwise hide a setting from us. */
  private Layer layer(Path file) {
    String text = probes.read(file).orElse("").replace('\r', ' ');
    return new Layer(file, Locations.configuration(PathText.of(file), text));
  }

  /** Whether Gemini CLI could read there what we cannot, as from a pipe. */
  static boolean isUnknowable(Path file, Probes probes) {
    return probes
        .machine()
        .entry(file)
        .filter(entry -> entry.kind() == Machine.Kind.OTHER)
        .isPresent();
  }

  Path home() {
    return home;
  }

  boolean isHome(Path directory) {
    return directory.equals(probes.realPath(home).orElse(home));
  }

  /** The user's folder for Gemini CLI. */
  Path folder() {
    return home.resolve(".gemini");
  }

  /** The administrator's folder. */
  Path systemFolder() {
    return system;
  }

  /** The layers that no repository writes, in rising order of precedence. */
  List<Layer> own() {
    return List.of(defaults, user, overrides);
  }

  /** All the layers, in rising order of precedence. */
  List<Layer> all() {
    return List.of(defaults, user, repository, overrides);
  }

  /** Empty for an untrusted directory. */
  Layer repository() {
    return repository;
  }

  Layer administrator() {
    return overrides;
  }

  /** A setting's value in the highest of these layers that has it. */
  static Json value(List<Layer> layers, String name) {
    return layers.stream()
        .map(layer -> layer.get(name))
        .filter(Json::exists)
        .reduce(Json.MISSING, (lower, higher) -> higher);
  }

  /** A setting's strings in all these layers. */
  static List<String> strings(List<Layer> layers, String name) {
    return layers.stream().flatMap(layer -> layer.strings(name).stream()).distinct().toList();
  }

  /** The paths in one of the user's settings. */
  List<Path> paths(String name) {
    return strings(own(), name).stream()
        .map(
            path ->
                path.matches("~[/\\\\].*")
                    ? PathText.resolve(home, path.substring(2))
                    : PathText.resolve(plan.request().directory(), path))
        .toList();
  }

  /** The share of the model's context at which the history is summarised. */
  double compactsAt() {
    return Json.object("share", value(all(), "model.compressionThreshold"))
        .decimal("share")
        .map(Number::doubleValue)
        .orElse(0.5);
  }

  boolean checksTrust() {
    return !value(own(), "security.folderTrust.enabled").equals(Json.of(false));
  }

  /** Whether a variable refuses trust to every folder. */
  boolean isRestricted() {
    return "false".equals(probes.environment().get(TRUST))
        || "true".equals(probes.environment().get("GEMINI_RESTRICTED_MODE"));
  }

  /** Whether Gemini CLI would trust the directory in the user's terminal. */
  boolean isTrustedByUser() {
    if (isRestricted()) {
      return false;
    } else if ("true".equals(probes.environment().get(TRUST)) || !checksTrust()) {
      return true;
    }
    Path file =
        Locations.variable(probes, TRUSTED_FOLDERS).orElse(folder().resolve("trustedFolders.json"));
    return Locations.configuration(file, probes).fields().entrySet().stream()
        .filter(rule -> covers(rule.getKey(), rule.getValue().string()))
        .max(Comparator.comparingInt(rule -> rule.getKey().length()))
        .filter(rule -> rule.getValue().string().startsWith("TRUST_"))
        .isPresent();
  }

  private boolean covers(String folder, String level) {
    Path named = PathText.resolve(plan.request().directory(), folder);
    return Optional.ofNullable(level.equals("TRUST_PARENT") ? named.getParent() : named)
        .flatMap(probes::realPath)
        .filter(plan.request().directory()::startsWith)
        .isPresent();
  }

  boolean usesSandbox() {
    String variable = probes.environment().getOrDefault("GEMINI_SANDBOX", "").strip();
    if (probes.environment().containsKey("SANDBOX")) {
      return false;
    } else if (!variable.isEmpty()) {
      return !variable.matches("(?i)0|false");
    }
    Json value = value(all(), "tools.sandbox");
    return value.isObject()
        ? value.isTrue("enabled")
        : value.exists() && !value.toString().matches("\"?(0|false|)\"?");
  }
}
