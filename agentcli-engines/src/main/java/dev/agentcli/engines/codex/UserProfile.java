package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The restrictions of the user's own permission profile, with those of the profiles it extends. */
final class UserProfile {
  static final UserProfile NONE = new UserProfile(Json.object(), false);

  private static final String ROOTS = ":workspace_roots";

  private final Json profile;
  private final boolean listsReads;

  private UserProfile(Json profile, boolean listsReads) {
    this.profile = profile;
    this.listsReads = listsReads;
  }

  /** A repository may add to what the user denies, and can take nothing from it. */
  static UserProfile of(CodexSettings settings) {
    UserProfile own = inForce(settings.withoutRepository());
    UserProfile all = inForce(settings);
    if (own.profile.fields().isEmpty()) {
      return all;
    }
    Map<String, Json> entries = new LinkedHashMap<>(own.profile.get("filesystem").fields());
    denials(all.profile.get("filesystem"))
        .fields()
        .forEach(
            (place, entry) ->
                entries.merge(
                    place, entry, (kept, added) -> kept.equals(added) ? kept : both(kept, added)));
    return new UserProfile(own.profile.with("filesystem", entries), own.listsReads);
  }

  private static Json denials(Json table) {
    Map<String, Json> kept = new LinkedHashMap<>(table.fields());
    kept.replaceAll((place, entry) -> entry.isObject() ? denials(entry) : entry);
    kept.values().removeIf(entry -> entry.fields().isEmpty() && !denies(entry));
    return Json.of(kept);
  }

  private static boolean denies(Json access) {
    return access.string().matches("deny|none");
  }

  private static UserProfile inForce(CodexSettings settings) {
    Json profiles = settings.get("permissions");
    Json merged = Json.object();
    Set<String> seen = new HashSet<>();
    String name = settings.permissionProfile();
    while (profiles.get(name).isObject() && seen.add(name)) {
      merged = CodexSettings.merge(profiles.get(name), merged);
      name = profiles.get(name).string("extends");
    }
    return seen.isEmpty() ? NONE : new UserProfile(merged, !name.startsWith(":"));
  }

  /** Whether it extends no built-in profile, and so denies all that it does not name. */
  boolean listsReads() {
    return listsReads;
  }

  /** Its rules for hosts, which count where the user has turned on Codex's network proxy. */
  Json network() {
    Json network = profile.get("network");
    Map<String, Json> rules = new LinkedHashMap<>(network.fields());
    rules.keySet().retainAll(Set.of("domains", "mode"));
    return Json.of(rules);
  }

  /** Its entries, none of which grants more than reading or takes the level's own writing away. */
  Json entries(Plan plan) {
    Map<String, Json> kept = new LinkedHashMap<>();
    Json filesystem = profile.get("filesystem");
    filesystem
        .fields()
        .forEach(
            (place, access) ->
                narrowed(plan, place, "", access).ifPresent(entry -> kept.put(place, entry)));
    // The profile's further roots are none of this turn's, so their rules are spelt out.
    profile.get("workspace_roots").fields().keySet().stream()
        .filter(
            root -> profile.get("workspace_roots").isTrue(root) && filesystem.get(ROOTS).isObject())
        .forEach(
            root ->
                narrowed(plan, root, "", filesystem.get(ROOTS))
                    .ifPresent(
                        entry -> kept.merge(root, entry, (own, shared) -> both(shared, own))));
    return Json.of(kept);
  }

  /** Two entries for one place. A plain access is the table's entry for the place itself. */
  static Json both(Json weaker, Json stronger) {
    return CodexSettings.merge(asTable(weaker), asTable(stronger));
  }

  private static Json asTable(Json entry) {
    return entry.isObject() ? entry : Json.object(".", entry);
  }

  private static Optional<Json> narrowed(Plan plan, String place, String part, Json access) {
    if (access.isObject()) {
      Map<String, Json> parts = new LinkedHashMap<>();
      access
          .fields()
          .forEach(
              (name, inner) ->
                  narrowed(plan, place, name, inner).ifPresent(entry -> parts.put(name, entry)));
      return Optional.of(Json.of(parts)).filter(table -> !parts.isEmpty());
    }
    if (denies(access) || place.equals("glob_scan_max_depth")) {
      return Optional.of(access);
    } else if (plan.request().isUntrusted()) {
      return Optional.empty();
    }
    boolean whole = place.equals(ROOTS) && (part.isEmpty() || part.equals("."));
    boolean writes = !access.string().equals("read");
    if (plan.request().access() == Access.WORKSPACE_WRITE) {
      if (writes && (place.equals(":tmpdir") || place.equals(":slash_tmp"))) {
        return Optional.of(Json.of("write"));
      } else if (whole || (writes && isInDirectories(plan, place, part))) {
        return Optional.empty();
      }
    }
    return Optional.of(Json.of("read"));
  }

  private static boolean isInDirectories(Plan plan, String place, String part) {
    if (place.startsWith(":")) {
      return place.equals(ROOTS);
    }
    Path base =
        place.startsWith("~")
            ? PathText.resolve(Locations.home(plan.probes()), "." + place.substring(1))
            : PathText.parse(place);
    Path path = PathText.resolve(base, part).normalize();
    Path real = plan.probes().realPath(path).orElse(path);
    return Locations.roots(plan.request()).stream().anyMatch(real::startsWith);
  }
}
