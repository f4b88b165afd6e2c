package dev.agentcli.internal.command;

import dev.agentcli.Access;
import dev.agentcli.AgentException;
import dev.agentcli.Commands;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.machine.SandboxCache;
import dev.agentcli.internal.machine.StoredHelp;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the commands of one process may do, from its planning to its end. Thread-safe. */
public final class CommandScope {
  private static final int NAMED_IN_WARNING = 10;
  private static final Pattern SEPARATOR = Pattern.compile("[;&|\\n()`{}]+|\\s-l?c\\s");
  private static final Pattern WRAPPERS =
      Pattern.compile(
          "^(?:(?:\\w+=\\S*|-\\S+|\\d+[smh]?|!|if|then|else|do|while|env|sudo|time|timeout|nice|nohup|command|exec|eval|xargs)\\s+){0,20}(?:\\S*/)?");

  private volatile Settings settings;
  private final List<Path> directories;
  private final SandboxCache sandboxes;
  private final Probes probes;
  private volatile CommandRules rules = CommandRules.NONE;
  private volatile SandboxCache.Found found = new SandboxCache.Found(Optional.empty(), "");
  private volatile boolean hasShell;
  private @Nullable Toolchains installed;
  private boolean ranCommand;
  private boolean cliHasSandbox;
  private @Nullable Survey survey;
  private Sandbox.@Nullable Policy policy;

  public CommandScope(
      Settings settings, List<Path> directories, SandboxCache sandboxes, Probes probes) {
    this.settings = settings;
    this.directories = directories;
    this.sandboxes = sandboxes;
    this.probes = probes;
  }

  /** See {@link dev.agentcli.spi.Request#offerShell}. */
  public boolean offerShell(CommandRules given) {
    if (!settings.access.isConfined()) {
      return false;
    }
    rules = given;
    if (settings.commands != Commands.NONE) {
      found = sandboxes.find(settings);
    }
    if (settings.commands == Commands.REQUIRED && found.sandbox().isEmpty()) {
      throw new RequestRefusedException(
          "Commands are required, and the sandbox is " + found.summary());
    }
    hasShell =
        found.sandbox().isPresent()
            || settings.approvals != null
            || !settings.namedCommands.isEmpty();
    return hasShell;
  }

  /** The process goes on with other settings. */
  public void use(Settings next) {
    settings = next;
  }

  public boolean hasShell() {
    return hasShell;
  }

  public boolean lacksSandbox() {
    return !found.problem().isEmpty();
  }

  Optional<Sandbox> sandbox() {
    return found.sandbox();
  }

  boolean writes() {
    return settings.access == Access.WORKSPACE_WRITE
        && sandbox().map(Sandbox::canWrite).orElse(true);
  }

  /** What the machine lacks, for the agent's first turn that it affects. */
  public Optional<String> takeWarning() {
    String warning = "";
    if (lacksSandbox()) {
      warning = "The model cannot run commands. " + found.problem();
    } else if (settings.access == Access.WORKSPACE_WRITE && !writes()) {
      warning =
          "Commands can only read here, since bubblewrap does not work. Install it, and allow it user namespaces";
    }
    return Optional.of(warning).filter(text -> !text.isEmpty() && sandboxes.takeWarning());
  }

  /** As in the CLIs, a rule is matched against the text. It cannot see what a script runs. */
  boolean forbids(String line) {
    return Stream.concat(Stream.of(line), SEPARATOR.splitAsStream(line))
        .map(String::strip)
        .flatMap(
            command ->
                Stream.of(
                    command,
                    WRAPPERS
                        .matcher(command.replaceAll("[\"'\\\\]", "").replaceAll("\\s+", " "))
                        .replaceFirst("")))
        .anyMatch(command -> rules.forbidden().stream().anyMatch(rule -> rule.test(command)));
  }

  /** See {@link dev.agentcli.spi.Request#commandPolicy}. */
  public synchronized Sandbox.Policy policy(CommandRules given) {
    rules = given;
    cliHasSandbox = true;
    policy = null;
    return policy();
  }

  /** For a command that is about to run. A CLI does not report every one, such as a subagent's. */
  synchronized Sandbox.Policy policyForCommand() {
    ranCommand = true;
    return policy();
  }

  /** For this turn's commands. The directories are searched once, for the first of them. */
  private Sandbox.Policy policy() {
    if (policy == null) {
      survey = new Survey(directories, anyWrites(), rules, probes);
      policy = policyFor(survey);
    }
    return policy;
  }

  /** The CLI's own sandbox may let commands write where ours would not. */
  private boolean anyWrites() {
    return writes() || (cliHasSandbox && settings.access == Access.WORKSPACE_WRITE);
  }

  private Sandbox.Policy policyFor(Survey paths) {
    Toolchains toolchains = installed != null ? installed : new Toolchains(settings, directories);
    installed = toolchains;
    List<Path> readable = new ArrayList<>(toolchains.readable());
    Repositories repositories = new Repositories(probes);
    directories.forEach(
        each ->
            readable.addAll(repositories.readable(each, toolchains.home(), settings.untrusted)));
    readable.addAll(settings.readable);
    readable.removeIf(
        path ->
            directories.stream().anyMatch(path::startsWith)
                || rules.unreadable().stream().anyMatch(rule -> rule.test(path)));
    List<Path> hidden = new ArrayList<>(paths.hidden);
    hidden.addAll(
        toolchains.credentials(
            Stream.concat(directories.stream(), settings.readable.stream()).toList()));
    if (!rules.unreadable().isEmpty()) {
      // The rules also bind the rest of a repository that holds a directory.
      List<Path> around =
          readable.stream()
              .filter(path -> directories.stream().anyMatch(each -> each.startsWith(path)))
              .toList();
      hidden.addAll(new Survey(around, false, rules, probes).hidden);
    }
    List<Path> readOnly = new ArrayList<>(paths.readOnly);
    if (anyWrites()) {
      readOnly.addAll(new StoredHelp(settings).foldersToGuard(directories));
    }
    Map<String, String> variables = new HashMap<>(toolchains.variables());
    variables.putAll(settings.commandVariables);
    return new Sandbox.Policy(
        directories,
        writes(),
        settings.network,
        readable,
        readOnly,
        hidden,
        toolchains.home(),
        variables);
  }

  /**
   * At the end of a turn: a warning of what its commands left that could mislead a tool.
   *
   * @param reported whether the CLI has reported a command, which may have been its own
   */
  public synchronized Optional<String> review(boolean reported) {
    if (!reported && !ranCommand) {
      return Optional.empty();
    }
    ranCommand = false;
    Survey before = survey;
    survey = null;
    policy = null;
    if (before == null || !anyWrites()) {
      return Optional.empty();
    }
    List<Path> made;
    try {
      made = new Survey(directories, true, rules, probes).newSince(before);
    } catch (AgentException e) {
      return Optional.of("What the commands left could not be checked. " + e.getMessage());
    }
    return Optional.of(
            "Commands made links that lead out or to guarded files, repositories, or agent configuration. Look at them before you run git or another agent there: "
                + String.join(
                    ", ", made.stream().limit(NAMED_IN_WARNING).map(PathText::of).toList())
                + (made.size() > NAMED_IN_WARNING
                    ? " and " + (made.size() - NAMED_IN_WARNING) + " more"
                    : ""))
        .filter(warning -> !made.isEmpty());
  }
}
