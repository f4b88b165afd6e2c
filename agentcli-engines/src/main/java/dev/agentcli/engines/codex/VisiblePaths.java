package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A profile's entries for what commands may read besides the directories. The rest is absent. */
final class VisiblePaths {
  private static final Pattern SYSTEM = Pattern.compile("/(usr|etc|s?bin|lib\\w*)(/.*)?");
  private static final Pattern PROGRAMS = Pattern.compile("/usr/(s?bin|lib(exec|32|64|x32)?)");

  /** Root could read them. */
  private static final List<String> SYSTEM_SECRETS =
      List.of("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private");

  private final Plan plan;
  private final Probes probes;

  VisiblePaths(Plan plan) {
    this.plan = plan;
    probes = plan.probes();
  }

  /** Codex's own files, the toolchains and these folders, less what the user denies. */
  Map<String, Json> entries(Sandbox.Policy policy, List<Path> skills, Predicate<Path> denied) {
    List<Path> own = ownFiles();
    List<Path> shown = new ArrayList<>(own);
    Stream.concat(policy.readable().stream(), skills.stream())
        .filter(path -> !isSystem(path) && !isInside(path) && CodexSandbox.canName(path))
        .filter(path -> Locations.upwards(path).stream().noneMatch(denied))
        .forEach(shown::add);
    Map<String, Json> entries = new LinkedHashMap<>();
    // No shell starts without this set of system folders, which has all of /etc and /usr.
    entries.put(":minimal", PermissionProfile.READ);
    shown.forEach(path -> entries.put(PathText.exact(path), PermissionProfile.READ));
    shown.addAll(policy.directories());
    Stream.concat(
            policy.hidden().stream().filter(path -> shown.stream().anyMatch(path::startsWith)),
            plan.request().isUntrusted() ? allButPrograms() : systemSecrets())
        .flatMap(path -> without(path, shown))
        .filter(CodexSandbox::canName)
        .forEach(path -> entries.put(PathText.exact(path), PermissionProfile.DENY));
    return entries;
  }

  private static boolean isSystem(Path path) {
    return SYSTEM.matcher(PathText.of(path)).matches();
  }

  private boolean isInside(Path path) {
    return Locations.roots(plan.request()).stream().anyMatch(path::startsWith);
  }

  /** Hosts keep secrets and applications there, which a stranger's code must not get. */
  private Stream<Path> allButPrograms() {
    return Stream.concat(Stream.of(Path.of("/etc")), probes.list(Path.of("/usr")).stream())
        .filter(folder -> !PROGRAMS.matcher(PathText.of(folder)).matches());
  }

  private Stream<Path> systemSecrets() {
    // An old Codex runs no command if two files are denied.
    if (!CodexEngine.isCurrent(plan.installation().version())) {
      return Stream.empty();
    }
    return Stream.concat(
        SYSTEM_SECRETS.stream().map(PathText::parse),
        probes.list(Path.of("/etc/ssh")).stream()
            .filter(key -> PathText.name(key).endsWith("_key")));
  }

  /** Nothing can be reached through a denied folder, so one on the way to a kept path is split. */
  private Stream<Path> without(Path path, List<Path> kept) {
    if (probes.realPath(path).filter(path::equals).isEmpty() || kept.contains(path)) {
      return Stream.empty();
    }
    return kept.stream().anyMatch(inner -> inner.startsWith(path))
        ? probes.list(path).stream().flatMap(child -> without(child, kept))
        : Stream.of(path);
  }

  /**
   * Codex runs its own binary inside the sandbox. Behind a shim, only the links that a running
   * Codex makes to itself tell where that is.
   */
  private List<Path> ownFiles() {
    Path temporary = CodexSettings.home(probes).resolve("tmp");
    Stream<Path> links =
        Stream.of("arg0", "arg0-linux")
            .flatMap(name -> probes.list(PathText.resolve(temporary, name)).stream())
            .map(folder -> folder.resolve("codex-linux-sandbox"));
    return Stream.concat(Stream.of(plan.installation().executable()), links)
        .flatMap(program -> probes.realPath(program).stream())
        .map(this::packageOf)
        .distinct()
        .toList();
  }

  /** npm puts the binary in a package beside the launcher, and others beside their tools. */
  private Path packageOf(Path program) {
    return Locations.upwards(program).stream()
        .filter(
            folder ->
                folder.endsWith("node_modules/@openai")
                    || probes.realPath(folder.resolve("codex-path")).isPresent())
        .findFirst()
        .orElse(program);
  }
}
