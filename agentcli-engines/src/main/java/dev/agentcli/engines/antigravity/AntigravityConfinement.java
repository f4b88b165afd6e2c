package dev.agentcli.engines.antigravity;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Links;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels with deny rules for one run. No switch is known that turns off
 * hooks, plugins or MCP servers, and a hook can approve what a rule denies, so those refuse the
 * turn.
 */
final class AntigravityConfinement {
  private static final List<String> WORKSPACE_FOLDERS =
      List.of(".agents", ".agent", "_agents", "_agent", ".gemini");
  private static final List<String> USER_FOLDERS =
      List.of(".gemini/config", ".gemini/antigravity-cli");
  private static final List<String> CODE_FILES =
      List.of("hooks.json", "mcp_config.json", "plugins.json");

  private static final String HOOKS = "agentcli-hooks";

  private AntigravityConfinement() {}

  static void apply(Plan plan, Command.Builder command) {
    Request request = plan.request();
    Probes probes = plan.probes();
    Path home = Locations.home(probes);
    USER_FOLDERS.forEach(folder -> refuseCode(PathText.resolve(home, folder), probes));
    List<Path> roots = Locations.roots(request);
    for (Path root : roots) {
      for (Path folder : Locations.withinRepository(root, probes)) {
        WORKSPACE_FOLDERS.forEach(name -> refuseCode(PathText.resolve(folder, name), probes));
        refuseLinkedInstructions(folder, root, probes);
      }
    }

    // The key replaces the user's own, so their deny rules are repeated.
    Json user =
        Locations.configuration(home.resolve(".gemini/antigravity-cli/settings.json"), probes);
    Set<String> denied = new LinkedHashSet<>(List.of("command(*)", "mcp(*)", "execute_url(*)"));
    Json permissions = Json.object();
    if (request.allowsNetwork()) {
      permissions = permissions.with("allow", List.of("read_url(*)"));
    } else {
      denied.addAll(List.of("read_url(*)", "download_url(*)"));
      denySearch(plan, command);
    }
    denied.addAll(Records.strings(user.get("permissions").list("deny")));
    // Nobody can be asked about the files that the user guards so.
    Records.strings(user.get("permissions").list("ask")).stream()
        .filter(rule -> rule.matches("(read|write)_file\\((?!\\*\\)).+\\)"))
        .forEach(denied::add);
    if (request.access() == Access.READ_ONLY) {
      denied.add("write_file(*)");
    } else {
      Stream<Path> guarded =
          roots.stream()
              .flatMap(
                  root ->
                      Stream.concat(
                          Stream.concat(Stream.of(".git"), WORKSPACE_FOLDERS.stream())
                              .map(entryName -> PathText.resolve(root, entryName)),
                          probes.find(root, ".git").stream()));
      Stream.concat(guarded, Links.toDeny(roots, probes).stream())
          .forEach(path -> denied.add("write_file(" + PathText.exact(path) + ")"));
      command.arguments("--mode", "accept-edits");
    }
    Json settings =
        Json.object(
            "toolPermission",
            "request-review",
            "agentMode",
            "",
            "permissions",
            permissions.with("deny", denied));
    if (request.access() == Access.READ_ONLY || request.allowsNetwork()) {
      command
          .privateFile("settings.json", settings.toString())
          .arguments("--settings", Command.pathOf("settings.json"));
    } else {
      // A hook that the model wrote beside ours would run. Only an argument can name that folder.
      String rule = "\"write_file(" + Command.pathOf(HOOKS) + ")\",";
      command.arguments(
          "--settings", settings.toString().replace("\"deny\":[", "\"deny\":[" + rule));
    }
  }

  private static void refuseCode(Path folder, Probes probes) {
    for (String name : CODE_FILES) {
      Path file = PathText.resolve(folder, name);
      if (isHidden(file, probes) || !isEmpty(Locations.configuration(file, probes))) {
        throw refusal(file);
      }
    }
    if (isHidden(folder.resolve("plugins"), probes)
        || !probes.list(folder.resolve("plugins")).isEmpty()) {
      throw refusal(folder.resolve("plugins"));
    }
  }

  /** A link through /proc leads to one place for this process, and to another for the CLI. */
  private static boolean isHidden(Path path, Probes probes) {
    return probes
        .machine()
        .entry(path)
        .filter(entry -> entry.kind() == Machine.Kind.OTHER)
        .isPresent();
  }

  private static boolean isEmpty(Json config) {
    return config.isObject()
        ? config.fields().values().stream().allMatch(AntigravityConfinement::isEmpty)
        : config.equals(Json.of(List.of()));
  }

  private static RequestRefusedException refusal(Path source) {
    return new RequestRefusedException(
        "Antigravity would run what "
            + PathText.of(source)
            + " defines, which this access level forbids. Move it away, or use AS_CONFIGURED if you trust it");
  }

  private static void refuseLinkedInstructions(Path folder, Path directory, Probes probes) {
    RepositoryText text = RepositoryText.around(directory, probes, new LeftOut());
    Stream.of("AGENTS.md", "GEMINI.md").forEach(name -> text.holds(PathText.resolve(folder, name)));
    if (!folder.equals(Locations.home(probes))) {
      WORKSPACE_FOLDERS.forEach(
          name -> text.files(PathText.resolve(folder, name + "/rules"), ".md"));
    }
    if (!text.outside().isEmpty()) {
      throw new RequestRefusedException(
          "Antigravity would send "
              + PathText.of(text.outside().get(0))
              + " to the model, and it is a link that leads out of the repository. Remove the link");
    }
  }

  /**
   * No rule can name the web search, but a hook can deny it, and agy loads the hooks of each
   * directory that it is given.
   */
  private static void denySearch(Plan plan, Command.Builder command) {
    Json denial = Json.object("decision", "deny", "reason", "This turn has no network");
    // agy's cmd mangles quotes, and a hook that fails denies too.
    Json hook =
        Json.object(
            "type", "command", "command", plan.isWindows() ? "exit 1" : "echo '" + denial + "'");
    Json before = Json.object("matcher", "search_web", "hooks", List.of(hook));
    command
        .privateFile(
            HOOKS + "/.agents/hooks.json",
            Json.object("agentcli", Json.object("PreToolUse", List.of(before))).toString())
        .arguments("--add-dir", Command.pathOf(HOOKS));
  }
}
