package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Out;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * agentcli's own plugin, whose scripts are resources beside this class. It keeps the access level
 * inside OpenCode, and reports what OpenCode's records leave out.
 */
final class OpenCodePlugin {
  /** The start of the method of each report. */
  static final String REPORT = "_agentcli/";

  static final Failure NOT_LOADED =
      Failure.of(
          Failure.Kind.CLI_ERROR,
          "OpenCode did not load agentcli's plugin. Check that neither OPENCODE_PURE nor a policy switches plugins off");

  private static final String FOLDER = "plugin";
  private static final List<String> SHARED =
      List.of("host.js", "level.js", "agents.js", "shell.js");
  private static final Map<String, String> FIRST =
      scripts("opencode1.js", "opencode1-wire.js", "opencode1-changes.js", "opencode1-models.js");
  private static final Map<String, String> SECOND = scripts("index.js", "opencode2-wire.js");

  /** Version 1 fetches a package before it loads any plugin, and would try for minutes offline. */
  private static final Map<String, String> PATIENCE =
      Map.of("npm_config_fetch_retries", "0", "npm_config_fetch_timeout", "10000");

  private OpenCodePlugin() {}

  private static Map<String, String> scripts(String... own) {
    return Stream.concat(SHARED.stream(), Stream.of(own))
        .collect(Collectors.toMap(name -> name, OpenCodePlugin::script));
  }

  private static String script(String name) {
    try (InputStream script = OpenCodePlugin.class.getResourceAsStream(name)) {
      return new String(
          Objects.requireNonNull(script, name).readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An unconfined turn keeps the user's switch that turns all of version 1's plugins off. */
  static boolean loads(Plan plan) {
    return plan.request().access().isConfined()
        || Major.of(plan.installation()) == Major.V2
        || !plan.probes()
            .environment()
            .getOrDefault("OPENCODE_PURE", "")
            .matches("(?i)1|true|y|yes|on");
  }

  /** Has the process load the plugin with these settings. */
  static void install(Plan plan, Json settings, RunConfig config, Command.Builder command) {
    Major major = Major.of(plan.installation());
    (major == Major.V1 ? FIRST : SECOND)
        .forEach((name, text) -> command.privateFile(FOLDER + "/" + name, text));
    Map<String, String> start = new TreeMap<>(major == Major.V1 ? PATIENCE : Map.of());
    start.keySet().removeAll(plan.probes().environment().keySet());
    start.forEach(command::variable);
    command.privateFile(
        FOLDER + "/settings.json",
        settings.with("startVariables", List.copyOf(start.keySet())).toString());
    String path = config.path(major == Major.V1 ? FOLDER + "/opencode1.js" : FOLDER);
    config.merge(Json.object("plugin", List.of(path)));
    if (major == Major.V2) {
      config.policy("plugin:" + path, "allow");
    }
  }

  /** The report on a line of version 2's stderr, or else a missing value. */
  static Json reportOn(String line) {
    return line.startsWith("{\"jsonrpc\":\"2.0\",\"method\":\"" + REPORT)
        ? Json.parse(line)
        : Json.MISSING;
  }

  /** Takes a report that means the same on every protocol, or returns false. */
  static boolean take(String method, Json params, Out out) {
    switch (method) {
      case REPORT + "model" -> out.model(params.string("model"));
      case REPORT + "left-out" ->
          out.warning(
              "This was left out at this access level, since it leads out of the repository or cannot be parsed: "
                  + params.string("file"));
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Ends the turn if this line of stderr says that OpenCode goes on without the plugin. */
  static void watch(String line, Out out) {
    if ((line.contains("message=\"failed to load plugin\"")
            && line.matches(".* (target|path)=\"?[^=]*/plugin(/opencode1\\.js)?\"? .*"))
        || line.matches(".*agent \"" + OpenCodeConfinement.AGENT_PREFIX + ".* not found.*")) {
      out.abort(NOT_LOADED);
    }
  }
}
