package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a repository's {@code .codex} folders decide at a confined level. Codex loads them, and so
 * their rules and subagents, only if the user trusts the folder and they hold nothing that the
 * level cannot override.
 */
final class CodexProject {
  /** Settings that are text, or that choose among the user's models. */
  private static final Pattern PASSIVE =
      Pattern.compile(
          "(review_)?model|(model|plan_mode)_reasoning_\\w+|model_(verbosity|context_window)"
              + "|model_auto_compact_\\w+|personality|service_tier|(developer_)?instructions"
              + "|compact_prompt|project_doc_\\w+|tool_output_token_limit|\\w+_agent_reasoning");

  /** Settings that the level replaces or switches off, or that no turn uses. */
  private static final Pattern POWERLESS =
      Pattern.compile(
          "approval_policy|approvals_reviewer|sandbox_(mode|workspace_write)|default_permissions"
              + "|hooks|notify|plugins|marketplaces|apps|web_search|tools|skills"
              + "|profiles|projects|project_root_markers|tui|notice|file_opener|allow_login_shell"
              + "|check_for_update_on_startup|suppress_unstable_features_warning|\\$schema");

  private static final Pattern HARMLESS_FEATURE =
      Pattern.compile(
          "multi_agent(_v2)?|collab|unified_exec|shell_tool|view_image|fast_mode|goals"
              + "|apply_patch_freeform|personality");

  private final Plan plan;
  private final CodexSettings all;
  private final RepositoryText repository;
  private final boolean trusted;
  private boolean loads;

  CodexProject(Plan plan, CodexSettings all) {
    this.plan = plan;
    this.all = all;
    repository = RepositoryText.around(plan.request().directory(), plan.probes(), new LeftOut());
    trusted = !plan.request().isUntrusted() && isTrusted();
    loads = !plan.request().isUntrusted();
    if (trusted && plan.request().access().isConfined()) {
      examine();
    }
  }

  /** Errs towards yes, since Codex must not load a folder that was not examined. */
  private boolean isTrusted() {
    Path directory = plan.request().directory();
    List<Path> places = new ArrayList<>(List.of(directory));
    // A linked work tree has the trust of the main one.
    for (Path folder : Locations.upwards(directory)) {
      plan.probes()
          .readEnd(folder.resolve(".git"), 4096)
          .filter(text -> text.startsWith("gitdir:"))
          .flatMap(text -> realPath(folder, text.substring("gitdir:".length()).strip()))
          .ifPresent(places::add);
    }
    return !all.ofRepository().isEmpty()
        && all.withoutRepository().get("projects").fields().entrySet().stream()
            .filter(project -> project.getValue().string("trust_level").equals("trusted"))
            .flatMap(project -> realPath(directory, project.getKey()).stream())
            .anyMatch(root -> places.stream().anyMatch(place -> place.startsWith(root)));
  }

  private Optional<Path> realPath(Path from, String name) {
    return repository.resolve(from, name).flatMap(plan.probes()::realPath);
  }

  private void examine() {
    List<String> unsafe = new ArrayList<>();
    for (CodexSettings.Layer layer : all.ofRepository()) {
      layer.config().fields().entrySet().stream()
          .filter(setting -> !isHeld(setting.getKey(), setting.getValue()))
          .forEach(setting -> unsafe.add(setting.getKey()));
      CodexRoles.unheld(plan, layer.folder().orElseThrow(), layer.config().get("agents"))
          .forEach(role -> unsafe.add(PathText.name(role)));
    }
    loads = unsafe.isEmpty();
    if (loads) {
      return;
    }
    String cause = "the level cannot hold the repository's " + String.join(", ", unsafe);
    for (Path folder : folders()) {
      for (Path rules : CodexRules.restricting(folder, plan.probes())) {
        throw new RequestRefusedException(
            "Codex would lose the rules in %s, because %s. Take that out of %s"
                .formatted(PathText.of(rules), cause, PathText.of(folder)));
      }
      Stream.of("config.toml", "agents")
          .map(entryName -> PathText.resolve(folder, entryName))
          .filter(repository::holds)
          .forEach(file -> plan.leftOut().add(file, cause));
    }
  }

  private boolean isHeld(String key, Json value) {
    return switch (key) {
      case "model_instructions_file", "experimental_compact_prompt_file" -> isInside(value);
      case "agents" ->
          value.fields().values().stream()
              .map(role -> role.get("config_file"))
              .allMatch(file -> !file.exists() || isInside(file));
      // Codex would mix its settings into the host's server.
      case "mcp_servers" ->
          CodexServers.ofHost(plan.request()).stream()
              .noneMatch(host -> value.get(host.name()).exists());
      case "permissions" -> !value.get(PermissionProfile.NAME).exists();
      // A variable such as LD_PRELOAD would reach the sandbox's own helper.
      case "shell_environment_policy" ->
          value.get("set").fields().isEmpty() && !value.isTrue("experimental_use_profile");
      case "features" ->
          value.fields().keySet().stream()
              .allMatch(
                  name ->
                      value.isFalse(name)
                          || CodexConfinement.FEATURES_OFF.contains(name)
                          || HARMLESS_FEATURE.matcher(name).matches());
      default -> isPassive(key) || POWERLESS.matcher(key).matches();
    };
  }

  static boolean isPassive(String key) {
    return PASSIVE.matcher(key).matches();
  }

  private boolean isInside(Json file) {
    return repository
        .resolve(plan.request().directory(), file.string())
        .filter(repository::holds)
        .isPresent();
  }

  /** The settings that count: the user's, and the repository's if the user trusts it. */
  CodexSettings settings() {
    return trusted ? all : all.withoutRepository();
  }

  /** The settings that Codex itself loads. */
  CodexSettings loaded() {
    return loads ? settings() : all.withoutRepository();
  }

  /** Whether Codex goes by the user's own trust. If not, it leaves out AGENTS.md too. */
  boolean loads() {
    return loads;
  }

  /** The {@code .codex} folders that count. */
  List<Path> folders() {
    return settings().ofRepository().stream().flatMap(layer -> layer.folder().stream()).toList();
  }

  /** The thread's configuration that lifts the process's distrust, or makes up for keeping it. */
  Json config() {
    if (loads) {
      return Json.object("projects", Json.object());
    }
    Map<String, Json> carried = new LinkedHashMap<>();
    settings().ofRepository().forEach(layer -> carried.putAll(layer.config().fields()));
    carried.keySet().removeIf(key -> !isPassive(key));
    return Json.of(carried);
  }
}
