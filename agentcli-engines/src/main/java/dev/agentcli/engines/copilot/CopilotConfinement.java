package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels: Copilot gets only the level's tools, and each MCP server is
 * switched off by name. Nothing switches off hooks, saved approvals or instruction files, so a turn
 * that one of those would defeat is refused.
 */
final class CopilotConfinement {
  /** What Copilot loads from a repository, apart from instructions. */
  static final String OWN_FILES =
      "\\.(copilot|claude|agents|mcp\\.json)|\\.vscode/mcp\\.json"
          + "|\\.github/(hooks|copilot|extensions|agents|skills|plugin|mcp\\.json|lsp\\.json)";

  private static final List<String> SETTINGS =
      List.of(
          ".github/copilot/settings.json",
          ".github/copilot/settings.local.json",
          ".claude/settings.json",
          ".claude/settings.local.json");
  private static final List<String> INSTRUCTIONS =
      List.of(
          "AGENTS.md",
          "CLAUDE.md",
          "GEMINI.md",
          ".claude/CLAUDE.md",
          ".claude/rules",
          ".github/copilot-instructions.md",
          ".github/instructions");

  private CopilotConfinement() {}

  static Path userFolder(Probes probes) {
    return Locations.variable(probes, "COPILOT_HOME")
        .orElseGet(() -> Locations.home(probes).resolve(".copilot"));
  }

  static void apply(
      Request request, Installation installation, Command.Builder command, Probes probes) {
    Optional<String> obstacle = obstacle(request, probes);
    if (obstacle.isPresent()) {
      throw new RequestRefusedException(
          "Copilot cannot be kept to %s here: %s. Remove that, or choose another level or engine"
              .formatted(request.access(), obstacle.get()));
    }
    // Models differ in the names under which they get the tools to search and to edit.
    List<String> tools = new ArrayList<>(List.of("view", "glob", "grep", "rg"));
    if (edits(request)) {
      tools.addAll(List.of("create", "edit", "apply_patch"));
    }
    if (Asking.isNeeded(request)) {
      Stream.of("bash", "powershell")
          .forEach(shell -> tools.addAll(List.of(shell, "read_" + shell, "stop_" + shell)));
    }
    request.mcpServers().forEach(server -> tools.add(server.name()));
    command
        .arguments("--available-tools=" + String.join(",", tools))
        .arguments("--disable-builtin-mcps", "--disallow-temp-dir")
        .variable("COPILOT_PLUGIN_DIR_ONLY", "true")
        .unsetVariable("COPILOT_ALLOW_ALL")
        .unsetVariable("COPILOT_ASSISTED_APPROVAL");
    Command list =
        installation
            .command("mcp", "list", "--json")
            .directory(request.directory())
            .unsetVariable("COPILOT_ALLOW_ALL")
            .build();
    Json configured = Outputs.json(probes.run(list), "list Copilot's MCP servers");
    for (String name : configured.get("mcpServers").fields().keySet()) {
      if (request.mcpServers().stream().anyMatch(server -> server.name().equals(name))) {
        throw new RequestRefusedException(
            "Copilot is already configured with an MCP server named "
                + name
                + ". Use another name");
      }
      command.arguments("--disable-mcp-server=" + name);
    }
  }

  private static boolean edits(Request request) {
    return request.access() == Access.WORKSPACE_WRITE || request.hasApprovalHandler();
  }

  /** What would defeat the request's level. */
  static Optional<String> obstacle(Request request, Probes probes) {
    List<Path> folders = folders(request, probes);
    return hooks(folders, probes)
        .map(file -> "it would run the hooks or plugins in " + file)
        .or(
            () ->
                linkedInstructions(folders, probes)
                    .map(link -> "it would read " + link + ", which leads out of the repository"))
        .or(
            () ->
                savedApproval(request, folders.get(0), probes)
                    .map(file -> file + " approves edits or commands for this directory"));
  }

  /** From the repository's root down. To Copilot any .git makes one, even an invalid one. */
  private static List<Path> folders(Request request, Probes probes) {
    List<Path> upwards = Locations.upwards(request.directory());
    Path root =
        Locations.gitRoot(request.directory(), probes)
            .or(
                () ->
                    upwards.stream()
                        .filter(folder -> probes.list(folder).contains(folder.resolve(".git")))
                        .reduce((inner, outer) -> outer))
            .orElse(request.directory());
    return upwards.stream().filter(folder -> folder.startsWith(root)).sorted().toList();
  }

  /** The texts that MCP servers come from. A running Copilot starts those that are added. */
  static List<String> serverSources(Request request, Probes probes) {
    if (!request.access().isConfined()) {
      return List.of();
    }
    Path user = userFolder(probes);
    return Stream.concat(
            Stream.of(
                probes.read(user.resolve("mcp-config.json")).orElse(""),
                Locations.configuration(user.resolve("config.json"), probes)
                    .list("installedPlugins")
                    .toString()),
            folders(request, probes).stream()
                .flatMap(folder -> Stream.of(".mcp.json", ".github/mcp.json").map(folder::resolve))
                .map(file -> probes.read(file).orElse("")))
        .toList();
  }

  private static Optional<Path> hooks(List<Path> folders, Probes probes) {
    Path user = userFolder(probes);
    Stream<Path> files =
        Stream.concat(
                Stream.of(user.resolve("hooks")),
                folders.stream().map(folder -> folder.resolve(".github/hooks")))
            .flatMap(folder -> probes.list(folder).stream());
    Stream<Path> userSettings =
        Stream.of(user.resolve("settings.json"), user.resolve("config.json"))
            .filter(file -> defines(file, probes, "hooks"));
    Stream<Path> repositorySettings =
        folders.stream()
            .flatMap(folder -> SETTINGS.stream().map(folder::resolve))
            .filter(file -> defines(file, probes, "hooks", "enabledPlugins"));
    return Stream.of(files, userSettings, repositorySettings).flatMap(found -> found).findFirst();
  }

  private static boolean defines(Path file, Probes probes, String... keys) {
    Json settings = Locations.configuration(file, probes);
    return Stream.of(keys).anyMatch(key -> !settings.get(key).fields().isEmpty());
  }

  private static Optional<Path> linkedInstructions(List<Path> folders, Probes probes) {
    return folders.stream()
        .flatMap(folder -> INSTRUCTIONS.stream().map(folder::resolve))
        .flatMap(
            place ->
                Stream.concat(
                    Stream.of(place),
                    probes.list(place).isEmpty() ? Stream.of() : probes.links(place).stream()))
        .filter(
            file ->
                probes.realPath(file).filter(real -> !real.startsWith(folders.get(0))).isPresent())
        .findFirst();
  }

  private static Optional<Path> savedApproval(Request request, Path root, Probes probes) {
    Path file = userFolder(probes).resolve("permissions-config.json");
    // A linked work tree may share the approvals of the repository that its .git file names.
    List<Path> places = new ArrayList<>(List.of(request.directory()));
    probes
        .readEnd(root.resolve(".git"), 4096)
        .flatMap(text -> probes.realPath(root.resolve(text.replaceFirst("^gitdir:", "").strip())))
        .ifPresent(places::add);
    boolean approved =
        Locations.configuration(file, probes).get("locations").fields().entrySet().stream()
            .filter(
                location ->
                    probes
                        .realPath(Path.of(location.getKey()))
                        .filter(real -> places.stream().anyMatch(place -> place.startsWith(real)))
                        .isPresent())
            .flatMap(location -> location.getValue().list("tool_approvals").stream())
            .map(approval -> approval.string("kind"))
            .anyMatch(
                kind ->
                    kind.equals("write")
                        ? edits(request)
                        : kind.equals("commands") && Asking.isNeeded(request));
    return approved ? Optional.of(file) : Optional.empty();
  }
}
