package dev.agentcli.engines.claude;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.Locations;
import dev.agentcli.engines.common.Records;
import dev.agentcli.engines.common.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.File;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the first two access levels. {@code --restricted} drops every settings file and CLAUDE.md,
 * so what is harmless and wanted of them is passed back.
 */
final class ClaudeConfinement {
  /** The user's sign-in, provider, model and how their transcripts are kept. */
  private static final Set<String> KEPT_SETTINGS =
      Set.of(
          "env",
          "apiKeyHelper",
          "awsAuthRefresh",
          "awsCredentialExport",
          "gcpAuthRefresh",
          "forceLoginMethod",
          "forceLoginOrgUUID",
          "model",
          "modelOverrides",
          "availableModels",
          "effortLevel",
          "alwaysThinkingEnabled",
          "language",
          "cleanupPeriodDays");

  /** A rule's path with one leading slash starts from the folder of its settings. */
  private static final Pattern ANCHORED_RULE =
      Pattern.compile("(Read|Edit|Write|Glob|Grep)\\(/(?!/)(.*)\\)");

  private ClaudeConfinement() {}

  static void apply(Request request, Command.Builder command, Probes probes) {
    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    command
        .arguments("--restricted", "--strict-mcp-config")
        .arguments(
            writes ? "--tools=Read,Glob,Grep,Edit,Write,NotebookEdit" : "--tools=Read,Glob,Grep")
        .arguments(writes ? "--permission-mode=acceptEdits" : "--permission-mode=dontAsk")
        .arguments("--settings=" + Command.pathOf("settings.json"))
        .privateFile("settings.json", settings(request.directory(), probes).toString());
  }

  private static Json settings(Path directory, Probes probes) {
    Path folder = userFolder(probes);
    Json user = Locations.configuration(folder.resolve("settings.json"), probes);
    Map<String, Json> kept = new LinkedHashMap<>(user.fields());
    kept.keySet().retainAll(KEPT_SETTINGS);

    Set<String> denied = new LinkedHashSet<>(denyRules(user, folder));
    for (Path project : Locations.withinRepository(directory, probes)) {
      for (String name : List.of(".claude/settings.json", ".claude/settings.local.json")) {
        // Claude itself skips a broken one, and a repository must not be able to stop every turn.
        denied.addAll(
            denyRules(Json.parseRelaxed(probes.read(project.resolve(name)).orElse("")), project));
      }
    }
    return Json.of(kept)
        .with("permissions", Json.object("deny", denied))
        .with("disableAllHooks", true)
        .with("autoMemoryEnabled", false);
  }

  private static List<String> denyRules(Json settings, Path anchor) {
    // Claude writes C:\dir as /c/dir.
    String folder = anchor.toString().replace(File.separatorChar, '/');
    String posix =
        folder.startsWith("/")
            ? folder
            : "/" + Character.toLowerCase(folder.charAt(0)) + folder.substring(2);
    return Records.strings(settings.get("permissions").list("deny")).stream()
        .map(
            rule -> {
              Matcher anchored = ANCHORED_RULE.matcher(rule);
              return anchored.matches()
                  ? anchored.group(1) + "(/" + posix + "/" + anchored.group(2) + ")"
                  : rule;
            })
        .toList();
  }

  static String instructions(Request request, Probes probes, Consumer<String> warnings) {
    Path own = userFolder(probes).resolve("CLAUDE.md");
    List<String> names = List.of("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md");
    return RepositoryInstructions.combined(
        request,
        probes.read(own).map(text -> RepositoryInstructions.titled(own, text)).orElse(""),
        RepositoryInstructions.read(request.directory(), names, probes, warnings));
  }

  private static Path userFolder(Probes probes) {
    return Locations.variable(probes, "CLAUDE_CONFIG_DIR")
        .orElseGet(() -> Locations.home(probes).resolve(".claude"));
  }
}
