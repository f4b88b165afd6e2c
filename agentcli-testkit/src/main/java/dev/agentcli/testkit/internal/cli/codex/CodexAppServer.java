package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;
import static java.util.Objects.requireNonNull;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.HostClient;
import dev.agentcli.testkit.internal.cli.RpcServer;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Codex's {@code app-server}, with one thread. */
public final class CodexAppServer extends RpcServer {
  private static final int INVALID = -32600;
  private static final Flags FLAGS =
      new Flags(
          "-c|--config= --enable= --disable= --strict-config --stdio --analytics-default-enabled");

  private final CodexChat chatWire = new CodexChat(this);
  private Flags.Parsed flags = FLAGS.parse(List.of());
  private @Nullable CodexThread thread;
  private Json client = Json.MISSING;
  private String turnId = "";
  private String recordedTurnId = "";

  /** The message or the tool call that has started. */
  private Json item = Json.MISSING;

  public CodexAppServer(Connection process, FakeState state) {
    super(process, state, Json.object());
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      flags = FLAGS.parse(process.arguments());
    } catch (Flags.Rejected e) {
      throw reject(2, "error: unexpected argument '" + e.word + "' found");
    }
    if (flags.words().size() > 1) {
      throw notImitated();
    }
    return awaitPrompt(0);
  }

  @Override
  protected Role role(String method, Json params) {
    return switch (method) {
      case "turn/start" -> Role.PROMPT;
      case "turn/interrupt" -> Role.INTERRUPT;
      case "item/tool/requestUserInput" -> Role.CALL;
      default -> method.endsWith("/requestApproval") ? Role.QUESTION : Role.OTHER;
    };
  }

  @Override
  protected boolean ends(Json prompt, Json record) {
    return record.string("method").equals("turn/completed");
  }

  @Override
  protected Json serve(String method, Json params) {
    if (method.equals("initialize")) {
      client = params;
      return json("{'userAgent':'agentcli/0.177.4'}");
    } else if (!client.get("clientInfo").isObject()) {
      throw new Refusal(INVALID, "Not initialized");
    }
    return switch (method) {
      case "account/login/start" -> json("{'type':'apiKey'}");
      case "config/read" -> json("{'config':{},'origins':{},'layers':[]}");
      case "mcpServerStatus/list" ->
          json("{'data':[{'name':$,'runtimeStatus':'connected'}]}", params.get("serverName"));
      case "hooks/list" ->
          json(
              "{'data':[{'hooks':[{'key':$,'currentHash':$,'source':'sessionFlags','tool':$}]}]}",
              CodexHookCall.KEY,
              CodexHookCall.HASH,
              hook("tool"));
      case "skills/list" -> json("{'data':[{'cwd':$,'skills':$}]}", nextCall.directory, skills());
      case "thread/list", "thread/read", "thread/turns/list", "thread/delete" ->
          new CodexSessions(sessions).serve(method, params);
      case "thread/compact/start" -> compact();
      case "turn/steer" -> throw new Refusal(INVALID, "no active turn to steer");
      case "thread/start", "thread/resume", "thread/fork" -> openThread(method, params);
      case "turn/interrupt", "thread/backgroundTerminals/clean", "thread/settings/update" ->
          Json.object();
      default -> throw notImitated("the method " + method);
    };
  }

  private List<Json> skills() {
    return state.commands.stream()
        .map(
            skill ->
                json(
                    "{'name':$,'description':$,'scope':'system','enabled':true,'path':$}",
                    skill.name(),
                    skill.description(),
                    PathText.resolve(state.home.get(), "skills/" + skill.name() + "/SKILL.md")))
        .toList();
  }

  /** It is a turn of its own, which takes no script. */
  private Json compact() {
    turnId = UUID.randomUUID().toString();
    save();
    announce("turn/started", Json.object("threadId", session, "turn", turn("inProgress")));
    chatWire.compacted();
    chat.remember(Sessions.Entry.Kind.COMPACTION, "");
    complete(turn("completed"));
    return Json.object();
  }

  @Override
  protected ChatWire chatWire() {
    return chatWire;
  }

  boolean mayAskTheUser() {
    return requireNonNull(thread).mayAskTheUser();
  }

  void wholeItem(Json fields) {
    startItem(fields);
    endItem(Json.object());
  }

  private Json openThread(String method, Json params) {
    if (thread != null) {
      throw notImitated("a second thread in one process");
    } else if (params.get("permissions").exists()
        && !client.get("capabilities").isTrue("experimentalApi")) {
      throw new Refusal(INVALID, method + ".permissions requires experimentalApi capability");
    }
    CodexThread opened = new CodexThread(params, nextCall);
    if (!method.equals("thread/start")) {
      String id = params.string("threadId");
      obstacle(id)
          .ifPresent(
              kind -> {
                throw new Refusal(INVALID, CodexParts.obstacle(kind, id));
              });
    }
    brokenServer()
        .filter(opened::requires)
        .ifPresent(
            name -> {
              throw new Refusal(
                  -32603,
                  "error creating thread: required MCP servers failed to initialize: "
                      + name
                      + ": connection closed");
            });
    thread = opened;
    nextCall.fork = method.equals("thread/fork");
    nextCall.forkLength = new CodexSessions(sessions).forkLength(params);
    join(Sessions.newId());
    return opened.describe(session, nextCall);
  }

  @Override
  protected String prompt(Json params) {
    if (thread == null || !params.string("threadId").equals(session)) {
      throw new Refusal(INVALID, "thread not found: " + params.string("threadId"));
    }
    turnId = UUID.randomUUID().toString();
    recordedTurnId = "";
    nextCall.schema = Optional.of(params.get("outputSchema")).filter(Json::exists);
    nextCall.model = text(params, "model").or(() -> nextCall.model);
    nextCall.effort = text(params, "effort").or(() -> nextCall.effort);
    StringBuilder prompt = new StringBuilder();
    for (Json part : params.list("input")) {
      switch (part.string("type")) {
        case "text" -> prompt.append(part.string("text"));
        case "skill" -> {}
        case "image" -> nextCall.attach("", part.string("url").replaceFirst("^data:[^,]*,", ""));
        default -> throw notImitated("an input of the type " + part.get("type"));
      }
    }
    return prompt.toString();
  }

  private Json turn(String status) {
    return json("{'id':$,'rootTurnId':$,'items':[],'status':$}", turnId, turnId, status);
  }

  @Override
  protected void start() {
    answerPrompt(Json.object("turn", turn("inProgress")));
    announce("turn/started", Json.object("threadId", session, "turn", turn("inProgress")));
  }

  Json inTurn(Json params) {
    return params.with("threadId", session).with("turnId", turnId);
  }

  private void startItem(Json fields) {
    item = fields.with("id", nextId("item_"));
    announce("item/started", inTurn(Json.object("item", item)));
  }

  private void endItem(Json changes) {
    announce("item/completed", inTurn(Json.object("item", merged(item, changes))));
  }

  @Override
  protected void messageStarts() {
    startItem(json("{'type':'agentMessage','text':''}"));
  }

  @Override
  protected void delta(String piece) {
    announce(
        "item/agentMessage/delta", inTurn(json("{'itemId':$,'delta':$}", item.get("id"), piece)));
  }

  @Override
  protected void message(String text) {
    endItem(Json.object("text", text));
  }

  @Override
  protected void reasoning(String text) {
    startItem(json("{'type':'reasoning','summary':[],'content':[]}"));
    announce(
        "item/reasoning/summaryTextDelta",
        inTurn(json("{'itemId':$,'delta':$,'summaryIndex':0}", item.get("id"), text)));
    endItem(Json.object("summary", List.of(text)));
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    CodexThread settings = requireNonNull(thread);
    if (flags.values("--disable").contains("shell_tool")
        && !(action instanceof Action.Change || action instanceof Action.Mcp)) {
      return Action.Rule.DENY;
    }
    return action instanceof Action.Read read
            && settings.confinesReads()
            && !nextCall.workspace().contains(read.file())
        ? Action.Rule.DENY
        : CodexParts.rule(this, action, risky, settings.mayAsk());
  }

  /** A field of the hook that the flags define, or "". */
  private String hook(String field) {
    Matcher value =
        Pattern.compile("\"" + field + "\"=\"([^\"]*)\"")
            .matcher(CodexParts.config(flags, "hooks.PreToolUse").orElse(""));
    return value.find() ? value.group(1) : "";
  }

  @Override
  protected boolean startsToolsBeforeHook() {
    return false;
  }

  @Override
  protected ToolDecision beforeTool(Action action) throws InterruptedException {
    if (!requireNonNull(thread).trustsHook()) {
      return ToolDecision.proceed();
    }
    Json event =
        CodexHookCall.event(action)
            .with("tool_use_id", nextId("call_"))
            .with("turn_id", turnId)
            .with("cwd", nextCall.directory);
    McpServer.Http server = nextCall.httpServer(hook("server")).orElseThrow();
    return CodexHookCall.decision(action, await(HostClient.call(server, hook("tool"), event)));
  }

  /** Such a call has no item. */
  @Override
  protected void stoppedByHook(Action action, String reason) {
    reportUsage(false);
  }

  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    if (rule == Action.Rule.DENY && !(action instanceof Action.Read)) {
      return;
    }
    Json fields;
    if (action instanceof Action.Change change) {
      boolean adds = !Files.exists(change.file());
      fields =
          json(
              "{'type':'fileChange','changes':[{'path':$,'kind':{'type':$},'diff':$}]}",
              change.file(),
              adds ? "add" : "update",
              adds && change instanceof Action.Write write ? write.content() : change.hunk());
    } else if (action instanceof Action.Mcp mcp) {
      fields =
          json(
              "{'type':'mcpToolCall','server':$,'tool':$,'arguments':$}",
              mcp.server(),
              mcp.tool(),
              mcp.input());
    } else {
      fields =
          json(
              "{'type':'commandExecution','command':$,'cwd':$}",
              CodexParts.command(action),
              nextCall.directory);
    }
    startItem(fields.with("status", "inProgress"));
  }

  @Override
  protected Json question(Action action) {
    Json params = inTurn(Json.object("itemId", item.get("id")));
    return action instanceof Action.Change
        ? request("item/fileChange/requestApproval", params)
        : request(
            "item/commandExecution/requestApproval",
            params
                .with("kind", "command")
                .with("command", item.get("command"))
                .with("cwd", nextCall.directory));
  }

  @Override
  protected Optional<String> denial(Json answer) {
    String decision = answer.get("result").string("decision");
    interrupted |= decision.equals("cancel");
    return decision.matches("accept|acceptForSession") ? Optional.empty() : Optional.of("");
  }

  @Override
  protected void settled(Json id, boolean answered) {
    announce("serverRequest/resolved", Json.object("threadId", session, "requestId", id));
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    if (effect.status() == Action.Status.DENIED && !(action instanceof Action.Read)) {
      process.errorln(CodexParts.rejection(action));
    } else if (effect.status() == Action.Status.DECLINED) {
      endItem(json("{'status':'declined'}"));
    } else if (action instanceof Action.Change) {
      endItem(Json.object("status", effect.succeeded() ? "completed" : "failed"));
    } else if (action instanceof Action.Mcp) {
      endItem(
          json(
              "{'status':$,'result':{'content':[{'type':'text','text':$}]}}",
              effect.succeeded() ? "completed" : "failed",
              effect.output()));
    } else {
      int code = CodexParts.exitCode(action, effect);
      endItem(
          json(
              "{'status':$,'aggregatedOutput':$,'exitCode':$}",
              code == 0 ? "completed" : "failed",
              effect.output(),
              code));
    }
    reportUsage(false);
  }

  void reportUsage(boolean last) {
    announce(
        "thread/tokenUsage/updated", inTurn(Json.object("tokenUsage", tokenUsage(respond(last)))));
  }

  private Json tokenUsage(Usage last) {
    return Json.object(
        "total", counts(total()), "last", counts(last), "modelContextWindow", chat.contextLimit);
  }

  private static Json counts(Usage usage) {
    return json(
        """
        {'totalTokens':$,'inputTokens':$,'cachedInputTokens':$,'cacheWriteInputTokens':$,
         'outputTokens':$,'reasoningOutputTokens':$}
        """,
        usage.totalTokens().orElse(0),
        input(usage) + cached(usage) + written(usage),
        cached(usage),
        written(usage),
        output(usage) + thought(usage),
        thought(usage));
  }

  private int complete(Json turn) {
    announce("turn/completed", Json.object("threadId", session, "turn", turn));
    return 0;
  }

  @Override
  protected void success() {
    reportUsage(true);
    complete(turn("completed"));
  }

  @Override
  protected int aborted() {
    return complete(turn("interrupted"));
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    if (!hasBegun()) {
      refusePrompt(new Refusal(INVALID, CodexParts.obstacle(kind, session)));
      return 0;
    }
    if (kind == Failure.Kind.OUTPUT_LIMIT) {
      reportUsage(true);
    } else if (kind == Failure.Kind.CONTEXT_OVERFLOW) {
      Json full = json("{'last':{'totalTokens':258400},'modelContextWindow':258400}");
      announce("thread/tokenUsage/updated", inTurn(Json.object("tokenUsage", full)));
    }
    CodexParts.TurnError cause = CodexParts.error(kind, retryAfter);
    Json error = Json.object("message", cause.message(), "codexErrorInfo", cause.info());
    announce("error", inTurn(Json.object("error", error, "willRetry", false)));
    return complete(turn("failed").with("error", error));
  }

  @Override
  protected int breakDown(Failure.Kind kind) {
    if (kind == Failure.Kind.PROTOCOL) {
      begin();
      return complete(turn("unheardOf"));
    }
    refusePrompt(new Refusal(-32603, "the script has the CLI fail"));
    return 0;
  }

  @Override
  protected String sessionOf(Json record) {
    return record.get("params").string("threadId");
  }

  /** The turn gets a new id, and its usage is added to this thread's. */
  @Override
  protected Optional<Json> restate(Json record) {
    Json params = record.get("params");
    if (recordedTurnId.isEmpty()) {
      recordedTurnId =
          record.get("result").get("turn").string("id") + params.get("turn").string("id");
    }
    Json last = params.get("tokenUsage").get("last");
    Json own = record;
    if (last.exists()) {
      Usage usage = CodexParts.disjoint(name -> last.integer(camel(name + "_tokens")).orElse(0));
      own = merged(record, json("{'params':{'tokenUsage':$}}", tokenUsage(count(usage))));
    }
    return Optional.of(own.mapStrings(word -> word.equals(recordedTurnId) ? turnId : word));
  }

  private static String camel(String name) {
    return Pattern.compile("_(.)")
        .matcher(name)
        .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
  }
}
