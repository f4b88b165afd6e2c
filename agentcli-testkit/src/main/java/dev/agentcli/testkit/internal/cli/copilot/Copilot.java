package dev.agentcli.testkit.internal.cli.copilot;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.cli.acp.AcpAgent;
import dev.agentcli.testkit.internal.relay.Connection;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Copilot CLI's {@code --acp}, with its own events beside the protocol's updates. */
public final class Copilot extends AcpAgent {
  private static final String VERSION = "1.0.102";
  private static final String DONE = "end_turn";
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");
  private static final Flags FLAGS =
      new Flags(
          """
          -v|--version -i|--interactive= --fleet -p|--prompt= --trust-folder -s|--silent
          --disable-client-telemetry --enable-memory --model= --reasoning-effort= --context= --auto-tier=
          --agent= -r|--resume=? --continue -n|--name= --session-id= --connect=? --allow-all-tools
          --allow-all-paths --disallow-temp-dir --banner --screen-reader --plain-diff -C= --log-dir=
          --extension-sdk-path= --log-level= --stream= --output-format= --share=? --share-gist --add-dir=
          --attachment= --disable-mcp-server= --disable-builtin-mcps --enable-all-github-mcp-tools
          --add-github-mcp-toolset= --add-github-mcp-tool= --plugin-dir= --additional-mcp-config=
          --mcp-github-auth= --allow-all-mcp-server-instructions --allow-tool=* --deny-tool=*
          --available-tools=* --excluded-tools=* --secret-env-vars=* --allow-url=* --deny-url=*
          --allow-all-urls --allow-all --yolo --max-autopilot-continues= --mode= --autopilot --plan
          --experimental --bash-env=? --mouse=? --acp --remote --remote-export --environment-host=
          --environment-compute-id= --dynamic-retrieval= --enable-mcp-server= --max-ai-credits=
          --assisted-approval --usage-output-file= --no-custom-instructions --no-auto-update --no-ask-user
          --no-color --no-experimental --no-bash-env --no-mouse --no-remote --no-remote-export
          --no-eager-powershell-resolution -h|--help ~--json
          """);

  private final Map<String, String> settings = new LinkedHashMap<>();
  private CopilotPlugin plugin = new CopilotPlugin(this, List.of());

  /** The tools and servers that the model gets, if not all. */
  private Optional<List<String>> available = Optional.empty();

  /** It counts tokens from the start of the process. */
  private Usage inProcess = Usage.UNKNOWN;

  private Usage requested = Usage.UNKNOWN;

  public Copilot(Connection process, FakeState state) {
    super(process, state);
  }

  @Override
  public Call open() throws InterruptedException {
    Flags.Parsed line;
    try {
      line = FLAGS.parse(process.arguments());
    } catch (Flags.Rejected e) {
      throw reject(1, "error: unexpected argument '" + e.word + "' found");
    }
    if (line.has("--help")) {
      throw answer(FLAGS.help("copilot [OPTIONS] [COMMAND]", "mcp"));
    } else if (line.has("--version")) {
      throw answer(
          "GitHub Copilot CLI " + VERSION + ".\nRun 'copilot update' to check for updates.");
    } else if (line.words().equals(List.of("mcp", "list"))) {
      throw answer(json("{'mcpServers':{}}"));
    } else if (!line.has("--acp") || !line.words().isEmpty()) {
      throw notImitated();
    }
    configure(line);
    return awaitPrompt(0);
  }

  private void configure(Flags.Parsed line) {
    settings.put("mode", "https://agentclientprotocol.com/protocol/session-modes#agent");
    settings.put("allow_all", line.has("--allow-all") || line.has("--yolo") ? "on" : "off");
    available = line.value("--available-tools").map(names -> List.of(names.split(",", -1)));
    nextCall.model = line.value("--model");
    nextCall.effort = line.value("--reasoning-effort");
    plugin = new CopilotPlugin(this, line.values("--plugin-dir"));
    for (String setting : line.values("--additional-mcp-config")) {
      jsonOrFile(setting.replaceFirst("^@", ""))
          .get("mcpServers")
          .fields()
          .forEach((name, server) -> nextCall.addServer(name, server, "headers", this::expand));
    }
    for (String folder : variable("COPILOT_CUSTOM_INSTRUCTIONS_DIRS").split(",", -1)) {
      String file = folder + "/host.instructions.md";
      if (!folder.isEmpty() && Files.exists(resolve(file))) {
        nextCall.instructions = read(file).replaceFirst("^# Instructions\n\n", "");
      }
    }
  }

  private String expand(String text) {
    return VARIABLE
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(variable(found.group(1))));
  }

  private String variable(String name) {
    return process.environment().getOrDefault(name, "");
  }

  @Override
  protected boolean isBuiltIn(String text) {
    return text.matches("/env|/compact");
  }

  @Override
  protected Json serve(String method, Json params) {
    return switch (method) {
      case "initialize" -> introduction("Copilot", VERSION, Json.object());
      case "session/new", "session/load" -> openSession(method, params);
      case "session/set_config_option" -> {
        settings.put(params.string("configId"), params.string("value"));
        yield configOptions(settings);
      }
      case "session/set_model" -> {
        nextCall.model = text(params, "modelId");
        yield Json.object();
      }
      case "session/prompt" -> {
        if (words(params).equals("/env")) {
          notice(plugin.listing());
        } else {
          chatWire().compacted();
          chat.remember(Sessions.Entry.Kind.COMPACTION, "");
        }
        yield Json.object("stopReason", DONE);
      }
      default -> throw notImitated("the method " + method);
    };
  }

  private Json openSession(String method, Json params) {
    enter(method, params, new Refusal(NOT_FOUND, "Resource not found"));
    brokenServer()
        .ifPresent(
            name ->
                event(
                    "session.mcp_server_status_changed",
                    Json.object("serverName", name, "status", "failed")));
    event(
        "session.skills_loaded",
        Json.object(
            "skills",
            state.commands.stream().map(command -> Json.object("name", command.name())).toList()));
    announceCommands();
    return configOptions(settings).with("sessionId", session);
  }

  void event(String type, Json data) {
    announce(
        "github.com/copilot/sessionEvent",
        Json.object("sessionId", session, "type", type, "data", data));
  }

  /** Copilot's own words come as the model's do, but with no event before them. */
  private void notice(String text) {
    update("agent_message_chunk", json("{'content':{'type':'text','text':$}}", text));
  }

  @Override
  protected CopilotChat chatWire() {
    return new CopilotChat(this);
  }

  @Override
  protected void delta(String piece) {
    event("assistant.message_delta", Json.object("deltaContent", piece));
    super.delta(piece);
  }

  private boolean offers(Action action) {
    String name = action instanceof Action.Mcp mcp ? mcp.server() : CopilotTool.of(action).name();
    return available.map(names -> names.contains(name)).orElse(true)
        && (!(action instanceof Action.Mcp) || isConnected(name));
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    if (!offers(action)) {
      return Action.Rule.DENY;
    }
    boolean asks =
        risky
            || (available.isPresent() && action instanceof Action.Change)
            || action.touched().filter(file -> !nextCall.workspace().contains(file)).isPresent();
    return asks && "off".equals(settings.get("allow_all")) ? Action.Rule.ASK : Action.Rule.ALLOW;
  }

  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    finishResponse("tool_calls", false);
    CopilotTool tool = CopilotTool.of(action);
    String id = nextId("call_");
    Json started =
        Json.object("toolCallId", id, "toolName", tool.name(), "arguments", tool.input());
    event(
        "tool.execution_start",
        action instanceof Action.Mcp mcp ? started.with("mcpServerName", mcp.server()) : started);
    call = pending(id, tool.name(), action).with("rawInput", tool.input());
    update("tool_call", call);
  }

  @Override
  protected ToolDecision beforeTool(Action action) throws InterruptedException {
    return offers(action) ? plugin.ask(CopilotTool.of(action)) : ToolDecision.proceed();
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    Json raw = Json.object(effect.succeeded() ? "content" : "message", effect.output());
    if (effect.succeeded() && action instanceof Action.Shell shell) {
      raw = raw.with("contents", json("[{'type':'shell_exit','exitCode':$}]", shell.exitCode()));
    }
    update("tool_call_update", ending(action, effect).with("rawOutput", raw));
    nextStep();
    if (effect.status() != Action.Status.DECLINED) {
      estimateContext();
    }
  }

  @Override
  protected boolean stopsAtDenial() {
    return true;
  }

  /** The host's next prompt has it go on, and is no call. */
  @Override
  protected void afterDenial() throws InterruptedException {
    notice("Info: Operation cancelled by user");
    answerPrompt(DONE, inProcess);
    awaitPrompt(0);
    estimateContext();
  }

  @Override
  protected void start() {
    super.start();
    estimateContext();
  }

  /** It does so ahead of each request to the model, and each is longer than the last. */
  private void estimateContext() {
    requested = requested.plus(expected(false));
    update("usage_update", gauge(hasScriptedUsage() ? expected(true) : requested));
  }

  private void finishResponse(String reason, boolean last) {
    Usage usage = respond(last);
    inProcess = inProcess.plus(usage);
    event(
        "assistant.usage",
        json(
            "{'model':$,'inputTokens':$,'outputTokens':$,'cacheReadTokens':$,'cacheWriteTokens':$,'reasoningTokens':$,'finishReason':$}",
            nextCall.model.orElse("default"),
            input(usage) + cached(usage) + written(usage),
            output(usage) + thought(usage),
            cached(usage),
            written(usage),
            thought(usage),
            reason));
  }

  @Override
  protected void success() {
    finishResponse("stop", true);
    answerPrompt(DONE, inProcess);
  }

  @Override
  protected int aborted() {
    return answerPrompt("cancelled", inProcess);
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    switch (kind) {
      case SESSION_NOT_FOUND -> throw notAfterPrompt(kind);
      case OUTPUT_LIMIT -> {
        // It asks the model twice for the rest.
        for (int again = 0; again < 2; again++) {
          finishResponse("length", false);
          nextStep();
          estimateContext();
          delta("...");
        }
        finishResponse("length", true);
      }
      case REFUSED -> finishResponse("content_filter", true);
      default -> {
        ProviderError http = ProviderError.of(kind).retrying(retryAfter);
        event(
            "session.error",
            json(
                "{'errorType':'query','message':$,'statusCode':$}", http.message(), http.status()));
        notice("Error: " + http.message());
      }
    }
    answerPrompt(
        inProcess.hasFigures()
            ? Json.object("stopReason", DONE, "usage", counts(inProcess))
            : Json.object("stopReason", DONE));
    return 0;
  }

  /** The recorded responses are counted into this process's total. */
  @Override
  protected Optional<Json> restate(Json record) {
    Json event = record.get("params");
    if (event.string("type").equals("assistant.usage")) {
      Json data = event.get("data");
      inProcess =
          inProcess.plus(
              Usage.of(
                  data.integer("inputTokens").orElse(0), data.integer("outputTokens").orElse(0)));
    }
    return super.restate(
        record.get("result").get("usage").exists()
            ? record.with("result", record.get("result").with("usage", counts(inProcess)))
            : record);
  }
}
