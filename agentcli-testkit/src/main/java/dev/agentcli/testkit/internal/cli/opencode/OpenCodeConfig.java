package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.CallBuilder;
import dev.agentcli.testkit.internal.cli.FakeCli;
import java.io.File;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The configuration that a host lays over OpenCode's own, and the rules in it. */
final class OpenCodeConfig {
  private static final Pattern FILE = Pattern.compile("\\{file:([^}]+)}");
  private static final Pattern PROTECTED =
      Pattern.compile("(^|/)(\\.git|\\.opencode|opencode\\.jsonc?)(/|$)");
  private static final Pattern SECRET = Pattern.compile("\\.env(\\.(?!example$)[^/]*)?$");

  private final FakeCli cli;
  private final boolean first;
  private final Json config;

  /** The access level that the host has given its plugin, if it has. */
  private final Json level;

  private final Json settings;

  /** Notes the instructions and the MCP servers in the CLI's order. */
  OpenCodeConfig(FakeCli cli, boolean first) {
    this.cli = cli;
    this.first = first;
    Map<String, String> environment = cli.process.environment();
    config =
        Json.parse(environment.getOrDefault("OPENCODE_CONFIG_CONTENT", ""))
            .mapStrings(
                value ->
                    FILE.matcher(value)
                        .replaceAll(
                            file -> Matcher.quoteReplacement(cli.read(file.group(1)).strip())));
    settings =
        strings(config.list("plugin")).stream()
            .map(plugin -> plugin.replaceFirst("/opencode1\\.js$", ""))
            .filter(folder -> folder.endsWith("/plugin"))
            .map(folder -> Json.parse(cli.read(folder + "/settings.json")))
            .findFirst()
            .orElse(Json.MISSING);
    level = settings.get("level");
    CallBuilder nextCall = cli.nextCall;
    nextCall.ephemeral = ":memory:".equals(environment.get("OPENCODE_DB"));
    nextCall.instructions =
        strings(config.list("instructions")).stream()
            .map(cli::read)
            .collect(Collectors.joining("\n"));
    config
        .get("mcp")
        .fields()
        .forEach(
            (name, server) -> {
              if (!server.isFalse("enabled")) {
                String url = server.string("url");
                nextCall.addServer(
                    name,
                    url,
                    strings(server.list("command")),
                    strings(
                        server.get(url.isEmpty() ? "environment" : "headers"),
                        UnaryOperator.identity()));
              }
            });
  }

  boolean isCapped() {
    return settings.isTrue("capped");
  }

  Json pluginSettings() {
    return settings;
  }

  OpenCodeHook hook() {
    return new OpenCodeHook(cli, settings.get("hook"));
  }

  String defaultAgent() {
    return text(config, "default_agent").orElse("build");
  }

  List<String> agents() {
    return Stream.concat(OpenCode.AGENTS.stream(), text(level.get("agent"), "name").stream())
        .toList();
  }

  /** Takes up an agent, and notes the level that it has. */
  void use(String agent, boolean auto) {
    if (agent.equals(level.get("agent").string("name"))) {
      cli.nextCall.access = level.isTrue("writes") ? Access.WORKSPACE_WRITE : Access.READ_ONLY;
    } else {
      cli.nextCall.access = auto ? Access.FULL : Access.AS_CONFIGURED;
    }
  }

  /** Logs each server that fails to start, if the log is printed. OpenCode goes on without it. */
  boolean logBrokenServer() {
    Optional<String> broken = cli.brokenServer();
    if (broken.isEmpty()
        || !(cli.process.arguments().contains("--print-logs")
            || cli.process.environment().containsKey("OPENCODE_PRINT_LOGS"))) {
      return false;
    }
    log(
        "WARN",
        first
            ? "message=\"server unavailable\" key=" + broken.get() + " type=local status=failed"
            : "message=\"mcp connect failed\" server="
                + broken.get()
                + " status.status=failed status.error=\"Connection closed\"");
    return true;
  }

  void log(String level, String fields) {
    cli.process.errorln("timestamp=" + Instant.now() + " level=" + level + " run=fake " + fields);
  }

  /** Whether the model is offered the action's tool at all. */
  boolean offers(Action action) {
    if (action instanceof Action.Mcp mcp) {
      return cli.isConnected(mcp.server());
    }
    return !level.exists() || strings(level.list("tools")).contains(permissionName(action));
  }

  Action.Rule rule(Action action, boolean risky) {
    if (!offers(action)) {
      return Action.Rule.DENY;
    } else if (!level.exists()) {
      return risky && cli.nextCall.access != Access.FULL ? Action.Rule.ASK : Action.Rule.ALLOW;
    }
    return action.touched().map(file -> rule(action, file)).orElse(Action.Rule.ALLOW);
  }

  private Action.Rule rule(Action action, Path file) {
    String name = slashed(PathText.parse(level.string("base")).relativize(file));
    if (isDenied(permissionName(action), name)) {
      return Action.Rule.DENY;
    }
    boolean within =
        action instanceof Action.Change
            ? level.isTrue("writes") && isUnder("roots", file) && !PROTECTED.matcher(name).find()
            : isUnder("readable", file) && !SECRET.matcher(name).find();
    if (within) {
      return Action.Rule.ALLOW;
    }
    return level.isTrue("handler") ? Action.Rule.ASK : Action.Rule.DENY;
  }

  private boolean isUnder(String places, Path file) {
    return strings(level.list(places)).stream().map(PathText::parse).anyMatch(file::startsWith);
  }

  static String permissionName(Action action) {
    if (action instanceof Action.Mcp mcp) {
      return mcp.server() + "_" + mcp.tool();
    } else if (action instanceof Action.Change) {
      return "edit";
    } else if (action instanceof Action.Shell) {
      return "bash";
    }
    return action instanceof Action.Read ? "read" : "grep";
  }

  /** The user's rules and the repository's are two lists, in each of which the last match wins. */
  private boolean isDenied(String tool, String subject) {
    return level.list("rules").stream()
        .flatMap(
            rules ->
                rules.list().stream()
                    .filter(rule -> matches(rule.string("tool"), tool))
                    .filter(rule -> matches(rule.string("pattern"), subject))
                    .reduce((earlier, later) -> later)
                    .stream())
        .anyMatch(rule -> rule.isTrue("denies"));
  }

  private static boolean matches(String pattern, String text) {
    return text.matches(
        "(?s)" + Pattern.quote(pattern).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"));
  }

  private static String slashed(Path path) {
    return PathText.of(path).replace(File.separatorChar, '/');
  }
}
