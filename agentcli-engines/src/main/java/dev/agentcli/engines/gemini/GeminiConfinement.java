package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels. A policy takes away every tool but those of the level, and has
 * each edit asked for. Gemini CLI loads a repository's text only in a folder that it trusts, but
 * there it also runs hooks and takes any setting, and no flag stops that. So it is given trust only
 * if there is nothing of that kind.
 */
final class GeminiConfinement {
  /** What a repository may set: text, looks, the model, and what our flags and policy outrank. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(\\$schema|ui|theme|contextFileName|model|skills|mcpServers|mcp\\.(allowed|excluded)"
              + "|context\\.(fileName|fileFiltering|importFormat|includeDirectoryTree|discoveryMaxDirs)"
              + "|tools\\.(exclude|core|allowed|confirmationRequired|autoAccept|sandbox|useRipgrep)"
              + "|tools\\.shell\\.(showColor|enableInteractiveShell|inactivityTimeout)|output\\.format"
              + "|general\\.(defaultApprovalMode|vimMode|previewFeatures))(\\..*)?");

  private final Plan plan;
  private final GeminiSettings settings;
  private final GeminiVariables variables;
  private final GeminiContext context;
  private final GeminiRules rules;
  private Optional<GeminiShell> shell = Optional.empty();

  private final Optional<String> obstacle;

  GeminiConfinement(Plan plan, GeminiSettings settings, GeminiVariables variables) {
    this.plan = plan;
    this.settings = settings;
    this.variables = variables;
    context = new GeminiContext(plan, settings);
    List<Json> managed = managedRules();
    refuseWhatWouldDefeat();
    rules = new GeminiRules(plan, settings);
    plan.request().offerShell(rules.forCommands(managed));
    obstacle = findObstacle();
  }

  private List<Json> managedRules() {
    List<Json> all = new ArrayList<>();
    List<Path> places = new ArrayList<>(settings.paths("adminPolicyPaths"));
    places.add(settings.systemFolder().resolve("policies"));
    for (Path file : GeminiPolicyFiles.at(places, plan.probes())) {
      List<Json> own = GeminiPolicyFiles.rules(file, plan.probes());
      if (own.stream().anyMatch(rule -> rule.string("decision").equals("allow"))) {
        throw refusal("the administrator's policy " + PathText.of(file) + " allows tools");
      }
      all.addAll(own);
    }
    return all;
  }

  private void refuseWhatWouldDefeat() {
    if (!GeminiSettings.strings(settings.own(), "tools.discoveryCommand").isEmpty()) {
      throw refusal("it always runs the setting tools.discoveryCommand");
    } else if (plan.request().isUntrusted()
        && !GeminiSettings.strings(settings.own(), "context.includeDirectories").isEmpty()) {
      throw refusal("the setting context.includeDirectories lets it read elsewhere");
    }
  }

  private RequestRefusedException refusal(String cause) {
    return new RequestRefusedException(
        "Gemini CLI cannot be kept to %s here: %s. Remove that, or choose another engine"
            .formatted(plan.request().access(), cause));
  }

  private Optional<String> findObstacle() {
    if (plan.request().isUntrusted()) {
      return Optional.of("the directory is untrusted");
    } else if (settings.isRestricted()) {
      return Optional.of("GEMINI_RESTRICTED_MODE or " + GeminiSettings.TRUST + " forbids that");
    } else if (commandsWrite() && !GeminiEngine.isRecent(plan.installation())) {
      return Optional.of("before 0.72.0 it would import through a link that a command makes");
    } else if (GeminiSettings.isUnknowable(settings.repository().file(), plan.probes())) {
      return Optional.of(PathText.of(settings.repository().file()) + " is no regular file");
    }
    return settings.all().stream()
        .flatMap(
            layer -> unsafeSettings(layer).map(name -> PathText.of(layer.file()) + " sets " + name))
        .findFirst()
        .or(() -> variables.unsafeFile().map(file -> "it would load " + PathText.of(file)))
        .or(() -> context.linkLeadingOut().map(link -> PathText.of(link) + " leads out"));
  }

  private Stream<String> unsafeSettings(GeminiSettings.Layer layer) {
    List<String> unsafe = new ArrayList<>();
    if (layer.get("hooks").fields().values().stream().anyMatch(event -> !event.list().isEmpty())) {
      unsafe.add("hooks");
    }
    if (layer.get("mcpServers").get(HostServer.NAME).exists()) {
      unsafe.add("mcpServers." + HostServer.NAME);
    }
    if (layer.equals(settings.repository())) {
      keys("", layer.json()).filter(HARMLESS.asMatchPredicate().negate()).forEach(unsafe::add);
      if (!layer.strings("context.fileName").stream().allMatch(this::isPlainFileName)) {
        unsafe.add("context.fileName");
      }
      // Gemini CLI would put in the value of any of the host's variables.
      if (layer.get("model").toString().contains("$")) {
        unsafe.add("model");
      }
    }
    return unsafe.stream();
  }

  private static Stream<String> keys(String prefix, Json settings) {
    return settings.fields().entrySet().stream()
        .flatMap(
            field ->
                field.getValue().isObject()
                    ? keys(prefix + field.getKey() + ".", field.getValue())
                    : Stream.of(prefix + field.getKey()));
  }

  /** Gemini CLI also loads a file of each name from the user's folder, where the login is. */
  private boolean isPlainFileName(String name) {
    return name.matches("\\.?\\w[\\w.-]*")
        && (name.endsWith(".md")
            || plan.probes().realPath(PathText.resolve(settings.folder(), name)).isEmpty());
  }

  /** Why Gemini CLI cannot be given trust. */
  Optional<String> obstacle() {
    return obstacle;
  }

  /** Adds the level to the command, and returns the repository's text that it will not load. */
  String apply(Command.Builder command) {
    boolean untrusted = plan.request().isUntrusted();
    Set<String> subagents =
        untrusted ? Set.of() : GeminiSubagents.held(plan, settings, obstacle.isEmpty());
    boolean ownShell =
        plan.request().hasShell() && GeminiHostTools.obstacle(settings, obstacle).isPresent();
    rules.apply(command, subagents, ownShell);
    shell = ownShell ? GeminiShell.install(plan, command) : Optional.empty();
    if (commandsWrite()) {
      // Its search would run git in a repository that a command made. Without git it uses grep.
      command.variable("GIT_DIR", Command.pathOf(GeminiRules.FILE));
    }
    command
        .variable(GeminiSettings.TRUST, String.valueOf(obstacle.isEmpty()))
        .variable("GEMINI_CLI_IDE_WORKSPACE_PATH", "")
        .arguments("--approval-mode=default", "--extensions=none")
        // Allowing only our own server, even if there is none, switches off all the others.
        .arguments("--allowed-mcp-server-names=" + HostServer.NAME);
    obstacle.ifPresent(cause -> withoutTrust(command, cause));
    if (untrusted) {
      return "";
    }
    context.noteExtensions();
    return obstacle.isPresent() ? context.read() : "";
  }

  private void withoutTrust(Command.Builder command, String cause) {
    if (!GeminiEngine.isRecent(plan.installation())) {
      // Older versions can be refused trust only by a list of folders, if they look at it.
      if (!settings.checksTrust()
          || GeminiSettings.value(settings.own(), "ide.enabled").equals(Json.of(true))) {
        throw new RequestRefusedException(
            "Gemini CLI needs version 0.72.0 for %s here, since %s, and it is set to trust any folder or an IDE's. Update it"
                .formatted(plan.request().access(), cause));
      }
      command
          .privateFile("folders.json", "{}")
          .variable(GeminiSettings.TRUSTED_FOLDERS, Command.pathOf("folders.json"));
    }
    variables.passOn(command);
    String model = settings.repository().get("model.name").string();
    if (!model.isEmpty() && variables.get("GEMINI_MODEL").isEmpty()) {
      command.variable("GEMINI_MODEL", GeminiSettings.value(settings.all(), "model.name").string());
    }
  }

  private boolean commandsWrite() {
    return plan.request().hasShell() && plan.request().access() == Access.WORKSPACE_WRITE;
  }

  /** After {@link #apply}: the road that commands take, unless they go by MCP. */
  Optional<GeminiShell> shell() {
    return shell;
  }

  /**
   * A new link through which the process, which loads nested files as it goes, would read outside.
   */
  Optional<Path> newWayOut(Probes probes) {
    Plan now = new Plan(plan.request(), plan.installation(), probes);
    return obstacle.isPresent()
        ? Optional.empty()
        : new GeminiContext(now, settings).linkLeadingOut();
  }
}
