package dev.agentcli.testkit.internal.cli.gemini;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.text;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.cli.acp.AcpAgent;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Gemini CLI's {@code --acp}. */
public final class Gemini extends AcpAgent {
  static final String MODEL = "gemini-2.5-flash";
  private static final String VERSION = "0.72.0";
  private static final String SHELL = "run_shell_command";
  private static final Flags FLAGS =
      new Flags(
          """
          -d|--debug -m|--model= -p|--prompt= -i|--prompt-interactive= --skip-trust -w|--worktree=?
          -s|--sandbox -y|--yolo --approval-mode=default,auto_edit,yolo,plan --policy=* --admin-policy=*
          --acp --experimental-acp --allowed-mcp-server-names=* --allowed-tools=* -e|--extensions=*
          -l|--list-extensions --list-models -r|--resume=? --session-file= --session-id= --list-sessions
          --delete-session= --include-directories=* --screen-reader -o|--output-format= --raw-output
          --accept-raw-output-risk -v|--version -h|--help ~--record-responses=
          """);

  private GeminiFiles files = new GeminiFiles(this, Optional.empty());
  private GeminiPolicy policy = new GeminiPolicy("");
  private Optional<GeminiBash> bash = Optional.empty();
  private boolean yolo;

  /** Whether the fixture that is playing was recorded with a file of responses. */
  private boolean replaysResponses;

  public Gemini(Connection process, FakeState state) {
    super(process, state);
  }

  @Override
  public Call open() throws InterruptedException {
    Flags.Parsed line;
    try {
      line = FLAGS.parse(process.arguments());
    } catch (Flags.Rejected e) {
      throw reject(1, "Unknown argument: " + e.word);
    }
    if (line.has("--help")) {
      throw answer(FLAGS.help("gemini [options] [command]"));
    } else if (line.has("--version")) {
      throw answer(VERSION);
    } else if (!line.has("--acp") || !line.words().isEmpty()) {
      throw notImitated();
    }
    yolo = line.has("--yolo") || line.values("--approval-mode").contains("yolo");
    policy =
        new GeminiPolicy(
            line.values("--policy").stream().map(this::read).collect(Collectors.joining()));
    files = new GeminiFiles(this, line.value("--record-responses"));
    bash = GeminiBash.install(this);
    nextCall.model = line.value("--model");
    nextCall.extraDirectories = line.values("--include-directories");
    return awaitPrompt(0);
  }

  @Override
  protected boolean isBuiltIn(String text) {
    return false;
  }

  @Override
  protected Json serve(String method, Json params) {
    return switch (method) {
      case "initialize" -> introduction("gemini-cli", VERSION, Json.object());
      case "session/new", "session/load" -> {
        // A host loads the open session again to have another sign-in take effect.
        if (session.isEmpty() || !session.equals(params.string("sessionId"))) {
          enter(
              method,
              params,
              new Refusal(
                  INTERNAL, "Internal error", json("{'details':'Invalid session identifier'}")));
        }
        yield json(
            "{'sessionId':$,'models':{'currentModelId':$}}", session, nextCall.model.orElse(MODEL));
      }
      case "session/set_model" -> {
        nextCall.model = text(params, "modelId");
        yield Json.object();
      }
      default -> throw notImitated("the method " + method);
    };
  }

  @Override
  protected ChatWire chatWire() {
    return files;
  }

  private static String name(Action action) {
    if (action instanceof Action.Mcp mcp) {
      return "mcp_" + mcp.server() + "_" + mcp.tool();
    } else if (action instanceof Action.Change) {
      return action instanceof Action.Write ? "write_file" : "replace";
    }
    return action instanceof Action.Shell
        ? SHELL
        : action instanceof Action.Read ? "read_file" : "grep_search";
  }

  private boolean offers(Action action) {
    return !policy.of(name(action)).equals(Optional.of(Action.Rule.DENY))
        && (!(action instanceof Action.Mcp mcp) || isConnected(mcp.server()));
  }

  /** At every level, its file tools stay within its directories. */
  private boolean isOutside(Action action) {
    return action.touched().filter(file -> !nextCall.workspace().contains(file)).isPresent();
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    if (!offers(action) || isOutside(action)) {
      return Action.Rule.DENY;
    }
    return policy.of(name(action)).orElse(risky && !yolo ? Action.Rule.ASK : Action.Rule.ALLOW);
  }

  @Override
  protected void use(Action action, boolean risky) throws InterruptedException {
    if (bash.isEmpty() || !(action instanceof Action.Shell shell) || !offers(action)) {
      super.use(action, risky);
      return;
    }
    // The host allows this by itself, and decides when its script asks.
    toolStarts(action, Action.Rule.ASK);
    if (denial(call(question(action))).isPresent()) {
      tool(action, Action.Effect.DENIED);
    } else {
      Action.Shell ran = bash.get().run(shell, risky);
      tool(ran, new Action.Effect(Action.Status.DONE, ran.output()));
    }
  }

  /** It sends no input. The name starts the id, and a command is its call's title. */
  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    finishResponse("STOP", false);
    String title = name(action);
    if (action instanceof Action.Shell shell) {
      title = shell.command();
    } else if (action instanceof Action.Search search) {
      title = "'" + search.pattern() + "' within ./";
    } else if (action instanceof Action.Mcp mcp && mcp.input().get("command").exists()) {
      title = mcp.input().string("command");
    }
    call = pending(nextId(name(action) + "__call_"), title, action);
    if (rule != Action.Rule.DENY) {
      update("tool_call", rule == Action.Rule.ASK ? call : call.with("status", "in_progress"));
    }
  }

  /** It says nothing of a call of a tool that it has not offered. */
  @Override
  protected void tool(Action action, Action.Effect effect) {
    if (offers(action)) {
      Json end = ending(action, effect).with("kind", call.get("kind"));
      if (effect.equals(Action.Effect.DENIED) && isOutside(action)) {
        end = end.with("content", textContent("Path not in workspace"));
      } else if (effect.succeeded()
          && (action instanceof Action.Read || action instanceof Action.Search)) {
        // The host is not shown what was read or found. Here it still makes a record large.
        end = end.with("content", List.of()).with("rawOutput", effect.output());
      }
      update("tool_call_update", end);
      if (effect.succeeded() && action instanceof Action.Shell shell) {
        String code = shell.exitCode() == 0 ? "" : "\nExit Code: " + shell.exitCode();
        files.toldOf(
            call.string("toolCallId"),
            "Output: " + effect.output() + code + "\nProcess Group PGID: 1");
      }
    }
    nextStep();
  }

  private void finishResponse(String reason, boolean last) {
    Usage usage = respond(last);
    files.responded(usage, reason);
    update("usage_update", gauge(usage));
  }

  private int stop(String finishReason) {
    finishResponse(finishReason, true);
    return answerPrompt("end_turn", used);
  }

  @Override
  protected void success() {
    stop("STOP");
  }

  @Override
  protected int aborted() {
    answerPrompt(Json.object("stopReason", "cancelled"));
    return 0;
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    return switch (kind) {
      case SESSION_NOT_FOUND -> throw notAfterPrompt(kind);
      case OUTPUT_LIMIT -> stop("MAX_TOKENS");
      case REFUSED -> stop("SAFETY");
      default -> {
        ProviderError http = ProviderError.of(kind).retrying(retryAfter);
        refusePrompt(new Refusal(http.status(), http.body()));
        yield 0;
      }
    };
  }

  @Override
  protected void replayStarts(Transcript recorded, List<Transcript.Entry> turn) {
    replaysResponses =
        recorded.arguments().stream().anyMatch(word -> word.startsWith("--record-responses"));
    if (!replaysResponses) {
      files.respondedAsIn(turn);
    }
  }

  @Override
  protected void replayedFile(String text) {
    if (replaysResponses) {
      files.recorded(text);
    }
  }

  /** A fixture has no transcript, and a host would wait for each command to be saved in it. */
  @Override
  protected Optional<Json> restate(Json record) {
    Optional<Json> own = super.restate(record);
    own.map(json -> json.get("params").get("update"))
        .filter(
            update ->
                update.string("kind").equals("execute")
                    && update.string("status").equals("completed"))
        .ifPresent(update -> files.toldOf(update.string("toolCallId"), ""));
    return own;
  }
}
