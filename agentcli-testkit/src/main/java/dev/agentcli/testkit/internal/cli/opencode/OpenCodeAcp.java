package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.cost;
import static dev.agentcli.testkit.internal.cli.Wire.costing;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;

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
import java.math.BigDecimal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Either OpenCode's {@code acp}, with one session. */
public final class OpenCodeAcp extends AcpAgent {
  private static final String COMPACT = "/compact";
  private static final Flags FIRST =
      new Flags(
          "--print-logs --log-level=DEBUG,INFO,WARN,ERROR --pure --port= --hostname= --mdns --mdns-domain= --cors=* --cwd=");
  private static final Flags SECOND = new Flags("--print-logs --log-level=");

  private final boolean first;
  private final OpenCodeConfig config;
  private final Map<String, String> settings = new LinkedHashMap<>();
  private boolean doomed;

  private Usage lastStep = Usage.UNKNOWN;
  private BigDecimal recordedCost = BigDecimal.ZERO;

  /** Version 2 counts a fork's cost from nothing. */
  private BigDecimal costOfSource = BigDecimal.ZERO;

  public OpenCodeAcp(Connection process, FakeState state, boolean first) {
    super(process, state);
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

  // Version 1 takes a slash for a command, and does nothing on one that it does not know.
  @Override
  protected boolean isBuiltIn(String text) {
    return text.equals(COMPACT) || (first && text.strip().startsWith("/"));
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
    }
    noteOpening(params);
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
    doomed = config.logBrokenServer();
    config.hook().announce();
    join(cut.isPresent() ? params.string("sessionId") : Sessions.newOpenCodeId());
    if (!first && nextCall.fork) {
      costOfSource = cost(total());
    }
    save();
    if (method.equals("session/load")) {
      replayHistory();
    }
    choose("model", OpenCode.MODEL);
    choose("effort", first ? OpenCode.VARIANTS.get(0) : "default");
    return choose("mode", config.defaultAgent()).with("sessionId", session);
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
    return configOptions(settings);
  }

  @Override
  protected boolean awaitsEnd() {
    return doomed;
  }

  @Override
  protected String prompt(Json params) {
    lastStep = Usage.UNKNOWN;
    return super.prompt(params);
  }

  @Override
  protected void announceCommands() {
    update("available_commands_update", json("{'availableCommands':[]}"));
  }

  @Override
  protected OpenCodeChat chatWire() {
    return new OpenCodeChat(this, config.pluginSettings(), first);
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
    nextStep();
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
    return answerPrompt(reason, first ? lastStep : used);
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
    ProviderError http = ProviderError.of(kind);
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
          refuseTurn(http.message(), first ? "ContextOverflowError" : OpenCode.type(http));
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
        refuseTurn(http.message(), first ? "APIError" : OpenCode.type(http));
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

  /** Messages and calls get ids of this turn's own, and the cost is added to this session's. */
  @Override
  protected Optional<Json> restate(Json record) {
    Json own = super.restate(record).orElseThrow();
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
