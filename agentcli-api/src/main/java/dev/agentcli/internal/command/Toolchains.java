package dev.agentcli.internal.command;

import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The compilers, runtimes and caches that ordinary builds read, and the variables that locate them.
 * Parts of a tool's folder are named one by one, since the rest often holds a token.
 */
final class Toolchains {
  private static final List<String> UNDER_HOME =
      words(
          """
          .sdkman/candidates .jdks .jenv .m2/wrapper .gradle/jdks .gradle/wrapper/dists
          .nvm/versions .volta/bin .volta/tools .fnm .bun/bin .deno/bin .local/share/fnm
          .pyenv .rbenv .rustup .cargo/bin .asdf .tool-versions .local/share/mise
          .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx
          .config/git/ignore .config/git/attributes
          """);

  /** They may hold the user's private packages, so a stranger's code does not get them. */
  private static final List<String> CACHES =
      words(
          """
          .m2/repository .gradle/caches/modules-2 .cargo/registry go/pkg/mod
          .cache/node/corepack .yarn/berry/cache .cache/pypoetry/virtualenvs
          """);

  /** Hidden even where a folder above them is readable, as when the directory is the home. */
  private static final List<String> CREDENTIALS =
      words(
          """
          .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass
          .config/gh .config/gcloud .config/git/credentials .local/share/keyrings .password-store
          .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .cargo/credentials.toml
          .claude .claude.json .codex .gemini .copilot .config/opencode .local/share/opencode
          """);

  private static final List<String> HOMES =
      words(
          "JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME GOROOT VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT RUSTUP_HOME");

  /** What a program in a bin folder needs from beside it. */
  private static final List<String> BESIDE_BIN =
      words("lib lib64 libexec include boot conf jmods release pyvenv.cfg");

  /** Programs that are often links to a folder which is not on PATH. */
  private static final List<String> LINKED =
      words("java mvn gradle node npm python3 pytest go git");

  private final Machine machine;
  private final Path home;
  private final List<Path> directories;
  private final Set<Path> homes;
  private final Set<Path> readable = new LinkedHashSet<>();
  private final Map<String, String> variables = new HashMap<>();

  Toolchains(Settings settings, List<Path> directories) {
    this.directories = directories;
    machine = settings.machine();
    Map<String, String> environment = settings.variables();
    home = path(environment.get("HOME")).orElseGet(machine::home);
    // Java's tools take the home from the system, whatever HOME says.
    homes = new LinkedHashSet<>(List.of(home, machine.home()));
    for (Path each : homes) {
      UNDER_HOME.forEach(name -> add(PathText.resolve(each, name)));
      CACHES.stream()
          .filter(name -> !settings.untrusted)
          .forEach(name -> add(PathText.resolve(each, name)));
    }
    for (String name : HOMES) {
      path(environment.get(name))
          .ifPresent(
              folder -> {
                add(folder);
                variables.put(name, PathText.of(folder));
              });
    }
    List<Path> searchPath =
        Stream.of(environment.getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin").split(":"))
            .flatMap(entry -> path(entry).stream())
            .toList();
    searchPath.stream().filter(folder -> !isInDirectories(folder)).forEach(this::addPrograms);
    variables.put("PATH", String.join(":", searchPath.stream().map(PathText::of).toList()));
    addVariables(environment);
  }

  private void addPrograms(Path folder) {
    addBin(folder);
    for (String name : LINKED) {
      machine
          .entry(PathText.resolve(folder, name))
          .ifPresent(real -> addBin(real.realPath().resolveSibling("")));
    }
  }

  private void addBin(Path folder) {
    if (add(folder)
        && folder.getNameCount() > 1
        && folder.endsWith("bin")
        && !homes.contains(folder.resolveSibling(""))) {
      BESIDE_BIN.forEach(name -> add(folder.resolveSibling(PathText.parse(name))));
    }
  }

  /** A path in the directories may be a link of the repository's to anywhere. */
  private boolean add(Path path) {
    return !readable.contains(path)
        && machine
            .entry(path)
            .filter(entry -> homes.stream().noneMatch(each -> each.startsWith(entry.realPath())))
            .isPresent()
        && !isInDirectories(path)
        && readable.add(path);
  }

  private boolean isInDirectories(Path path) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent)
        .flatMap(step -> machine.entry(step).stream())
        .anyMatch(step -> directories.stream().anyMatch(step.realPath()::startsWith));
  }

  private void addVariables(Map<String, String> environment) {
    variables.put("LANG", "C.UTF-8");
    variables.put("TERM", "dumb");
    variables.put("PAGER", "cat");
    Stream.of("LANG", "TZ", "USER")
        .filter(environment::containsKey)
        .forEach(name -> variables.put(name, environment.get(name)));
    // Inside, another user's files have no owner, which git takes for a trap.
    variables.put("GIT_CONFIG_COUNT", "1");
    variables.put("GIT_CONFIG_KEY_0", "safe.directory");
    variables.put("GIT_CONFIG_VALUE_0", "*");
    variables.put("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
    variables.put("GIT_OPTIONAL_LOCKS", "0");
    // Offline, Maven rejects what came from a mirror that only the hidden settings.xml names.
    variables.put("MAVEN_OPTS", "-Daether.enhancedLocalRepository.trackingFilename=untracked");
    readable.stream()
        .filter(path -> path.endsWith(".gradle/caches/modules-2"))
        .findFirst()
        .ifPresent(
            cache -> variables.put("GRADLE_RO_DEP_CACHE", PathText.of(cache.resolveSibling(""))));
  }

  private static Optional<Path> path(@Nullable String text) {
    try {
      return Optional.ofNullable(text)
          .map(PathText::parse)
          .filter(Path::isAbsolute)
          .map(Path::normalize);
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  private static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }

  Path home() {
    return home;
  }

  List<Path> readable() {
    return List.copyOf(readable);
  }

  Map<String, String> variables() {
    return variables;
  }

  /** The credentials that exist, less any that the host named itself. */
  List<Path> credentials(List<Path> named) {
    List<Path> found = new ArrayList<>();
    homes.forEach(each -> CREDENTIALS.forEach(name -> found.add(PathText.resolve(each, name))));
    found.removeIf(
        path ->
            machine.entry(path).isEmpty() || named.stream().anyMatch(own -> own.startsWith(path)));
    return found;
  }
}
