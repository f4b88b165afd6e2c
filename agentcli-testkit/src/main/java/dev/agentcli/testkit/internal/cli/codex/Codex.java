package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Codex's {@code exec --json}. */
public final class Codex extends FakeCli {
  private static final String EVERYWHERE = "-c|--config= --enable= --disable= -h|--help ";
  private static final String SESSION =
      EVERYWHERE
          + """
          --cloud --env= --remote= --remote-auth-token-env= --strict-config -i|--image= -m|--model=
          --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --worktree
          """;
  private static final String NEW_SESSION =
      """
      --oss --local-provider= -p|--profile= -s|--sandbox=read-only,workspace-write,danger-full-access
      --approve-for-me -C|--cd= --add-dir= -V|--version
      """;
  private static final String HEADLESS =
      """
      --thread-source= --cyber-access-program= --skip-git-repo-check --trust --ephemeral
      --ignore-user-config --ignore-rules --output-schema= --json -o|--output-last-message=
      """;
  private static final Flags TOP =
      new Flags(
          SESSION + NEW_SESSION + "-a|--ask-for-approval= --search --no-alt-screen --no-daemon");
  private static final Flags EXEC = new Flags(SESSION + NEW_SESSION + HEADLESS + "--color=");
  private static final Flags RESUME = new Flags(SESSION + HEADLESS + "--last --all");
  private static final Flags FORK = new Flags(SESSION + HEADLESS);
  private static final Flags PROBE = new Flags(EVERYWHERE + "--json --bundled");

  private static final Set<String> COMMANDS =
      Set.of("exec", "login", "mcp", "debug", "features", "sandbox");
  private static final List<String> FEATURES =
      List.of(
          "apps",
          "browser_use",
          "computer_use",
          "goals",
          "hooks",
          "image_generation",
          "plugins",
          "shell_snapshot",
          "shell_tool",
          "skill_mcp_dependency_install",
          "unbounded_connection_retries");

  private Optional<String> named = Optional.empty();

  public Codex(Connection process, FakeState state) {
    super(process, state);
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      Flags.Parsed top = TOP.parse(process.arguments(), COMMANDS);
      if (top.has("--version")) {
        throw answer("codex-cli 0.177.4");
      } else if (top.has("--help")) {
        throw answer(
            TOP.help(
                "codex [OPTIONS] <COMMAND>",
                "exec",
                "login",
                "mcp",
                "debug",
                "features",
                "app-server"));
      } else if (top.words().indexOf("sandbox") == 0) {
        throw answer("");
      } else if (top.words().indexOf("exec") != 0) {
        throw probe(String.join(" ", PROBE.parse(top.words()).words()));
      }
      return exec(EXEC.parse(rest(top), Set.of("resume", "fork")));
    } catch (Flags.Rejected e) {
      throw reject(2, "error: unexpected argument '" + e.word + "' found");
    }
  }

  private static List<String> rest(Flags.Parsed parsed) {
    return parsed.words().subList(1, parsed.words().size());
  }

  private RuntimeException probe(String command) {
    return switch (command) {
      case "mcp list" -> answer("[]");
      case "features list" ->
          answer(
              FEATURES.stream()
                  .map(name -> name + "  stable  true")
                  .collect(Collectors.joining("\n")));
      case "debug prompt-input" ->
          answer(
              json(
                  "[{'role':'developer','content':[{'type':'input_text','text':$}]}]",
                  "`sandbox_mode` is `workspace-write`"));
      case "login status" -> reject(0, "API key configured");
      case "debug models" ->
          answer(
              json(
                  """
                  {'models':[{'slug':'gpt-5.5','display_name':'GPT-5.5','visibility':'list',
                    'default_reasoning_level':'medium','supported_reasoning_levels':
                    [{'effort':'low'},{'effort':'medium'},{'effort':'high'},{'effort':'xhigh'}]}]}
                  """));
      default -> notImitated();
    };
  }

  private Call exec(Flags.Parsed exec) throws InterruptedException {
    if (exec.has("--help")) {
      throw answer(EXEC.help("codex exec [OPTIONS] [PROMPT]", "resume", "fork"));
    }
    boolean fork = exec.words().indexOf("fork") == 0;
    Flags.Parsed flags = exec;
    if (fork || exec.words().indexOf("resume") == 0) {
      Flags own = fork ? FORK : RESUME;
      Flags.Parsed more = own.parse(rest(exec));
      if (more.has("--help")) {
        throw answer(own.help("codex exec " + exec.words().get(0) + " [OPTIONS] <SESSION_ID>"));
      }
      named = Optional.of(more.words().stream().findFirst().orElseThrow(this::notImitated));
      Map<String, List<String>> all = new HashMap<>(exec.flags());
      more.flags()
          .forEach(
              (flag, values) ->
                  all.put(
                      flag, Stream.concat(exec.values(flag).stream(), values.stream()).toList()));
      flags = new Flags.Parsed(all, rest(more));
    }
    if (!flags.has("--json") || !List.of("-").containsAll(flags.words())) {
      throw notImitated();
    }
    String prompt = process.readAll();
    if (prompt.isBlank()) {
      throw reject(1, "No prompt provided via stdin.");
    }
    nextCall.session = named;
    nextCall.fork = fork;
    nextCall.directory = PathText.resolve(process.directory(), flags.value("--cd").orElse(""));
    nextCall.extraDirectories = flags.values("--add-dir");
    nextCall.model = flags.value("--model");
    nextCall.effort = CodexParts.config(flags, "model_reasoning_effort");
    nextCall.access = access(flags);
    nextCall.ephemeral = flags.has("--ephemeral");
    nextCall.schema = flags.value("--output-schema").map(this::jsonOrFile);
    join(Sessions.newId());
    return nextCall.build(prompt);
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    return CodexParts.rule(this, action, risky, false);
  }

  private static Access access(Flags.Parsed flags) {
    // The user's allow rules would get past the sandbox.
    boolean confined = flags.has("--ignore-rules");
    if (flags.has("--dangerously-bypass-approvals-and-sandbox")) {
      return Access.FULL;
    }
    return switch (flags
        .value("--sandbox")
        .or(() -> CodexParts.config(flags, "sandbox_mode"))
        .orElse("")) {
      case "read-only" -> confined ? Access.READ_ONLY : Access.AS_CONFIGURED;
      case "workspace-write" -> confined ? Access.WORKSPACE_WRITE : Access.AS_CONFIGURED;
      case "danger-full-access" -> Access.FULL;
      default -> Access.AS_CONFIGURED;
    };
  }

  @Override
  protected void start() {
    print(json("{'type':'thread.started','thread_id':$}", session));
    print(json("{'type':'turn.started'}"));
  }

  @Override
  protected void message(String text) {
    item("completed", json("{'id':$,'type':'agent_message','text':$}", nextId("item_"), text));
  }

  @Override
  protected void reasoning(String text) {
    item("completed", json("{'id':$,'type':'reasoning','text':$}", nextId("item_"), text));
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    if (effect.status() == Action.Status.DENIED
        || (action instanceof Action.Change && !effect.succeeded())) {
      process.errorln(CodexParts.rejection(action));
    } else if (action instanceof Action.Change change) {
      Json item =
          json(
              "{'id':$,'type':'file_change','changes':[{'path':$,'kind':$}]}",
              nextId("item_"),
              change.file(),
              effect.status() == Action.Status.CREATED ? "add" : "update");
      item("started", item.with("status", "in_progress"));
      item("completed", item.with("status", "completed"));
    } else {
      int exitCode = CodexParts.exitCode(action, effect);
      Json item =
          json(
              """
            {'id':$,'type':'command_execution','command':$,'aggregated_output':'','exit_code':null,
             'status':'in_progress'}
            """,
              nextId("item_"),
              CodexParts.command(action));
      item("started", item);
      item(
          "completed",
          item.with("aggregated_output", effect.output())
              .with("exit_code", exitCode)
              .with("status", exitCode == 0 ? "completed" : "failed"));
    }
    respond(false);
  }

  private void item(String stage, Json item) {
    print(json("{'type':$,'item':$}", "item." + stage, item));
  }

  @Override
  protected void success() {
    respond(true);
    print(completion());
  }

  // Its counts are the whole thread's, and nested.
  private Json completion() {
    Usage total = total();
    return json(
        """
        {'type':'turn.completed','usage':{'input_tokens':$,'cached_input_tokens':$,
          'cache_write_input_tokens':$,'output_tokens':$,'reasoning_output_tokens':$}}
        """,
        input(total) + cached(total) + written(total),
        cached(total),
        written(total),
        output(total) + thought(total),
        thought(total));
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    if (!hasBegun()) {
      throw reject(1, "Error: thread/resume: " + CodexParts.obstacle(kind, named.orElse(session)));
    }
    String message = CodexParts.error(kind, retryAfter).message();
    print(json("{'type':'error','message':$}", message));
    print(json("{'type':'turn.failed','error':{'message':$}}", message));
    return 1;
  }

  @Override
  protected String sessionOf(Json record) {
    return record.string("thread_id");
  }

  @Override
  protected Optional<Json> restate(Json record) {
    if (!record.string("type").equals("turn.completed")) {
      return Optional.of(record);
    }
    count(CodexParts.disjoint(name -> record.get("usage").integer(name + "_tokens").orElse(0)));
    return Optional.of(record.with("usage", completion().get("usage")));
  }
}
