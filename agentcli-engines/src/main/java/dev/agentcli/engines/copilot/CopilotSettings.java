package dev.agentcli.engines.copilot;

import dev.agentcli.Json;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The user's and the repository's configuration, as Copilot would find it from one directory. */
final class CopilotSettings {
  private static final List<String> REPOSITORY_SETTINGS =
      List.of(
          ".github/copilot/settings.json",
          ".github/copilot/settings.local.json",
          ".claude/settings.json",
          ".claude/settings.local.json");

  private static final List<String> SERVERS = List.of(".mcp.json", ".github/mcp.json");
  static final List<String> AGENTS = List.of(".github/agents", ".claude/agents");

  static final Path MANAGED = Path.of("/etc/github-copilot");

  /** An escape could spell either word. */
  private static final Pattern SIGN_OF_SERVERS = Pattern.compile("(?i)mcp|plugin|\\\\u");

  /** Parsers differ on whether it ends a comment, so it could hide a key from us. */
  private static final Pattern LONE_CARRIAGE_RETURN = Pattern.compile("\\r(?!\\n)");

  private final Path directory;
  private final Probes probes;
  private final Path userFolder;
  private final List<Path> folders;

  /** Over ACP, older versions take every folder for a trusted one. */
  private final boolean asksForTrust;

  private final boolean mayHaveOtherSources;

  CopilotSettings(Plan plan) {
    directory = plan.request().directory();
    probes = plan.probes();
    asksForTrust = Help.isAtLeast(plan.installation().version(), 1, 0, 102);
    mayHaveOtherSources = Help.isAtLeast(plan.installation().version(), 1, 0, 103);
    userFolder =
        Locations.variable(probes, "COPILOT_HOME")
            .orElseGet(() -> Locations.home(probes).resolve(".copilot"));
    // To Copilot any .git makes a repository, even an invalid one.
    List<Path> upwards = Locations.upwards(directory);
    Path root =
        Locations.gitRoot(directory, probes)
            .or(
                () ->
                    upwards.stream()
                        .filter(folder -> probes.list(folder).contains(folder.resolve(".git")))
                        .reduce((inner, outer) -> outer))
            .orElse(directory);
    folders = upwards.stream().filter(folder -> folder.startsWith(root)).sorted().toList();
  }

  Path userFolder() {
    return userFolder;
  }

  Path root() {
    return folders.get(0);
  }

  /** These places in each folder from the repository's root down to the directory. */
  List<Path> inRepository(List<String> names) {
    return under(folders, names).toList();
  }

  private static Stream<Path> under(List<Path> folders, List<String> names) {
    return folders.stream()
        .flatMap(folder -> names.stream().map(name -> PathText.resolve(folder, name)));
  }

  private Json read(Path file) {
    return Locations.configuration(file, probes);
  }

  private List<Path> userSettings() {
    return List.of(userFolder.resolve("settings.json"), userFolder.resolve("config.json"));
  }

  /** The user's state file, which holds the login if there is no keychain. */
  private Json state() {
    Json state = read(userFolder.resolve("config.json"));
    state
        .get("copilotTokens")
        .fields()
        .values()
        .forEach(token -> probes.secret("Copilot token", token.string()));
    return state;
  }

  /** Copilot reads a repository's settings only if the user has trusted its folder. */
  private List<Path> repositorySettings() {
    boolean trusted =
        userSettings().stream()
            .map(this::read)
            .flatMap(file -> Stream.of("trustedFolders", "trusted_folders").map(file::list))
            .flatMap(list -> Records.strings(list).stream())
            .anyMatch(this::covers);
    return trusted || !asksForTrust ? inRepository(REPOSITORY_SETTINGS) : List.of();
  }

  /** Whether something that the user saved for this folder holds here. */
  private boolean covers(String folder) {
    // A linked work tree may share what is saved for the repository that its .git file names.
    Optional<Path> shared =
        probes
            .readEnd(root().resolve(".git"), 4096)
            .flatMap(text -> realPath(root(), text.replaceFirst("^gitdir:", "").strip()));
    return fromHome(folder)
        .filter(
            real ->
                directory.startsWith(real)
                    || shared.filter(git -> git.startsWith(real)).isPresent())
        .isPresent();
  }

  private Optional<Path> realPath(Path base, String text) {
    try {
      return probes.realPath(PathText.resolve(base, text));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  /** A file with hooks that Copilot would run, or plugins that a repository would enable. */
  Optional<Path> hooks() {
    List<Path> hookFolders = new ArrayList<>(inRepository(List.of(".github/hooks")));
    hookFolders.add(userFolder.resolve("hooks"));
    return Stream.concat(
            Stream.concat(jsonFiles(hookFolders).stream(), userSettings().stream())
                .filter(file -> defines(file, "hooks")),
            repositorySettings().stream()
                .filter(file -> defines(file, "hooks") || defines(file, "enabledPlugins")))
        .findFirst();
  }

  private boolean defines(Path file, String key) {
    if (isUnknowable(file) || LONE_CARRIAGE_RETURN.matcher(probes.read(file).orElse("")).find()) {
      return true;
    }
    Json value = read(file).get(key);
    return !value.fields().isEmpty() || !value.list().isEmpty();
  }

  /** A link into /proc leads elsewhere for Copilot than for us. */
  private boolean isUnknowable(Path path) {
    return probes
        .machine()
        .entry(path)
        .filter(entry -> entry.realPath().startsWith("/proc"))
        .isPresent();
  }

  /** At any depth, and through links. */
  private List<Path> jsonFiles(List<Path> under) {
    List<Path> files = new ArrayList<>();
    Set<Path> entered = new HashSet<>();
    for (Deque<Path> left = new ArrayDeque<>(under); !left.isEmpty(); ) {
      Path path = left.remove();
      Machine.Entry entry = probes.machine().entry(path).orElse(null);
      if (entry != null && entry.kind() == Machine.Kind.DIRECTORY) {
        left.addAll(entered.add(entry.realPath()) ? probes.list(path) : List.of());
      } else if (PathText.name(path).toLowerCase(Locale.ROOT).endsWith(".json")
          || isUnknowable(path)) {
        files.add(path);
      }
    }
    return files;
  }

  /** The file that switches off all hooks, ours too. Over ACP the user's own does not. */
  Optional<Path> disablingHooks() {
    return repositorySettings().stream()
        .filter(file -> read(file).isTrue("disableAllHooks"))
        .findFirst();
  }

  private Optional<Path> fromHome(String text) {
    return realPath(Locations.home(probes), text.replaceFirst("^~[/\\\\]?", ""));
  }

  Path approvalsFile() {
    return userFolder.resolve("permissions-config.json");
  }

  /** The kinds of call, such as "write", that the user has approved here for good. */
  Set<String> savedApprovals() {
    return read(approvalsFile()).get("locations").fields().entrySet().stream()
        .filter(location -> covers(location.getKey()))
        .flatMap(location -> location.getValue().list("tool_approvals").stream())
        .map(approval -> approval.string("kind"))
        .collect(Collectors.toSet());
  }

  /** What a running Copilot starts programs from. A link may give it an ordinary name. */
  List<Path> guardedPlaces() {
    List<Path> places = new ArrayList<>(inRepository(SERVERS));
    for (Path agents : inRepository(AGENTS)) {
      probes
          .realPath(agents)
          .filter(real -> real.startsWith(root()))
          .ifPresent(
              real -> {
                places.add(real);
                places.addAll(probes.links(real));
              });
    }
    places.add(userFolder);
    return places;
  }

  /** A link on the way to a file of MCP servers, of which we cannot tell where it leads. */
  Optional<Path> unresolvedServerLink() {
    return Stream.concat(inRepository(List.of(".github")).stream(), inRepository(SERVERS).stream())
        .filter(path -> isUnknowable(path) || isDangling(path))
        .findFirst();
  }

  private boolean isDangling(Path path) {
    Path parent = path.getParent();
    return parent != null && probes.realPath(path).isEmpty() && probes.list(parent).contains(path);
  }

  /**
   * False only if no place that Copilot takes MCP servers from has a sign of one. Outside Linux an
   * administrator's settings need not be in a file, and a newer version may read other places.
   */
  boolean mayDefineServers() {
    if (mayHaveOtherSources || probes.machine().system() != Machine.OperatingSystem.LINUX) {
      return true;
    }
    List<Path> upwards = Locations.upwards(directory);
    Stream<Path> ownFiles = Stream.concat(Stream.of(MANAGED), under(upwards, SERVERS));
    Stream<Path> settings =
        Stream.concat(userSettings().stream(), under(upwards, REPOSITORY_SETTINGS));
    return ownFiles.anyMatch(path -> probes.machine().entry(path).isPresent())
        || probes.list(userFolder).stream().anyMatch(path -> PathText.name(path).startsWith("mcp"))
        || !probes.list(userFolder.resolve("installed-plugins")).isEmpty()
        || probes.environment().keySet().stream()
            .filter(name -> name.contains("COPILOT"))
            .anyMatch(SIGN_OF_SERVERS.asPredicate())
        || settings.anyMatch(
            file ->
                isUnknowable(file) || SIGN_OF_SERVERS.matcher(probes.read(file).orElse("")).find());
  }

  /** The texts that MCP servers come from. A running Copilot starts those that are added. */
  List<String> serverSources() {
    return Stream.concat(
            Stream.of(state().list("installedPlugins").toString()),
            Stream.concat(
                    Stream.of(userFolder.resolve("mcp-config.json")),
                    inRepository(SERVERS).stream())
                .map(file -> probes.read(file).orElse("")))
        .toList();
  }
}
