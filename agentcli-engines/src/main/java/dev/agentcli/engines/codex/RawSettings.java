package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.CodexOptions;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.engines.common.plan.Toml;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The host's own arguments, settings and profile for Codex. */
final class RawSettings {
  private static final List<String> REFUSED_ARGUMENTS =
      List.of(
          "--listen",
          "--help",
          "--print-startup-config",
          "--startup-oauth",
          "--startup-sign-out",
          "daemon",
          "proxy",
          "generate-ts",
          "generate-json-schema",
          "--sandbox",
          "--ask-for-approval",
          "--approve-for-me",
          "--dangerously-bypass-approvals-and-sandbox",
          "--dangerously-bypass-hook-trust",
          "--yolo",
          "--full-auto",
          "--profile");

  private static final Pattern AGAINST_LEVEL =
      Pattern.compile(
          "(sandbox_\\w+|approval_policy|approvals_reviewer|(default_)?permissions|notify|hooks"
              + "|bypass_hook_trust|mcp_servers|projects|plugins|apps|web_search"
              + "|shell_environment_policy\\.inherit|features\\.shell_tool)(\\..*)?|features\\.("
              + String.join("|", CodexConfinement.FEATURES_OFF)
              + ")");

  private static final Pattern AGAINST_HOOK =
      Pattern.compile("(hooks|web_search)(\\..*)?|features\\.((codex_)?hooks|unified_exec_tty)");

  /** A flag that names a setting or a feature, and the name if it is in the same argument. */
  private static final Pattern NAMING =
      Pattern.compile("(-c|--config|--enable|--disable)=?(.*)", Pattern.DOTALL);

  private RawSettings() {}

  static List<String> arguments(Plan plan) {
    List<String> arguments = RawArguments.of(plan, REFUSED_ARGUMENTS);
    for (int i = 0; i < arguments.size(); i++) {
      Matcher flag = NAMING.matcher(arguments.get(i));
      if (flag.matches()) {
        boolean apart = flag.group(2).isEmpty() && i + 1 < arguments.size();
        String name = (apart ? arguments.get(i + 1) : flag.group(2)).split("=", 2)[0].strip();
        boolean isFeature = flag.group(1).endsWith("able");
        // The table would take the place of the level's own switches.
        if (!isFeature && name.matches("features|shell_environment_policy")) {
          throw refusal(name);
        }
        check(plan.request(), isFeature ? "features." + name : name);
      }
    }
    return arguments;
  }

  /** The profile, and on top of it the host's settings, as one table. */
  static Json layer(Plan plan) {
    Json layer =
        plan.request()
            .option(CodexOptions.PROFILE)
            .map(name -> profile(plan, name))
            .orElse(Json.object());
    Json given = plan.request().option(CodexOptions.CONFIG).orElse(Json.object());
    if (!given.isObject()) {
      throw new RequestRefusedException("CodexOptions.CONFIG must be a JSON object");
    }
    for (Map.Entry<String, Json> setting : given.fields().entrySet()) {
      checkAll(plan.request(), setting.getKey(), setting.getValue());
      layer = CodexSettings.merge(layer, Overrides.nested(setting.getKey(), setting.getValue()));
    }
    return layer;
  }

  /** Codex's app-server takes no profile, so its file is read here. */
  private static Json profile(Plan plan, String name) {
    Path home = CodexSettings.home(plan.probes());
    Optional<Path> file =
        Optional.of(name)
            .filter(plain -> plain.matches("[\\w.-]+"))
            .flatMap(
                plain -> plan.probes().realPath(PathText.resolve(home, plain + ".config.toml")));
    if (file.isEmpty()) {
      throw new RequestRefusedException(
          "Codex has no profile named %s. Its file would be %s.config.toml in %s"
              .formatted(name, name, PathText.of(home)));
    }
    Json profile =
        Toml.read(file.get(), plan.probes())
            .orElseThrow(
                () ->
                    new RequestRefusedException(
                        PathText.of(file.get()) + " is not valid TOML. Correct it"));
    return withPathsFrom(home, profile);
  }

  /** Codex would take a relative path in a thread's settings from the working directory. */
  private static Json withPathsFrom(Path home, Json table) {
    Map<String, Json> resolved = new LinkedHashMap<>(table.fields());
    resolved.replaceAll(
        (key, value) -> {
          if (key.matches("\\w+_file|model_catalog_json") && value.string().matches("[^~].*")) {
            return Json.of(PathText.resolve(home, value.string()));
          }
          return value.isObject() ? withPathsFrom(home, value) : value;
        });
    return Json.of(resolved);
  }

  private static void checkAll(Request request, String name, Json value) {
    check(request, name);
    value.fields().forEach((inner, part) -> checkAll(request, name + "." + inner, part));
  }

  private static void check(Request request, String name) {
    if (name.equals("features.goals")
        || (request.access().isConfined() && AGAINST_LEVEL.matcher(name).matches())
        || (request.hasBeforeTool() && AGAINST_HOOK.matcher(name).matches())) {
      throw refusal(name);
    }
  }

  private static RequestRefusedException refusal(String name) {
    return new RequestRefusedException(
        "Codex's setting %s would defeat the access level, the hook or the protocol. Leave it out, and use the agent's own setting if there is one"
            .formatted(name));
  }
}
