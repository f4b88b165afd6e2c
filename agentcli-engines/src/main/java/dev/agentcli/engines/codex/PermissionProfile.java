package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The sandbox of a confined {@code app-server} thread. That protocol cannot ignore the user's allow
 * rules, which run commands outside a plain sandbox mode. Under a profile that denies any path,
 * Codex keeps them inside.
 */
final class PermissionProfile {
  static final String NAME = "agentcli";

  private static final Pattern PROGRAMS = Pattern.compile("/usr/(s?bin|lib(exec|32|64|x32)?)");

  private PermissionProfile() {}

  static List<String> arguments(
      Request request, List<Path> guarded, Installation installation, Probes probes) {
    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    Map<Object, String> entries = new LinkedHashMap<>();
    String base = "";
    if (request.isUntrusted()) {
      entries.putAll(onlyInside(request, writes, installation, probes));
    } else {
      base = "extends=" + Overrides.string(writes ? ":workspace" : ":read-only") + ",";
      // At the root, since under a folder that the sandbox protects it would stop every command.
      entries.put(request.directory().resolve(File.separator + "agentcli-denied"), "\"deny\"");
    }
    guarded.forEach(git -> entries.put(git, "\"read\""));
    String paths = base + "filesystem=" + Overrides.table(entries);
    List<String> arguments =
        new ArrayList<>(
            Overrides.overrides(
                "default_permissions=" + Overrides.string(NAME),
                "permissions.%s={%s,network={enabled=%s}}"
                    .formatted(NAME, paths, request.allowsNetwork())));
    if (request.isUntrusted()) {
      arguments.addAll(
          Overrides.overrides(
              "project_doc_max_bytes=0",
              "skills.include_instructions=false",
              // Git gives up if it may not read /etc/gitconfig.
              "shell_environment_policy.set.GIT_CONFIG_NOSYSTEM=\"1\""));
    }
    return arguments;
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
  private static Map<Object, String> onlyInside(
      Request request, boolean writes, Installation installation, Probes probes) {
    Path codex = ownFiles(installation, probes);
    List<Path> kept = new ArrayList<>(Locations.roots(request));
    kept.add(codex);
    Map<Object, String> entries = new LinkedHashMap<>();
    entries.put(":minimal", "\"read\"");
    entries.put(":workspace_roots", writes ? "{\".\"=\"write\"}" : "{\".\"=\"read\"}");
    entries.put(codex, "\"read\"");
    Stream.concat(Stream.of(Path.of("/etc")), probes.list(Path.of("/usr")).stream())
        .filter(folder -> !PROGRAMS.matcher(folder.toString()).matches())
        .flatMap(folder -> without(folder, kept, probes))
        .forEach(path -> entries.put(path, "\"deny\""));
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
  private static Path ownFiles(Installation installation, Probes probes) {
    Path real = probes.realPath(installation.executable()).orElse(installation.executable());
    return Locations.upwards(real).stream()
        .filter(folder -> folder.endsWith("node_modules/@openai"))
        .findFirst()
        .orElse(real);
  }
}
