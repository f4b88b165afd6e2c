package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The sandbox of a confined {@code app-server} thread. That protocol cannot ignore the user's allow
 * rules, which run commands outside a plain sandbox mode. Under a profile that denies any path,
 * Codex keeps them inside.
 */
final class PermissionProfile {
  static final String NAME = "agentcli";

  private static final Json READ = Json.of("read");
  private static final Json DENY = Json.of("deny");
  private static final Pattern PROGRAMS = Pattern.compile("/usr/(s?bin|lib(exec|32|64|x32)?)");

  private PermissionProfile() {}

  /**
   * The settings that define the profile and choose it.
   *
   * @param holdsAllowRules whether to deny a path for the sake of that alone
   */
  static Json config(Plan plan, List<Path> guarded, UserProfile user, boolean holdsAllowRules) {
    Request request = plan.request();
    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    Json profile = Json.object();
    Map<String, Json> entries = new LinkedHashMap<>();
    if (request.isUntrusted() || user.listsReads()) {
      entries.put(":workspace_roots", Json.object(".", writes ? "write" : "read"));
    } else {
      profile = profile.with("extends", writes ? ":workspace" : ":read-only");
    }
    if (request.isUntrusted()) {
      entries.putAll(systemPrograms(plan));
    } else if (holdsAllowRules) {
      // At the root, since under a folder that the sandbox protects it would stop every command.
      Path root = Objects.requireNonNull(request.directory().getRoot());
      entries.put(PathText.exact(root.resolve("agentcli-denied")), DENY);
    }
    guarded.forEach(git -> entries.put(PathText.exact(git), READ));
    user.entries(plan)
        .fields()
        .forEach((place, entry) -> entries.merge(place, entry, UserProfile::both));
    return Json.object(
        "default_permissions",
        NAME,
        "permissions." + NAME,
        profile
            .with("filesystem", entries)
            .with("network", user.network().with("enabled", request.allowsNetwork())));
  }

  /** Whether the thread that Codex describes in this reply has the profile, as it was asked for. */
  static boolean isActive(Request request, Json reply) {
    Json sandbox = reply.get("sandbox");
    return reply.get("activePermissionProfile").string("id").equals(NAME)
        && sandbox
            .string("type")
            .equals(request.access() == Access.READ_ONLY ? "readOnly" : "workspaceWrite")
        && sandbox.isTrue("networkAccess") == request.allowsNetwork();
  }

  /**
   * No shell starts without Codex's minimal set of system folders. That has all of /etc and /usr,
   * where hosts keep secrets and applications, so all but the programs is taken out again.
   */
  private static Map<String, Json> systemPrograms(Plan plan) {
    Probes probes = plan.probes();
    Path codex = ownFiles(plan);
    List<Path> kept = new ArrayList<>(Locations.roots(plan.request()));
    kept.add(codex);
    Map<String, Json> entries = new LinkedHashMap<>();
    entries.put(":minimal", READ);
    entries.put(PathText.exact(codex), READ);
    Stream.concat(Stream.of(Path.of("/etc")), probes.list(Path.of("/usr")).stream())
        .filter(folder -> !PROGRAMS.matcher(PathText.of(folder)).matches())
        .flatMap(folder -> without(folder, kept, probes))
        .forEach(path -> entries.put(PathText.exact(path), DENY));
    return entries;
  }

  /** Nothing can be reached through a denied folder, so one on the way to a kept path is split. */
  private static Stream<Path> without(Path path, List<Path> kept, Probes probes) {
    boolean isLink = probes.realPath(path).filter(path::equals).isEmpty();
    if (isLink || kept.stream().anyMatch(path::startsWith)) {
      return Stream.empty();
    }
    return kept.stream().anyMatch(inner -> inner.startsWith(path))
        ? probes.list(path).stream().flatMap(child -> without(child, kept, probes))
        : Stream.of(path);
  }

  /**
   * Codex runs its own binary inside the sandbox. npm puts that in a package beside the launcher.
   */
  private static Path ownFiles(Plan plan) {
    Path executable = plan.installation().executable();
    Path real = plan.probes().realPath(executable).orElse(executable);
    return Locations.upwards(real).stream()
        .filter(folder -> folder.endsWith("node_modules/@openai"))
        .findFirst()
        .orElse(real);
  }
}
