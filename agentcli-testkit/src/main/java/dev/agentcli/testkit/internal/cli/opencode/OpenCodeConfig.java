package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.CallBuilder;
import dev.agentcli.testkit.internal.cli.FakeCli;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The configuration that a host lays over OpenCode's own, and the rules in it. */
final class OpenCodeConfig {
  private static final Pattern FILE = Pattern.compile("\\{file:([^}]+)}");

  private final FakeCli cli;
  private final boolean first;
  private final Json config;
  private Json permission = Json.MISSING;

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

  String defaultAgent() {
    return text(config, "default_agent").orElse("build");
  }

  List<String> agents() {
    return Stream.concat(OpenCode.AGENTS.stream(), config.get("agent").fields().keySet().stream())
        .distinct()
        .toList();
  }

  boolean continuesOnDenial() {
    return config.get("experimental").isTrue("continue_loop_on_deny");
  }

  /** Takes up an agent's rules, and notes the level that they amount to. */
  void use(String agent, boolean auto) {
    permission = config.get("agent").get(agent).get("permission");
    if (permission.string("*").equals("deny")) {
      // Only rules that let it write somewhere have to keep it out of .git.
      cli.nextCall.access =
          permission.get("edit").get(".git").exists() ? Access.WORKSPACE_WRITE : Access.READ_ONLY;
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
    if (action instanceof Action.Mcp mcp && !cli.isConnected(mcp.server())) {
      return false;
    }
    Json rules = rules(permissionName(action));
    return !(rules.string().equals("deny") || rules.equals(json("{'*':'deny'}")));
  }

  Action.Rule rule(Action action, boolean risky) {
    if (!offers(action)) {
      return Action.Rule.DENY;
    } else if (!cli.nextCall.access.isConfined()) {
      return risky && cli.nextCall.access != Access.FULL ? Action.Rule.ASK : Action.Rule.ALLOW;
    }
    String name = permissionName(action);
    Optional<Path> file = action.touched();
    if (file.isEmpty()) {
      return rule(name, action instanceof Action.Shell shell ? shell.command() : "*");
    }
    Path directory = cli.nextCall.directory;
    Optional<Path> workTree =
        Stream.iterate(directory, Objects::nonNull, Path::getParent)
            .filter(folder -> Files.exists(folder.resolve(".git")))
            .findFirst();
    boolean inside = file.get().startsWith(workTree.orElse(directory));
    Path base = first ? workTree.orElse(directory.getRoot()) : directory;
    Action.Rule own =
        rule(name, slashed(first || inside ? base.relativize(file.get()) : file.get()));
    Action.Rule outside =
        inside
            ? Action.Rule.ALLOW
            : rule("external_directory", slashed(file.get()).replaceFirst("[^/]*$", "*"));
    return Collections.max(List.of(own, outside));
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

  private Action.Rule rule(String name, String subject) {
    Json rules = rules(name);
    return switch ((rules.isObject() ? lastMatch(rules, subject) : rules).string()) {
      case "allow" -> Action.Rule.ALLOW;
      case "ask" -> Action.Rule.ASK;
      default -> Action.Rule.DENY;
    };
  }

  private Json rules(String name) {
    return lastMatch(permission, name);
  }

  private static Json lastMatch(Json byPattern, String subject) {
    Json found = Json.MISSING;
    for (Map.Entry<String, Json> rule : byPattern.fields().entrySet()) {
      if (subject.matches(
          "(?s)" + Pattern.quote(rule.getKey()).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))) {
        found = rule.getValue();
      }
    }
    return found;
  }

  private static String slashed(Path path) {
    return path.toString().replace(File.separatorChar, '/');
  }
}
