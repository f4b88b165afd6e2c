package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.ClaudeOptions;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The user's and the repository's settings files, and what a confined turn takes from them. */
final class ClaudeSettings {
  /** What any repository may choose: among the user's models, and how the text is put together. */
  private static final Set<String> REPOSITORY_CHOICES =
      Set.of(
          "model",
          "effortLevel",
          "alwaysThinkingEnabled",
          "language",
          "outputStyle",
          "skillOverrides",
          "includeGitInstructions",
          "disableBundledSkills");

  private static final Pattern MODEL_VARIABLE =
      Pattern.compile("ANTHROPIC_(\\w+_)?MODEL|CLAUDE_CODE_SUBAGENT_MODEL");

  /** An endpoint or a credential that runs no code. */
  private static final Pattern PROVIDER_VARIABLE =
      Pattern.compile(
          "ANTHROPIC_(?!CONFIG_DIR)\\w+|CLAUDE_CODE_(OAUTH_TOKEN|SKIP_\\w+_AUTH)|"
              + ClaudeEnvironment.PROVIDER_SWITCH.pattern()
              + "|AWS_((DEFAULT_)?REGION|PROFILE|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN"
              + "|BEARER_TOKEN_BEDROCK)|CLOUD_ML_REGION|VERTEX_REGION_\\w+|(?i:HTTPS?_PROXY|NO_PROXY)");

  /** A rule's path with one leading slash starts from the folder of its settings. */
  private static final Pattern ANCHORED_RULE =
      Pattern.compile("(Read|Edit|Write|Glob|Grep)\\((!?)/(?!/)(.*)\\)");

  private static final int MAX_STATE_BYTES = 16 << 20;

  /** One settings file, and the folder that its rules start from. */
  private record Source(Path file, Path anchor, Json json) {}

  private final Plan plan;
  private final Source user;
  private final Source host;

  /** The repository's files, each outranking those before it. */
  private final List<Source> repository = new ArrayList<>();

  /** Only a confined turn needs the rules. */
  private final List<Source> ruleSources;

  ClaudeSettings(Plan plan) {
    this.plan = plan;
    Path folder = userFolder(plan.probes());
    user = read(folder.resolve("settings.json"), folder);
    Json option = plan.request().option(ClaudeOptions.SETTINGS).orElse(Json.object());
    if (!option.isObject()) {
      throw new RequestRefusedException("ClaudeOptions.SETTINGS must be a JSON object");
    }
    host = new Source(user.file, plan.request().directory(), option);
    // A stranger's rules could hide files from a review.
    if (!plan.request().isUntrusted()) {
      for (Path project : Locations.withinRepository(plan.request().directory(), plan.probes())) {
        Stream.of(".claude/settings.json", ".claude/settings.local.json")
            .map(entryName -> PathText.resolve(project, entryName))
            .filter(file -> !file.equals(user.file))
            .forEach(file -> repository.add(read(file, project)));
      }
    }
    ruleSources = plan.request().access().isConfined() ? withManaged(plan.probes()) : List.of();
  }

  static Path userFolder(Probes probes) {
    return Locations.variable(probes, "CLAUDE_CONFIG_DIR")
        .orElseGet(() -> Locations.home(probes).resolve(".claude"));
  }

  private Source read(Path file, Path anchor) {
    try {
      return new Source(file, anchor, Locations.configuration(file, plan.probes()));
    } catch (RequestRefusedException e) {
      if (plan.request().access().isConfined()) {
        throw e;
      }
      // These levels promise no more than the terminal, where Claude Code skips such a file.
      return new Source(file, anchor, Json.object());
    }
  }

  private Stream<Source> all() {
    return Stream.of(List.of(user), repository, List.of(host)).flatMap(List::stream);
  }

  /** The settings that the host gave as an option. */
  Json host() {
    return host.json;
  }

  Json user() {
    return user.json;
  }

  /** Whether any of the files has this setting. */
  boolean has(String name) {
    return all().anyMatch(source -> source.json.get(name).exists());
  }

  /** The entries of an object-valued setting, over all the files. */
  Map<String, Json> merged(String name) {
    Map<String, Json> entries = new LinkedHashMap<>();
    all().forEach(source -> entries.putAll(source.json.get(name).fields()));
    return entries;
  }

  /** The strings of a list-valued setting, over all the files. */
  List<String> joined(String name) {
    return all().flatMap(source -> Records.strings(source.json.list(name)).stream()).toList();
  }

  /** The model that the user or the repository has chosen, if any. */
  Optional<String> model() {
    return Stream.of(
            plan.request().variables().getOrDefault("ANTHROPIC_MODEL", ""),
            merged("env").getOrDefault("ANTHROPIC_MODEL", Json.MISSING).string(),
            plan.probes().environment().getOrDefault("ANTHROPIC_MODEL", ""),
            host.json.string("model"),
            repositoryChoices().string("model"),
            user.json.string("model"))
        .filter(id -> !id.isEmpty())
        .findFirst();
  }

  Json repositoryChoices() {
    Map<String, Json> chosen = new LinkedHashMap<>();
    repository.forEach(source -> chosen.putAll(source.json.fields()));
    chosen.keySet().retainAll(REPOSITORY_CHOICES);
    return Json.of(chosen);
  }

  /** The repository's models, and its endpoint and credentials if the user has trusted it. */
  Map<String, Json> repositoryVariables() {
    Map<String, Json> variables = new LinkedHashMap<>();
    repository.forEach(source -> variables.putAll(source.json.get("env").fields()));
    boolean trusted =
        variables.keySet().stream()
                .filter(MODEL_VARIABLE.asMatchPredicate().negate())
                .anyMatch(PROVIDER_VARIABLE.asMatchPredicate())
            && isTrusted();
    variables
        .keySet()
        .removeIf(
            name ->
                !MODEL_VARIABLE.matcher(name).matches()
                    && !(trusted && PROVIDER_VARIABLE.matcher(name).matches()));
    return variables;
  }

  /** Refuses the turn if the terminal would get its credential by running this helper. */
  void refuseRepositoryHelper(String helper) {
    for (Source source : repository) {
      String command = source.json.string(helper);
      if (!command.isEmpty() && !command.equals(user.json.string(helper)) && isTrusted()) {
        throw new RequestRefusedException(
            "Claude Code would sign in by running the %s of %s, and this access level runs no code of the repository's. Move it to %s, give the credential as a variable, or use AS_CONFIGURED"
                .formatted(helper, PathText.of(source.file), PathText.of(user.file)));
      }
    }
  }

  private boolean isTrusted() {
    Json projects = Locations.configuration(stateFile(), plan.probes()).get("projects");
    return Locations.withinRepository(plan.request().directory(), plan.probes()).stream()
        .anyMatch(folder -> projects.get(withSlashes(folder)).isTrue("hasTrustDialogAccepted"));
  }

  private Path stateFile() {
    return Locations.variable(plan.probes(), "CLAUDE_CONFIG_DIR")
        .orElseGet(() -> Locations.home(plan.probes()))
        .resolve(".claude.json");
  }

  /**
   * Whether the user has let this repository import files from anywhere. Only Claude Code's own
   * parser could then tell which those are.
   */
  boolean mayImportFromOutside() {
    Probes probes = plan.probes();
    Path directory = plan.request().directory();
    long size = probes.machine().entry(stateFile()).map(Machine.Entry::size).orElse(0L);
    if (size == 0 || size > MAX_STATE_BYTES) {
      return size > 0;
    }
    byte[] state = probes.readFrom(stateFile(), 0, (int) size);
    // A linked worktree shares the entry of its main one, wherever that is.
    boolean linked =
        Locations.gitRoot(directory, probes)
            .flatMap(root -> probes.machine().entry(root.resolve(".git")))
            .filter(git -> git.kind() == Machine.Kind.FILE)
            .isPresent();
    List<String> above = Locations.upwards(directory).stream().map(this::withSlashes).toList();
    return Json.parse(state, 0, state.length).get("projects").fields().entrySet().stream()
        .filter(project -> project.getValue().isTrue("hasClaudeMdExternalIncludesApproved"))
        .anyMatch(project -> linked || above.contains(project.getKey()));
  }

  /** Whether a settings file, a managed one included, lists the models that may be used. */
  boolean restrictsModels() {
    return has("availableModels")
        || ManagedSettings.files(plan.probes()).stream()
            .flatMap(file -> plan.probes().read(file).stream())
            .anyMatch(text -> text.contains("\"availableModels\""));
  }

  /** The user's permission rules of one kind, in a form that holds from any file. */
  List<String> userRules(String kind) {
    return rules(kind, user).toList();
  }

  /** Those of the user, the repository, the host and an administrator. */
  List<String> rules(String kind) {
    return ruleSources.stream().flatMap(source -> rules(kind, source)).distinct().toList();
  }

  /** The same for commands. An organisation's may have arrived since the process was planned. */
  PermissionRules permissionRules(Probes probes) {
    List<Source> sources = withManaged(probes);
    return new PermissionRules(
        new Plan(plan.request(), plan.installation(), probes),
        kind -> sources.stream().map(source -> rules(kind, source).toList()).toList());
  }

  private List<Source> withManaged(Probes probes) {
    Path directory = plan.request().directory();
    return Stream.concat(
            all(),
            ManagedSettings.files(probes).stream()
                .map(file -> new Source(file, directory, Locations.configuration(file, probes))))
        .toList();
  }

  private Stream<String> rules(String kind, Source source) {
    return Records.strings(source.json.get("permissions").list(kind)).stream()
        .map(
            rule -> {
              Matcher anchored = ANCHORED_RULE.matcher(rule);
              return anchored.matches()
                  ? "%s(%s%s/%s)"
                      .formatted(
                          anchored.group(1),
                          anchored.group(2),
                          PermissionRules.patternOf(source.anchor, plan),
                          anchored.group(3))
                  : rule;
            });
  }

  private String withSlashes(Path path) {
    return plan.isWindows() ? PathText.exact(path).replace('\\', '/') : PathText.exact(path);
  }
}
