package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.cost;
import static dev.agentcli.testkit.internal.cli.Wire.costing;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.RpcServer;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Either OpenCode's {@code acp}, with one session. */
public final class OpenCodeAcp extends RpcServer {
  private static final int INVALID_PARAMS = -32602;
  private static final String COMPACT = "/compact";
  private static final int INTERNAL = -32603;
  private static final Flags FIRST =
      new Flags(
          "--print-logs --log-level=DEBUG,INFO,WARN,ERROR --pure --port= --hostname= --mdns --mdns-domain= --cors=* --cwd=");
  private static final Flags SECOND = new Flags("--print-logs --log-level=");

  private final boolean first;
  private final OpenCodeConfig config;
  private final Map<String, String> settings = new LinkedHashMap<>();
  private boolean doomed;

  /** Sets this turn's ids apart from those of the others, recorded ones included. */
  private String turn = "";

  private String messageId = "";
  private boolean stepHasText;
  private Json call = Json.MISSING;
  private Usage lastStep = Usage.UNKNOWN;
  private BigDecimal recordedCost = BigDecimal.ZERO;

  /** Version 2 counts a fork's cost from nothing. */
  private BigDecimal costOfSource = BigDecimal.ZERO;

  public OpenCodeAcp(Connection process, FakeState state, boolean first) {
    super(process, state, Json.object("jsonrpc", "2.0"));
    this.first = first;
    config = new OpenCodeConfig(this, first);
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      if ((first ? FIRST : SECOND).parse(process.arguments()).words().size() > 1) {
        throw notImitated();
      }
    } catch (Flags.Rejected e) {
      throw reject(1, "Unrecognized flag: " + e.word + " in command opencode acp");
    }
    chatWire().saveCommands(state);
    return awaitPrompt(0);
  }

  @Override
  protected Role role(String method, Json params) {
    return switch (method) {
      // Version 1 takes a slash for a command, and does nothing on one that it does not know.
      case "session/prompt" ->
          words(params).equals(COMPACT) || (first && words(params).strip().startsWith("/"))
              ? Role.OTHER
              : Role.PROMPT;
      case "session/cancel" -> Role.INTERRUPT;
      case "elicitation/create" -> Role.CALL;
      case "session/request_permission" -> Role.QUESTION;
      default -> Role.OTHER;
    };
  }

  @Override
  protected boolean ends(Json prompt, Json record) {
    return role(record) == Role.ANSWER && requestId(record).equals(requestId(prompt));
  }

  @Override
  protected Json serve(String method, Json params) {
    return switch (method) {
      case "initialize" ->
          json(
              """
              {'protocolVersion':1,'agentCapabilities':{'loadSession':true,'mcpCapabilities':{'http':true},
                'promptCapabilities':{'embeddedContext':true,'image':true},
                'sessionCapabilities':{'close':{},'fork':{},'list':{},'resume':{}}},
               'agentInfo':{'name':'OpenCode','version':$}}
              """,
              first ? OpenCode1.VERSION : OpenCode2.VERSION);
      case "session/new", "session/resume", "session/load", "session/fork" ->
          openSession(method, params);
      case "session/list" -> {
        Json fork = config.pluginSettings().get("fork");
        if (!first || !fork.exists()) {
          throw notImitated("the method " + method);
        }
        announce(
            "_agentcli/forked",
            OpenCode.fork(sessions, fork.string("session"), fork.string("before")));
        yield json("{'sessions':[]}");
      }
      case "session/set_config_option" -> {
        announceCommands();
        yield choose(params.string("configId"), params.string("value"));
      }
      case "session/prompt" -> {
        if (words(params).equals(COMPACT)) {
          chatWire().compacted();
          chat.remember(Sessions.Entry.Kind.COMPACTION, "");
        }
        yield json("{'stopReason':'end_turn'}");
      }
      default -> throw notImitated("the method " + method);
    };
  }

  private Json openSession(String method, Json params) {
    if (!session.isEmpty()) {
      throw notImitated("a second session in one process");
    } else if (!PathText.parse(params.string("cwd")).isAbsolute()
        || !params.get("mcpServers").exists()) {
      throw new Refusal(INVALID_PARAMS, "Invalid params");
    }
    Optional<Sessions.Cut> cut = sessions.takeCut(params.string("sessionId"));
    nextCall.session = cut.map(Sessions.Cut::source).or(() -> text(params, "sessionId"));
    cut.ifPresent(made -> nextCall.forkLength = made.length());
    if (!method.equals("session/new") && obstacle(nextCall.session.orElse("")).isPresent()) {
      throw first
          ? new Refusal(
              INTERNAL, "Internal error: OpenCode service failure", json("{'service':'session'}"))
          : new Refusal(
              INVALID_PARAMS, "Invalid params: session not found: " + params.string("sessionId"));
    }
    nextCall.fork = method.equals("session/fork") || cut.isPresent();
    nextCall.directory = PathText.parse(params.string("cwd"));
    params.list("mcpServers").forEach(this::addServer);
    doomed = config.logBrokenServer();
    config.hook().announce();
    join(cut.isPresent() ? params.string("sessionId") : Sessions.newOpenCodeId());
    if (!first && nextCall.fork) {
      costOfSource = cost(total());
    }
    save();
    if (method.equals("session/load")) {
      chatWire().replayHistory();
    }
    choose("model", OpenCode.MODEL);
    choose("effort", first ? OpenCode.VARIANTS.get(0) : "default");
    return choose("mode", config.defaultAgent()).with("sessionId", session);
  }

  private void addServer(Json server) {
    String url = server.string("url");
    nextCall.addServer(
        server.string("name"),
        url,
        Stream.concat(Stream.of(server.string("command")), strings(server.list("args")).stream())
            .toList(),
        server.list(url.isEmpty() ? "env" : "headers").stream()
            .collect(Collectors.toMap(pair -> pair.string("name"), pair -> pair.string("value"))));
  }

  /** Any model will do, so that an application can name its own. */
  private Json choose(String option, String value) {
    if (option.equals("model")) {
      nextCall.model = Optional.of(value);
    } else if (option.equals("effort")
        && (value.equals("default") || OpenCode.VARIANTS.contains(value))) {
      nextCall.effort = Optional.of(value).filter(OpenCode.VARIANTS::contains);
    } else if (option.equals("mode") && config.agents().contains(value)) {
      config.use(value, false);
    } else {
      throw new Refusal(INVALID_PARAMS, "Invalid params: " + option + " not found: " + value);
    }
    settings.put(option, value);
    return Json.object(
        "configOptions",
        settings.entrySet().stream()
            .map(
                setting ->
                    json(
                        "{'id':$,'category':$,'type':'select','currentValue':$}",
                        setting.getKey(),
                        setting.getKey().replace("effort", "thought_level"),
                        setting.getValue()))
            .toList());
  }

  @Override
  protected boolean awaitsEnd() {
    return doomed;
  }

  @Override
  protected String prompt(Json params) {
    if (session.isEmpty() || !params.string("sessionId").equals(session)) {
      throw new Refusal(
          INVALID_PARAMS, "Invalid params: session not found: " + params.string("sessionId"));
    }
    turn = nextId("_t");
    messageId = nextId("msg_");
    stepHasText = false;
    lastStep = Usage.UNKNOWN;
    params.list("prompt").stream()
        .filter(block -> block.string("type").equals("image"))
        .forEach(image -> nextCall.attach("", image.string("data")));
    return words(params);
  }

  private static String words(Json params) {
    return params.list("prompt").stream()
        .map(block -> block.string("text"))
        .collect(Collectors.joining());
  }

  @Override
  protected void start() {
    // Nothing marks a turn's start, but a host may take a warm process that ends in silence for one
    // that was dead already, and run the turn again.
    announceCommands();
  }

  private void announceCommands() {
    update("available_commands_update", json("{'availableCommands':[]}"));
  }

  @Override
  protected OpenCodeChat chatWire() {
    return new OpenCodeChat(this, config.pluginSettings(), first);
  }

  void update(String type, Json fields) {
    announce(
        "session/update",
        Json.object(
            "sessionId", session, "update", merged(Json.object("sessionUpdate", type), fields)));
  }

  // The protocol has no end of a message. Short of a tool call, only a plan sets two apart.
  @Override
  protected void messageStarts() {
    if (stepHasText) {
      update("plan", json("{'entries':[]}"));
    }
    stepHasText = true;
  }

  @Override
  protected void delta(String piece) {
    update(
        "agent_message_chunk",
        json("{'messageId':$,'content':{'type':'text','text':$}}", messageId, piece));
  }

  @Override
  protected void message(String text) {}

  @Override
  protected void reasoning(String text) {
    update(
        "agent_thought_chunk",
        json("{'messageId':$,'content':{'type':'text','text':$}}", nextId("prt_"), text));
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    return config.rule(action, risky);
  }

  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    OpenCodeTool tool = new OpenCodeTool(action, first);
    call =
        json(
            "{'toolCallId':$,'title':$,'kind':$,'status':'pending','locations':[],'rawInput':{}}",
            nextId("call_"),
            tool.name(),
            tool.kind());
    update("tool_call", first ? call : call.with("name", tool.name()));
    call =
        call.with("rawInput", tool.arguments())
            .with(
                "locations",
                action.touched().stream().map(file -> Json.object("path", file)).toList());
    update("tool_call_update", call.with("status", "in_progress"));
  }

  @Override
  protected ToolDecision beforeTool(Action action) throws InterruptedException {
    return config.offers(action)
        ? config.hook().ask(new OpenCodeTool(action, first), call.get("toolCallId"))
        : ToolDecision.proceed();
  }

  @Override
  protected Json question(Action action) {
    Json about = call;
    if (action instanceof Action.Change change) {
      about =
          call.with(
              "content",
              json(
                  "[{'type':'diff','path':$,'oldText':$,'newText':$}]",
                  change.file(),
                  change.oldText(),
                  change.newText()));
    }
    return request(
        "session/request_permission",
        json(
            """
            {'sessionId':$,'toolCall':$,'options':[{'optionId':'once','kind':'allow_once','name':'Allow once'},
              {'optionId':'always','kind':'allow_always','name':'Always allow'},
              {'optionId':'reject','kind':'reject_once','name':'Reject'}]}
            """,
            session,
            about));
  }

  @Override
  protected Optional<String> denial(Json answer) {
    return answer.get("result").get("outcome").string("optionId").matches("once|always")
        ? Optional.empty()
        : Optional.of("");
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    OpenCodeTool tool = new OpenCodeTool(action, first);
    String report = tool.report(effect, config.offers(action));
    update(
        "tool_call_update",
        json(
            "{'toolCallId':$,'status':$,'content':[{'type':'content','content':{'type':'text','text':$}}],'rawOutput':$}",
            call.get("toolCallId"),
            effect.succeeded() ? "completed" : "failed",
            report,
            effect.succeeded()
                ? Json.object("metadata", tool.metadata(effect))
                : Json.object("error", report)));
    finishStep("tool-calls", false);
    messageId = nextId("msg_");
    stepHasText = false;
  }

  /** Counts a response, of which the host's plugin tells. */
  private void finishStep(String reason, boolean last) {
    lastStep = respond(last);
    if (first) {
      announce("_agentcli/step", OpenCode.step(reason, lastStep).with("messageID", messageId));
    } else if (config.isCapped() && !last) {
      process.errorln(
          Json.object("jsonrpc", "2.0", "method", "_agentcli/step")
              .with("params", OpenCode.step(reason, lastStep))
              .toString());
    }
  }

  private void reportCost() {
    if (total().hasFigures()) {
      update(
          "usage_update",
          json(
              "{'used':$,'size':$,'cost':{'amount':$,'currency':'USD'}}",
              // Version 1 leaves out the output.
              lastStep.totalTokens().orElse(0) - (first ? output(lastStep) + thought(lastStep) : 0),
              chat.contextLimit,
              cost(total()).subtract(costOfSource)));
    }
  }

  private int stop(String reason) {
    reportCost();
    Usage usage = first ? lastStep : used;
    Json counts =
        json(
            "{'inputTokens':$,'outputTokens':$,'totalTokens':$,'thoughtTokens':$,'cachedReadTokens':$,'cachedWriteTokens':$}",
            input(usage),
            output(usage),
            usage.totalTokens().orElse(0),
            thought(usage),
            cached(usage),
            written(usage));
    answerPrompt(Json.object("stopReason", reason, "usage", counts));
    return 0;
  }

  @Override
  protected void success() {
    finishStep("stop", true);
    stop("end_turn");
  }

  @Override
  protected int aborted() {
    return stop("cancelled");
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    OpenCode.ProviderError http = OpenCode.ProviderError.of(kind);
    switch (kind) {
      case SESSION_NOT_FOUND ->
          refusePrompt(new Refusal(INVALID_PARAMS, "Invalid params: session not found"));
      case PERMISSION_DENIED -> {
        return endAtDenial();
      }
      case REFUSED -> {
        finishStep("content-filter", true);
        return stop("refusal");
      }
      case OUTPUT_LIMIT -> {
        if (first) {
          finishStep("length", true);
          return stop("end_turn");
        }
        refuseTurn("Response still truncated", "output-limit");
      }
      case CONTEXT_OVERFLOW ->
          refuseTurn(http.message(), first ? "ContextOverflowError" : http.type());
      case AUTHENTICATION -> {
        if (first) {
          refuseTurn(http.message(), "APIError");
        } else {
          refusePrompt(
              new Refusal(-32000, "Authentication required: provider authentication required"));
        }
      }
      default -> {
        if (first) {
          announce("_agentcli/error", OpenCode1.apiError(http, retryAfter));
        }
        refuseTurn(http.message(), first ? "APIError" : http.type());
      }
    }
    return 0;
  }

  /** Asks to run a command, and says nothing more. */
  private int endAtDenial() {
    Action command = new Action.Shell("denied", "", 0);
    toolStarts(command, Action.Rule.ASK);
    try {
      tool(command, ask(command));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return stop("end_turn");
  }

  private void refuseTurn(String message, String name) {
    if (first) {
      reportCost();
    }
    refusePrompt(
        new Refusal(
            INTERNAL,
            "Internal error: " + message,
            json("{'service':'session','errorName':$}", name)));
  }

  @Override
  protected int breakDown(Failure.Kind kind) {
    if (kind == Failure.Kind.PROTOCOL) {
      refuse(Json.MISSING, new Refusal(-32700, "Parse error"));
    } else {
      refusePrompt(new Refusal(INTERNAL, "Internal error: the script has the CLI fail"));
    }
    return 0;
  }

  @Override
  protected String sessionOf(Json record) {
    return record.get("params").string("sessionId");
  }

  /** Messages and calls get ids of this turn's own, and the cost is added to this session's. */
  @Override
  protected Optional<Json> restate(Json record) {
    Json own = record;
    for (String part : List.of("update", "toolCall")) {
      for (String field : List.of("messageId", "toolCallId")) {
        String id = record.get("params").get(part).string(field);
        own =
            id.isEmpty() ? own : merged(own, json("{'params':{$:{$:$}}}", part, field, id + turn));
      }
    }
    String reported = record.get("params").string("messageID");
    if (!reported.isEmpty()) {
      own = merged(own, json("{'params':{'messageID':$}}", reported + turn));
    }
    Optional<BigDecimal> amount = record.get("params").get("update").get("cost").decimal("amount");
    if (amount.isPresent()) {
      // A total that has not grown is the first of another replay.
      count(
          costing(
              amount.get().compareTo(recordedCost) > 0
                  ? amount.get().subtract(recordedCost)
                  : amount.get()));
      recordedCost = amount.get();
      own =
          merged(
              own,
              json(
                  "{'params':{'update':{'cost':{'amount':$}}}}",
                  cost(total()).subtract(costOfSource)));
    }
    return Optional.of(own);
  }
}
