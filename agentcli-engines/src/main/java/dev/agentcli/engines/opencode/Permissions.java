package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Links;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What the agent of a confined turn may do, as OpenCode's rules. */
final class Permissions {
  private static final List<String> SEARCH_TOOLS = List.of("glob", "grep");
  private static final List<String> WEB_TOOLS = List.of("webfetch", "websearch");

  private final Map<String, Object> tools = new LinkedHashMap<>();
  private final List<String> warnings = new ArrayList<>();
  private final Request request;
  private final Major major;

  private final FileRules files;
  private final PathRules readable;
  private final PathRules writable;

  /**
   * Looks at the directories as they are now.
   *
   * @param profile the user's rules, of which those that deny are kept
   */
  Permissions(Request request, Major major, AgentProfile profile, boolean shell, Probes probes) {
    this.request = request;
    this.major = major;

    files = new FileRules(request, major, probes);
    boolean handler = request.hasApprovalHandler();
    List<Path> roots = Locations.roots(request);
    List<Path> links = roots.stream().flatMap(root -> probes.links(root).stream()).toList();
    List<Path> outward =
        links.stream()
            .filter(
                link ->
                    probes
                        .realPath(link)
                        .filter(real -> !real.equals(link))
                        .filter(real -> roots.stream().anyMatch(real::startsWith))
                        .isEmpty())
            .toList();

    // This also hides subagents, which use their own rules, and "execute", which has a network.
    tools.put("*", "deny");
    request.mcpServers().forEach(server -> tools.put(server.name() + "_*", "allow"));
    readable =
        request.isUntrusted() ? untrustedReads(links, outward, probes) : trustedReads(outward);

    boolean askOutside = handler && !request.isUntrusted();
    tools.put("read", readable.forbid(profile.denied("read")).toJson(checksReads(), askOutside));
    if (!request.isUntrusted() || canConfineSearches(outward, probes)) {
      for (String tool : SEARCH_TOOLS) {
        PathRules rules = new PathRules().allow("*").forbid(profile.denied(tool));
        tools.put(tool, rules.toJson(checksReads(), false));
      }
    }
    tools.put(
        "external_directory",
        new PathRules()
            .deny("*")
            .forbid(profile.denied("external_directory"))
            .allowUnder(request.extraDirectories())
            .toJson(false, askOutside));

    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    writable =
        writes
            ? files.writable(links.isEmpty() ? links : Links.toDeny(roots, probes))
            : new PathRules().deny("*");
    if (writes || handler) {
      tools.put("edit", writable.forbid(profile.denied("edit")).toJson(major == Major.V1, handler));
    }
    if (shell) {
      PathRules commands = new PathRules().deny("*").forbid(profile.denied("bash"));
      tools.put("bash", commands.forbid(profile.denied("shell")).toJson(false, true));
    }
    for (String tool : WEB_TOOLS) {
      // These take no patterns, so any rule of the user's that denies stands for all.
      if ((request.allowsNetwork() || handler) && profile.denied(tool).isEmpty()) {
        tools.put(tool, request.allowsNetwork() ? "allow" : "ask");
      }
    }
  }

  private PathRules trustedReads(List<Path> outward) {
    List<Path> folders = NestedInstructions.foldersOf(outward, request, major);
    folders.forEach(
        folder ->
            warnings.add(
                "The model cannot read under "
                    + folder
                    + ", because OpenCode would load its instruction file through a link that leads out"));
    return withoutSecrets(new PathRules().allow("*"))
        .allow("*.env.example")
        .forbidTrees(files.spellings(folders));
  }

  private PathRules untrustedReads(List<Path> links, List<Path> outward, Probes probes) {
    if (major == Major.V2 && !outward.isEmpty() && ignoresCase(probes)) {
      throw new RequestRefusedException(
          "On a file system that ignores case, OpenCode 2 cannot be kept from reading through "
              + outward.get(0)
              + ". Remove the links that lead out of the untrusted directory");
    }
    List<Path> folders =
        NestedInstructions.foldersToLeaveOut(request, major, Set.copyOf(links), probes);
    folders.forEach(
        folder ->
            warnings.add("The model cannot read under " + folder + ", which holds instructions"));
    // A link that stays inside gives a second name to one that does not.
    Set<Path> denied =
        outward.isEmpty() ? Set.of() : Links.toDeny(Locations.roots(request), probes);
    return withoutSecrets(files.inside(denied)).forbidTrees(files.spellings(folders));
  }

  /** By default OpenCode asks before it reads these. */
  private static PathRules withoutSecrets(PathRules rules) {
    return rules.deny("*.env").deny("*.env.*");
  }

  private boolean ignoresCase(Probes probes) {
    String directory = request.directory().toString();
    return Stream.of(directory.toUpperCase(Locale.ROOT), directory.toLowerCase(Locale.ROOT))
        .allMatch(spelt -> probes.realPath(Path.of(spelt)).isPresent());
  }

  /** The rules of the search tools see the pattern, and not where it is looked for. */
  private boolean canConfineSearches(List<Path> outward, Probes probes) {
    Path workTree = Locations.gitRoot(request.directory(), probes).orElse(request.directory());
    boolean partOfTree =
        major == Major.V2 && Locations.roots(request).stream().noneMatch(workTree::startsWith);
    if (outward.isEmpty() && !partOfTree) {
      return true;
    }
    warnings.add(
        "The model has no search tools, since they could look "
            + (partOfTree ? "in the rest of " + workTree : "through " + outward.get(0)));
    return false;
  }

  private boolean checksReads() {
    return major == Major.V1 && request.isUntrusted();
  }

  Json toJson() {
    return Json.of(tools);
  }

  List<String> warnings() {
    return warnings;
  }

  /** The tools with a rule that asks. */
  Set<String> asking() {
    Set<String> names = new HashSet<>();
    toJson()
        .fields()
        .forEach(
            (tool, rules) -> {
              Json ask = Json.of("ask");
              if (rules.equals(ask) || rules.fields().containsValue(ask)) {
                names.add(tool);
              }
            });
    return names;
  }

  /** Whether the level allows version 1 to change these files, as the model named them. */
  boolean allowsEdit(List<String> paths) {
    return request.access() == Access.WORKSPACE_WRITE
        && !paths.isEmpty()
        && paths.stream().allMatch(path -> files.allows(writable, path));
  }

  /** As {@link #allowsEdit}, for a read or a search in an untrusted directory. */
  boolean allowsRead(List<String> paths) {
    return paths.stream().allMatch(path -> files.allows(readable, path));
  }
}
