package dev.agentcli.engines.claude;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

  private static final Pattern FILE_RULE =
      Pattern.compile("(Read|Edit|Write|Glob|Grep)\\((?!\\*+\\)).+\\)");

  private static final List<String> EDITING = List.of("Edit", "Write", "NotebookEdit");
  private static final List<String> WEB = List.of("WebFetch", "WebSearch");

  private ClaudeConfinement() {}

  static void apply(Request request, Command.Builder command, Probes probes) {
    boolean writes = request.access() == Access.WORKSPACE_WRITE;
    List<String> free = new ArrayList<>(List.of("Read", "Glob", "Grep"));
    List<String> asking = new ArrayList<>();
    offer(EDITING, writes, request, free, asking);
    offer(WEB, request.allowsNetwork(), request, free, asking);
    if (Asking.isNeeded(request)) {
      // With no such rule, commands that Claude thinks harmless would run unasked.
      asking.add("Bash");
    }
    Json permissions =
        Json.object(
            "deny",
            rules("deny", request, probes),
            "ask",
            // The level answers a question about a whole tool, but not one about certain files.
            Stream.concat(
                    asking.stream(),
                    rules("ask", request, probes).stream().filter(FILE_RULE.asMatchPredicate()))
                .toList(),
            "allow",
            request.allowsNetwork() ? WEB : List.of());
    String mode = writes ? "acceptEdits" : asking.isEmpty() ? "dontAsk" : "default";
    command
        .arguments("--restricted", "--strict-mcp-config", "--permission-mode=" + mode)
        .arguments(
            "--tools="
                + Stream.concat(free.stream(), asking.stream()).collect(Collectors.joining(",")))
        .arguments("--settings=" + Command.pathOf("settings.json"))
        .privateFile(
            "settings.json", keptSettings(probes).with("permissions", permissions).toString());
  }

  private static void offer(
      List<String> tools,
      boolean allowed,
      Request request,
      List<String> free,
      List<String> asking) {
    if (allowed) {
      free.addAll(tools);
    } else if (request.hasApprovalHandler()) {
      asking.addAll(tools);
    }
  }

  private static Json userSettings(Probes probes) {
    return Locations.configuration(userFolder(probes).resolve("settings.json"), probes);
  }

  /** The model that the user has chosen, if any. */
  static Optional<String> configuredModel(Probes probes) {
    Json user = userSettings(probes);
    return Stream.of(
            user.get("env").string("ANTHROPIC_MODEL"),
            probes.environment().getOrDefault("ANTHROPIC_MODEL", ""),
            user.string("model"))
        .filter(id -> !id.isEmpty())
        .findFirst();
  }

  private static Json keptSettings(Probes probes) {
    Map<String, Json> kept = new LinkedHashMap<>(userSettings(probes).fields());
    kept.keySet().retainAll(KEPT_SETTINGS);
    return Json.of(kept).with("disableAllHooks", true).with("autoMemoryEnabled", false);
  }

  private static Set<String> rules(String kind, Request request, Probes probes) {
    Set<String> rules = new LinkedHashSet<>(rules(kind, userSettings(probes), userFolder(probes)));
    if (request.isUntrusted()) {
      // A stranger's rules could hide files from a review.
      return rules;
    }
    for (Path project : Locations.withinRepository(request.directory(), probes)) {
      for (String name : List.of(".claude/settings.json", ".claude/settings.local.json")) {
        // Claude itself skips a broken one, and a repository must not be able to stop every turn.
        rules.addAll(
            rules(kind, Json.parseRelaxed(probes.read(project.resolve(name)).orElse("")), project));
      }
    }
    return rules;
  }

  private static List<String> rules(String kind, Json settings, Path anchor) {
    // Claude writes C:\dir as /c/dir, and a rule is a pattern.
    String folder =
        anchor.toString().replace(File.separatorChar, '/').replaceAll("[\\[\\]*?\\\\]", "\\\\$0");
    String posix =
        folder.startsWith("/")
            ? folder
            : "/" + Character.toLowerCase(folder.charAt(0)) + folder.substring(2);
    return Records.strings(settings.get("permissions").list(kind)).stream()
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
        request.isUntrusted()
            ? ""
            : RepositoryInstructions.read(request.directory(), names, probes, warnings));
  }

  private static Path userFolder(Probes probes) {
    return Locations.variable(probes, "CLAUDE_CONFIG_DIR")
        .orElseGet(() -> Locations.home(probes).resolve(".claude"));
  }
}
