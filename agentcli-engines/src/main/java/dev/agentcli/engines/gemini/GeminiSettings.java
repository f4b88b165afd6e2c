package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the user and the machine's administrator have set for Gemini CLI. */
final class GeminiSettings {
  private static final Pattern ASSIGNMENT =
      Pattern.compile(
          "(?m)^[ \\t]*(?:export +)?(GOOGLE_\\w+|GEMINI_(?:API_KEY\\w*|MODEL)|(?i:https?|no|all)_(?i:proxy))[ \\t]*=[ \\t]*"
              + "(?:([\"'`])(.*?)\\2|([^#\\r\\n]*))");

  private final Probes probes;
  private final Path home;
  private final Path system;

  /** In rising order of precedence. */
  private final List<Json> layers;

  GeminiSettings(Probes probes) {
    this.probes = probes;
    home = Locations.variable(probes, "GEMINI_CLI_HOME").orElseGet(() -> Locations.home(probes));
    String os = System.getProperty("os.name");
    system =
        Path.of(
            os.startsWith("Windows")
                ? "C:\\ProgramData\\gemini-cli"
                : os.startsWith("Mac")
                    ? "/Library/Application Support/GeminiCli"
                    : "/etc/gemini-cli");
    Path overrides =
        Locations.variable(probes, "GEMINI_CLI_SYSTEM_SETTINGS_PATH")
            .orElse(system.resolve("settings.json"));
    Path defaults =
        Locations.variable(probes, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
            .orElse(overrides.resolveSibling("system-defaults.json"));
    layers =
        Stream.of(defaults, folder().resolve("settings.json"), overrides)
            .map(file -> Locations.configuration(file, probes))
            .toList();
  }

  Path folder() {
    return home.resolve(".gemini");
  }

  /** A setting's strings in all layers. */
  List<String> strings(String... path) {
    return layers.stream()
        .map(layer -> Stream.of(path).reduce(layer, Json::get, (outer, inner) -> inner))
        .flatMap(value -> Stream.concat(Stream.of(value), value.list().stream()))
        .map(Json::string)
        .filter(text -> !text.isEmpty())
        .toList();
  }

  List<String> instructionFiles() {
    return Stream.concat(
            Stream.of("AGENTS.md", "GEMINI.md"), strings("context", "fileName").stream())
        .toList();
  }

  boolean usesSandbox(Path directory) {
    String variable = probes.environment().getOrDefault("GEMINI_SANDBOX", "").strip();
    if (probes.environment().containsKey("SANDBOX")) {
      return false;
    } else if (!variable.isEmpty()) {
      return !variable.matches("(?i)0|false");
    }
    Json repository =
        Json.parseRelaxed(probes.read(directory.resolve(".gemini/settings.json")).orElse(""));
    return Stream.concat(layers.stream(), Stream.of(repository))
        .map(layer -> layer.get("tools").get("sandbox"))
        .filter(Json::exists)
        .reduce((lower, higher) -> higher)
        .filter(
            value ->
                value.isObject()
                    ? value.isTrue("enabled")
                    : !value.toString().matches("\"?(0|false|)\"?"))
        .isPresent();
  }

  /** The user's policy files that have a rule with this decision. */
  List<Path> userPolicies(String decision) {
    return policies(folder().resolve("policies"), "policyPaths", decision);
  }

  List<Path> adminPolicies(String decision) {
    return policies(system.resolve("policies"), "adminPolicyPaths", decision);
  }

  private List<Path> policies(Path usual, String setting, String decision) {
    Pattern rule = Pattern.compile("decision[\"']?\\s*=\\s*[\"']+" + decision);
    return Stream.concat(
            Stream.of(usual),
            strings(setting).stream().map(path -> home.resolve(path.replaceFirst("^~[/\\\\]", ""))))
        .flatMap(place -> Stream.concat(Stream.of(place), probes.list(place).stream()))
        .filter(file -> file.toString().endsWith(".toml"))
        .filter(file -> rule.matcher(probes.read(file).orElse("")).find())
        .toList();
  }

  /** The key, the provider and the proxy in the user's own .env file that are not set already. */
  Map<String, String> savedVariables() {
    Map<String, String> variables = new HashMap<>();
    ASSIGNMENT
        .matcher(
            probes
                .read(folder().resolve(".env"))
                .or(() -> probes.read(home.resolve(".env")))
                .orElse(""))
        .results()
        .forEach(
            line ->
                variables.put(
                    line.group(1), line.group(3) != null ? line.group(3) : line.group(4).strip()));
    variables.keySet().removeIf(this::isSet);
    return variables;
  }

  boolean isSet(String variable) {
    return probes.environment().containsKey(variable);
  }
}
