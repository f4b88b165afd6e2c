package dev.agentcli.engines.copilot;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An administrator's permission rules: the machine's, and those that Copilot has fetched for an
 * account. Its cache is the only way to the second kind, and is current once a session is open.
 */
final class CopilotRules {
  /** It could switch that cache off. */
  static final String CACHE_SWITCH = "COPILOT_MANAGED_SETTINGS_CACHE";

  private static final Pattern ON_FILES = Pattern.compile("(?s)(Read|Edit|Write)\\((.*)\\)");

  private final Plan plan;
  private final Probes probes;

  private CopilotRules(Plan plan) {
    this.plan = plan;
    probes = plan.probes();
  }

  static PermissionRules of(Plan plan) {
    CopilotRules reader = new CopilotRules(plan);
    List<Json> sources = reader.sources();
    // Each by itself, since Copilot has no rule that makes an exception to another.
    return new PermissionRules(
        plan,
        kind ->
            sources.stream()
                .flatMap(source -> Records.strings(source.get("permissions").list(kind)).stream())
                .flatMap(rule -> reader.translate(rule.strip()))
                .map(List::of)
                .toList());
  }

  /** The cache does not say which account is in use, so all of them count. */
  private List<Json> sources() {
    List<Json> sources = new ArrayList<>();
    sources.add(Locations.configuration(machineFolder().resolve("managed-settings.json"), probes));
    Path cache =
        Locations.variable(probes, "COPILOT_CACHE_HOME")
            .orElseGet(() -> caches().resolve("copilot"));
    for (Path file : probes.list(cache.resolve("managed-settings"))) {
      if (PathText.name(file).endsWith(".json")) {
        sources.add(Locations.configuration(file, probes).get("response"));
      }
    }
    return sources;
  }

  private Path machineFolder() {
    return switch (probes.machine().system()) {
      case WINDOWS ->
          Locations.variable(probes, "ProgramFiles")
              .orElseGet(() -> PathText.parse("C:\\Program Files"))
              .resolve("GitHubCopilot");
      case MAC -> Path.of("/Library/Application Support/GitHubCopilot");
      default -> CopilotSettings.MANAGED;
    };
  }

  private Path caches() {
    Path home = Locations.home(probes);
    return switch (probes.machine().system()) {
      case WINDOWS ->
          Locations.variable(probes, "LOCALAPPDATA").orElse(home.resolve("AppData/Local"));
      case MAC -> home.resolve("Library/Caches");
      default -> Locations.variable(probes, "XDG_CACHE_HOME").orElse(home.resolve(".cache"));
    };
  }

  private Stream<String> translate(String rule) {
    Matcher parts = ON_FILES.matcher(rule);
    if (!parts.matches()) {
      return Stream.of(rule.replaceFirst("^(Power)?Shell\\b", "Bash"));
    }
    String pattern = parts.group(2);
    Stream<String> patterns = Stream.of(pattern);
    if (pattern.startsWith("**/")) {
      patterns = Stream.of("//" + pattern);
    } else if (pattern.matches("(?s)/(?!/).*")) {
      // From the workspace, which may be the directory or its repository.
      patterns =
          Locations.withinRepository(plan.request().directory(), probes).stream()
              .map(folder -> PermissionRules.patternOf(folder, plan) + pattern);
    }
    return patterns.map(each -> parts.group(1) + "(" + each + ")");
  }
}
