package dev.agentcli.testkit.internal.cli.claude;

import static dev.agentcli.testkit.internal.cli.Wire.strings;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.CallBuilder;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.Workspace;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Claude Code's command line, and what it allows. */
final class ClaudeCommand {
  static final Flags FLAGS =
      new Flags(
          """
          --add-dir=* --agent= --agents= --allow-account-switch --allow-dangerously-skip-permissions
          --allowedTools|--allowed-tools=* --append-system-prompt= ~--append-system-prompt-file=
          --autocompact= --ax-screen-reader --bg|--background --bare --betas=* --brief --chrome
          --cloud=? -c|--continue --dangerously-skip-permissions -d|--debug=? --debug-file= --desktop
          --disable-slash-commands --disallowedTools|--disallowed-tools=* --effort= --environment=
          --exclude-dynamic-system-prompt-sections --fallback-model= --file=* --fork-session
          --forward-subagent-text --from-pr=? -h|--help --ide --include-hook-events
          --include-partial-messages --input-format=text,stream-json --json-schema= --max-budget-usd=
          ~--max-turns= --mcp-config=* --model= -n|--name= --no-chrome --no-session-persistence
          --output-format=text,json,stream-json
          --permission-mode=acceptEdits,auto,bypassPermissions,default,dontAsk,manual,plan
          --permission-prompts= ~--permission-prompt-tool= --plugin-dir= --plugin-url= -p|--print
          ~--project-config-root=
          --prompt-suggestions=? --remote-control=? --remote-control-session-name-prefix=
          --replay-user-messages --restricted -r|--resume=? --safe-mode --session-id=
          --setting-sources= --settings= --strict-mcp-config --system-prompt= ~--system-prompt-file=
          --system-prompt-snapshot=on,off --teleport=? ~--thinking-display= --tmux --tools=* --verbose
          -v|--version -w|--worktree=?
          """);
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

  private final Flags.Parsed flags;
  private final FakeCli cli;
  private final Json settings;
  private final Json permissions;

  /** Notes in the CLI's order what the flags and the files that they name ask for. */
  ClaudeCommand(Flags.Parsed flags, FakeCli cli) {
    this.flags = flags;
    this.cli = cli;
    settings = flags.value("--settings").map(cli::jsonOrFile).orElse(Json.MISSING);
    permissions = settings.get("permissions");
    CallBuilder nextCall = cli.nextCall;
    nextCall.extraDirectories =
        Stream.concat(
                flags.values("--add-dir").stream(),
                strings(permissions.list("additionalDirectories")).stream())
            .toList();
    nextCall.model = flags.value("--model");
    nextCall.effort = flags.value("--effort");
    nextCall.access = access();
    nextCall.session = flags.value("--resume");
    if (nextCall.session.filter(name -> name.endsWith(".jsonl")).isPresent()) {
      List<String> rows = cli.read(nextCall.session.get()).lines().toList();
      nextCall.session = Optional.of(Json.parse(rows.get(0)).string("sessionId"));
      nextCall.forkLength = rows.size();
    }
    nextCall.fork = flags.has("--fork-session");
    nextCall.ephemeral = flags.has("--no-session-persistence");
    nextCall.instructions =
        flags
            .value("--append-system-prompt-file")
            .map(cli::read)
            .or(() -> flags.value("--append-system-prompt"))
            .orElse("");
    nextCall.schema = flags.value("--json-schema").map(this::schema);
    for (String config : flags.values("--mcp-config")) {
      cli.jsonOrFile(config)
          .get("mcpServers")
          .fields()
          .forEach((name, server) -> nextCall.addServer(name, server, "headers", this::expanded));
    }
  }

  private Json schema(String text) {
    Json schema = Json.parse(text);
    if (!schema.isObject() || schema.string("$schema").contains("2020-12")) {
      throw cli.reject(1, "Error: --json-schema is not a valid JSON Schema");
    }
    return schema;
  }

  private String expanded(String text) {
    return VARIABLE
        .matcher(text)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    cli.process.environment().getOrDefault(found.group(1), found.group())));
  }

  String mode() {
    return flags.value("--permission-mode").orElse("default");
  }

  private Access access() {
    if (mode().equals("bypassPermissions") || flags.has("--dangerously-skip-permissions")) {
      if (flags.has("--restricted")) {
        throw cli.reject(1, "Error: permissions cannot be bypassed with --restricted");
      }
      return Access.FULL;
    } else if (!flags.has("--restricted") && !isHeldBySettings()) {
      return Access.AS_CONFIGURED;
    }
    return mode().equals("acceptEdits") ? Access.WORKSPACE_WRITE : Access.READ_ONLY;
  }

  /** Whether nothing of the user's or the repository's configuration can run or write outside. */
  private boolean isHeldBySettings() {
    return flags.has("--tools")
        && flags.has("--strict-mcp-config")
        && (flags.has("--project-config-root")
            || names("--setting-sources").equals(List.of("user")))
        && settings.isTrue("disableAllHooks")
        && permissions.isTrue("blockWritesOutsideWorkingDirectories");
  }

  private List<String> names(String flag) {
    return flags.values(flag).stream().flatMap(list -> Stream.of(list.split("[, ]", -1))).toList();
  }

  List<String> tools() {
    return flags.has("--tools")
        ? names("--tools")
        : List.of("Bash", "Edit", "Grep", "Read", "Write");
  }

  /** Whether the model is offered this tool, which only a host can answer. */
  boolean offersAsking(String tool) {
    return flags.values("--permission-prompt-tool").contains("stdio")
        && !names("--disallowed-tools").contains(tool)
        && (!flags.has("--tools") || tools().contains(tool));
  }

  /** Whether the model is offered the action's tool at all. */
  boolean offers(Action action) {
    String tool = ClaudeTools.name(action);
    return !names("--disallowed-tools").contains(tool)
        && (action instanceof Action.Mcp mcp
            ? cli.isConnected(mcp.server())
            : tools().contains(tool));
  }

  Action.Rule rule(Action action, boolean risky, boolean hookAsks) {
    Access access = cli.nextCall.access;
    Workspace workspace = cli.nextCall.workspace();
    String tool = ClaudeTools.name(action);
    boolean outside = action.touched().filter(file -> !workspace.contains(file)).isPresent();
    if (!offers(action) || (outside && access.isConfined()) || listed("deny", tool)) {
      return Action.Rule.DENY;
    }
    boolean free;
    if (action instanceof Action.Mcp mcp) {
      free =
          names("--allowed-tools").stream()
              .anyMatch(Set.of(tool, "mcp__" + mcp.server())::contains);
    } else if (action instanceof Action.Change change) {
      free = access.isConfined() && workspace.mayWrite(access, change.file());
    } else {
      free = !(action instanceof Action.Shell);
    }
    free |=
        access == Access.FULL
            || (access == Access.AS_CONFIGURED && !risky)
            || listed("allow", tool);
    if (free && !hookAsks && !listed("ask", tool)) {
      return Action.Rule.ALLOW;
    }
    return flags.values("--permission-prompt-tool").contains("stdio") && !mode().equals("dontAsk")
        ? Action.Rule.ASK
        : Action.Rule.DENY;
  }

  private boolean listed(String effect, String tool) {
    return strings(permissions.list(effect)).contains(tool);
  }
}
