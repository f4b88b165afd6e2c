package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.PathRule;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The restrictions of the user's own permission profile, with those of the profiles it extends. */
final class UserProfile {
  private static final UserProfile NONE = new UserProfile(Json.object(), false);

  private static final String ROOTS = ":workspace_roots";

  private static final Pattern GLOB_PART =
      Pattern.compile("\\*\\*/|\\*\\*?|(\\?|\\[[^\\]]+\\])|[^*?\\[]+|\\[");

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

  /** One entry: a place such as a path or ":workspace_roots", a part of it, and the access. */
  private record Entry(String place, String part, Json access) {}

  private List<Entry> all() {
    List<Entry> entries = new ArrayList<>();
    profile
        .get("filesystem")
        .fields()
        .forEach(
            (place, entry) ->
                asTable(entry)
                    .fields()
                    .forEach((part, access) -> entries.add(new Entry(place, part, access))));
    // The profile's further roots are none of this turn's, so their denials are spelt out.
    Json further = profile.get("workspace_roots");
    for (Entry entry : List.copyOf(entries)) {
      further.fields().keySet().stream()
          .filter(root -> further.isTrue(root) && entry.place.equals(ROOTS) && denies(entry.access))
          .forEach(root -> entries.add(new Entry(root, entry.part, entry.access)));
    }
    return entries;
  }

  /** Its denials, and the parts of the directories that it makes read-only. It grants nothing. */
  Json entries(Plan plan) {
    Map<String, Json> kept = new LinkedHashMap<>();
    for (Entry entry : all()) {
      if (denies(entry.access)
          || entry.place.equals("glob_scan_max_depth")
          || guards(plan, entry)) {
        kept.merge(
            entry.place,
            entry.part.equals(".") ? entry.access : Json.object(entry.part, entry.access),
            UserProfile::both);
      }
    }
    return Json.of(kept);
  }

  private static boolean guards(Plan plan, Entry entry) {
    List<Path> roots = Locations.roots(plan.request());
    return entry.access.equals(PermissionProfile.READ)
        && paths(plan, entry)
            .anyMatch(path -> !roots.contains(path) && roots.stream().anyMatch(path::startsWith));
  }

  /** Tests a path, and not the folders above it. */
  Predicate<Path> unreadable(Plan plan) {
    return matching(plan, entry -> denies(entry.access));
  }

  /** The same restrictions for commands that the host runs. */
  CommandRules asRules(Plan plan, List<Predicate<String>> forbidden) {
    if (all().isEmpty()) {
      return new CommandRules(List.of(), List.of(), List.of(), forbidden);
    }
    return new CommandRules(
        List.of(unreadable(plan)),
        List.of(matching(plan, entry -> guards(plan, entry))),
        all().stream().flatMap(entry -> paths(plan, entry)).filter(CodexSandbox::canName).toList(),
        forbidden);
  }

  private Predicate<Path> matching(Plan plan, Predicate<Entry> wanted) {
    List<Pattern> patterns =
        all().stream()
            .filter(wanted)
            .flatMap(entry -> paths(plan, entry))
            .map(UserProfile::glob)
            .toList();
    return new PathRule(
        patterns.stream().map(Pattern::pattern).toList(),
        path -> patterns.stream().anyMatch(glob -> glob.matcher(PathText.of(path)).matches()));
  }

  /** A set such as [ab] is taken for any one character, which denies no less. */
  private static Pattern glob(Path path) {
    String regex =
        GLOB_PART
            .matcher(PathText.of(path))
            .results()
            .map(
                part ->
                    switch (part.group()) {
                      case "**/" -> "(.*/)?";
                      case "**" -> ".*";
                      case "*" -> "[^/]*";
                      default ->
                          part.group(1) != null
                              ? "(" + Pattern.quote(part.group()) + "|[^/])"
                              : Pattern.quote(part.group());
                    })
            .collect(Collectors.joining());
    return Pattern.compile(regex, Pattern.DOTALL);
  }

  /** The paths or patterns that an entry names. The system's special places give none. */
  private static Stream<Path> paths(Plan plan, Entry entry) {
    try {
      List<Path> bases = List.of();
      if (entry.place.equals(ROOTS)) {
        bases = Locations.roots(plan.request());
      } else if (entry.place.startsWith("~")) {
        bases =
            List.of(
                PathText.resolve(Locations.home(plan.probes()), "." + entry.place.substring(1)));
      } else if (!entry.place.startsWith(":")) {
        bases = List.of(PathText.parse(entry.place));
      }
      return bases.stream()
          .map(base -> PathText.resolve(base, entry.part).normalize())
          .toList()
          .stream();
    } catch (InvalidPathException e) {
      // On Windows a pattern is no path.
      return Stream.empty();
    }
  }

  /** Two entries for one place. A plain access is the table's entry for the place itself. */
  static Json both(Json weaker, Json stronger) {
    return CodexSettings.merge(asTable(weaker), asTable(stronger));
  }

  private static Json asTable(Json entry) {
    return entry.isObject() ? entry : Json.object(".", entry);
  }
}
