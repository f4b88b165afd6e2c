package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The sandbox of a confined {@code app-server} thread. That protocol cannot ignore the user's allow
 * rules, which run commands outside a plain sandbox mode. Under a profile that denies any path,
 * Codex keeps them inside.
 */
final class PermissionProfile {
  static final String NAME = "agentcli";
  static final Json READ = Json.of("read");
  static final Json DENY = Json.of("deny");

  private final Plan plan;
  private final CodexSandbox sandbox;
  private final UserProfile user;
  private final List<Path> skills;

  /** The skills' folders must be readable, since the model loads a skill by a command. */
  PermissionProfile(Plan plan, CodexSandbox sandbox, UserProfile user, List<Path> skills) {
    this.plan = plan;
    this.sandbox = sandbox;
    this.user = user;
    this.skills = skills;
  }

  /**
   * The settings that define the profile and choose it.
   *
   * @param canDeny whether Codex's sandbox takes a denied path
   */
  Json config(boolean canDeny) {
    Request request = plan.request();
    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    Json profile = Json.object();
    Map<String, Json> entries = new LinkedHashMap<>();
    if (plan.probes().machine().system() == Machine.OperatingSystem.LINUX || user.listsReads()) {
      entries.put(":workspace_roots", Json.object(".", writes ? "write" : "read"));
      entries.putAll(
          new VisiblePaths(plan).entries(sandbox.policy(), skills, user.unreadable(plan)));
    } else {
      // Elsewhere a list of what may be read is not proved to leave a working shell.
      profile = profile.with("extends", writes ? ":workspace" : ":read-only");
      sandbox.policy().hidden().stream()
          .filter(path -> canDeny && skills.stream().noneMatch(skill -> skill.startsWith(path)))
          .forEach(path -> entries.put(PathText.exact(path), DENY));
      if (canDeny) {
        entries.put(PathText.exact(CodexSettings.home(plan.probes()).resolve("auth.json")), DENY);
      }
    }
    if (canDeny) {
      // At the root, since under a folder that the sandbox protects it would stop every command.
      Path root = Objects.requireNonNull(request.directory().getRoot());
      entries.put(PathText.exact(root.resolve("agentcli-denied")), DENY);
    }
    CodexShell.scratch(plan.probes())
        .ifPresent(folder -> entries.put(PathText.exact(folder), Json.of("write")));
    sandbox.guarded().forEach(path -> entries.put(PathText.exact(path), READ));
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
    // Codex calls a profile so if it lets anything be written, as the folder for temp files.
    boolean writes = sandbox.string("type").equals("workspaceWrite");
    boolean fits =
        request.access() == Access.READ_ONLY
            ? sandbox.string("type").equals("readOnly")
                || (writes && sandbox.list("writableRoots").size() == 1)
            : writes;
    return fits
        && reply.get("activePermissionProfile").string("id").equals(NAME)
        && sandbox.isTrue("networkAccess") == request.allowsNetwork();
  }
}
