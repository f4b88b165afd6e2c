package dev.agentcli.testkit.internal.cli.claude;

import static dev.agentcli.Failure.Kind.AUTHENTICATION;
import static dev.agentcli.Failure.Kind.CONTEXT_OVERFLOW;
import static dev.agentcli.Failure.Kind.INVALID_OUTPUT;
import static dev.agentcli.Failure.Kind.INVALID_REQUEST;
import static dev.agentcli.Failure.Kind.LIMIT_REACHED;
import static dev.agentcli.Failure.Kind.MODEL_UNAVAILABLE;
import static dev.agentcli.Failure.Kind.OUTPUT_LIMIT;
import static dev.agentcli.Failure.Kind.PROVIDER_ERROR;
import static dev.agentcli.Failure.Kind.QUOTA_EXHAUSTED;
import static dev.agentcli.Failure.Kind.RATE_LIMITED;
import static dev.agentcli.Failure.Kind.REFUSED;
import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.cost;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolDecision;
import dev.agentcli.Usage;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.TurnOver;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.HostToolCalls;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.cli.TwoWay;
import dev.agentcli.testkit.internal.relay.Connection;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Claude Code, with stream-json out, and text or stream-json in. */
public final class Claude extends TwoWay {
  private static final int CONTINUATIONS = 3;
  private static final String VERSION = "2.1.358";
  private static final String DEFAULT_MODEL = "claude-opus-5-6";
  private final List<Json> denials = new ArrayList<>();
  private final ClaudeHost host = new ClaudeHost(this);
  private final ClaudeChat chatWire = new ClaudeChat(this);
  private final Set<String> withdrawn = new HashSet<>();
  private boolean hadTurn;
  private Flags.Parsed flags = ClaudeCommand.FLAGS.parse(List.of());
  private ClaudeCommand command = new ClaudeCommand(flags, this);

  /** The call of the tool that is running. */
  private Json use = Json.MISSING;

  private Json value = Json.MISSING;
  private String promptId = "";
  private String messageId = "";
  private String answer = "";
  private boolean responding;
  private int blocks;
  private int responses;

  public Claude(Connection process, FakeState state) {
    super(process, state);
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      flags = ClaudeCommand.FLAGS.parse(process.arguments(), Set.of("auth"));
    } catch (Flags.Rejected e) {
      throw reject(1, "error: " + e.getMessage());
    }
    if (flags.has("--version")) {
      throw answer(VERSION + " (Claude Code)");
    } else if (flags.has("--help")) {
      throw answer(ClaudeCommand.FLAGS.help("claude [options] [command] [prompt]", "auth"));
    } else if (String.join(" ", flags.words()).startsWith("auth status")) {
      throw answer(json("{'loggedIn':true,'authMethod':'api_key','apiProvider':'firstParty'}"));
    } else if (!flags.has("--print")
        || !flags.words().isEmpty()
        || !flags.values("--output-format").contains("stream-json")) {
      throw notImitated();
    } else if (!flags.has("--verbose")) {
      throw reject(1, "Error: When using --print, --output-format=stream-json requires --verbose");
    }
    command = new ClaudeCommand(flags, this);
    join(flags.value("--session-id").orElse(Sessions.newId()));
    return isTwoWay() ? awaitPrompt(0) : nextCall.build(process.readAll());
  }

  private boolean isTwoWay() {
    return flags.values("--input-format").contains("stream-json");
  }

  @Override
  public Call next(int status) throws InterruptedException {
    if (!isTwoWay()) {
      throw new Exit(status);
    }
    hadTurn = true;
    denials.clear();
    answer = "";
    value = Json.MISSING;
    use = Json.MISSING;
    responding = false;
    responses = 0;
    return super.next(status);
  }

  @Override
  protected Role role(Json message) {
    return switch (text(message.get("request"), "subtype").orElse(message.string("type"))) {
      case "user" -> Role.PROMPT;
      case "interrupt" -> Role.INTERRUPT;
      case "can_use_tool" -> Role.QUESTION;
      case "hook_callback", "mcp_message" -> Role.CALL;
      case "control_response" -> Role.ANSWER;
      default -> Role.OTHER;
    };
  }

  @Override
  protected Json requestId(Json message) {
    return (message.get("response").exists() ? message.get("response") : message).get("request_id");
  }

  @Override
  protected boolean ends(Json prompt, Json record) {
    return record.string("type").equals("result");
  }

  @Override
  protected boolean outlivesInput() {
    return true;
  }

  @Override
  protected boolean isCommand(Json prompt) {
    return !prompt.isTrue("client_composed")
        && prompt.get("message").string("content").matches("(?s)/compact( .*)?");
  }

  @Override
  protected Optional<String> accept(Json prompt) throws InterruptedException {
    if (hadTurn) {
      // It may be a steering message that came too late, which the host then withdraws.
      host.catchUp();
    }
    if (withdrawn.remove(prompt.string("uuid"))) {
      return Optional.empty();
    } else if (isCommand(prompt)) {
      save();
      chatWire.compacted();
      chat.remember(Sessions.Entry.Kind.COMPACTION, "");
      emit(result("success", "completed", false).with("result", ""));
      return Optional.empty();
    }
    promptId = prompt.string("uuid");
    Json content = prompt.get("message").get("content");
    StringBuilder text = new StringBuilder(content.string());
    for (Json block : content.list()) {
      switch (block.string("type")) {
        case "text" -> text.append(block.string("text"));
        case "image", "document" ->
            nextCall.attach(block.string("title"), block.get("source").string("data"));
        default -> throw notImitated("a prompt with a block of the type " + block.get("type"));
      }
    }
    return Optional.of(text.toString());
  }

  @Override
  protected void handle(Json message) {
    if (!message.isObject()) {
      throw reject(1, "Error parsing streaming input line");
    } else if (!message.string("type").equals("control_request")) {
      return;
    }
    if (message.get("request").get("jsonSchema").isObject()) {
      nextCall.schema = Optional.of(message.get("request").get("jsonSchema"));
    }
    if (message.get("request").string("subtype").equals("initialize")) {
      host.declare(message.get("request"));
    }
    Json response =
        switch (message.get("request").string("subtype")) {
          case "initialize", "list_models" ->
              json(
                  """
            {'commands':$,'agents':[],'account':{'apiKeySource':'ANTHROPIC_API_KEY'},'models':[
              {'value':'opus','resolvedModel':$,'displayName':'Opus','supportsEffort':true,
               'supportedEffortLevels':['low','medium','high','xhigh','max']},
              {'value':'haiku','resolvedModel':'claude-haiku-4-5','displayName':'Haiku'}]}
            """,
                  state.commands.stream().map(SlashCommand::toJson).toList(),
                  DEFAULT_MODEL);
          case "set_model" -> {
            nextCall.model = text(message.get("request"), "model");
            yield Json.object();
          }
          case "apply_flag_settings" -> {
            nextCall.effort =
                text(message.get("request").get("settings"), "effortLevel")
                    .or(() -> nextCall.effort);
            yield Json.object();
          }
          case "cancel_async_message" -> {
            withdrawn.add(message.get("request").string("message_uuid"));
            yield json("{'cancelled':true}");
          }
          case "interrupt" -> json("{'still_queued':[]}");
          case "mcp_status" -> Json.object("mcpServers", servers());
          default -> throw notImitated(message);
        };
    print(
        json(
            "{'type':'control_response','response':{'subtype':'success','request_id':$,'response':$}}",
            requestId(message),
            response));
  }

  private List<Json> servers() {
    return nextCall.mcpServers.stream()
        .map(McpServer::name)
        .map(
            name ->
                isConnected(name)
                    ? json("{'name':$,'status':'connected'}", name)
                    : json("{'name':$,'status':'failed','error':'Connection closed'}", name))
        .toList();
  }

  @Override
  protected void start() {
    if (!promptId.isEmpty()) {
      chatWire.started(promptId);
    }
    host.promptSubmitted();
    emit(
        json(
            """
            {'type':'system','subtype':'init','cwd':$,'tools':$,'mcp_servers':$,'model':$,
             'permissionMode':$,'apiKeySource':'ANTHROPIC_API_KEY','claude_code_version':$}
            """,
            process.directory(),
            command.tools(),
            servers(),
            model(),
            command.mode(),
            VERSION));
  }

  @Override
  protected void messageStarts() {
    if (!answer.isEmpty()) {
      endResponse("end_turn", false);
    }
    startBlock(json("{'type':'text','text':''}"));
  }

  @Override
  protected void delta(String piece) {
    delta(json("{'type':'text_delta','text':$}", piece));
  }

  @Override
  protected void message(String text) {
    answer = text;
    endBlock(json("{'type':'text','text':$}", text));
  }

  @Override
  protected void reasoning(String text) {
    startBlock(json("{'type':'thinking','thinking':''}"));
    delta(json("{'type':'thinking_delta','thinking':$}", text));
    endBlock(json("{'type':'thinking','thinking':$,'signature':'ZmFrZQ=='}", text));
  }

  @Override
  protected void value(Json given) {
    if (nextCall.schema.isEmpty()) {
      super.value(given);
      return;
    }
    callTool(json("{'name':'StructuredOutput','input':$}", given), true);
    String accepted = "Structured output provided successfully";
    emit(ClaudeTools.result(use.string("id"), accepted, false, accepted));
    value = given;
  }

  private void startBlock(Json empty) {
    use = Json.MISSING;
    startResponse();
    stream(json("{'type':'content_block_start','index':$,'content_block':$}", blocks, empty));
  }

  private void delta(Json delta) {
    stream(json("{'type':'content_block_delta','index':$,'delta':$}", blocks, delta));
  }

  private void endBlock(Json block) {
    emit(assistant(model(), block));
    stream(json("{'type':'content_block_stop','index':$}", blocks++));
  }

  private void startResponse() {
    if (!responding) {
      responding = true;
      blocks = 0;
      messageId = nextId("msg_");
      stream(
          json(
              "{'type':'message_start','message':{'id':$,'role':'assistant','model':$,'usage':$}}",
              messageId,
              model(),
              counts(expected(false)).with("output_tokens", 1)));
    }
  }

  private void endResponse(String stopReason, boolean last) {
    startResponse();
    stream(
        json(
            "{'type':'message_delta','delta':{'stop_reason':$},'usage':$}",
            stopReason,
            counts(respond(last))));
    stream(json("{'type':'message_stop'}"));
    responding = false;
    responses++;
  }

  private void stream(Json event) {
    if (flags.has("--include-partial-messages")) {
      emit(json("{'type':'stream_event','event':$,'parent_tool_use_id':null}", event));
    }
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    return command.rule(action, risky, host.asks);
  }

  @Override
  protected ToolDecision beforeTool(Action action) throws InterruptedException {
    ToolDecision decision = command.offers(action) ? host.beforeTool(use) : ToolDecision.proceed();
    decision.input().ifPresent(input -> use = use.with("input", input));
    return decision;
  }

  @Override
  protected void stoppedByHook(Action action, String reason) {
    tool(action, new Action.Effect(Action.Status.DECLINED, reason));
  }

  @Override
  protected void replayedCall(Json call, Json answer) {
    new HostToolCalls(this)
        .answered(
            call.get("request").get("message").get("params"),
            answer.get("response").get("response").get("mcp_response"));
  }

  @Override
  protected Json askHost(Json request) throws InterruptedException {
    return host.mcp(HostServer.NAME, request);
  }

  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    callTool(ClaudeTools.use(action), false);
  }

  private void callTool(Json nameAndInput, boolean last) {
    Json call = nameAndInput.with("type", "tool_use").with("id", nextId("toolu_"));
    startBlock(call.with("input", Json.object()));
    delta(json("{'type':'input_json_delta','partial_json':$}", call.get("input").toString()));
    endBlock(call);
    use = call;
    answer = "";
    endResponse("tool_use", last);
  }

  @Override
  protected ChatWire chatWire() {
    return chatWire;
  }

  /** Calls a tool whose result is in the input that the host allows it with, or else "". */
  Optional<String> useAskingTool(String name, Json input, Function<Json, String> reading)
      throws InterruptedException {
    if (!command.offersAsking(name)) {
      return Optional.empty();
    }
    callTool(json("{'name':$,'input':$}", name, input), false);
    Json decision =
        host.beforeTool(use).isDenied()
            ? Json.MISSING
            : call(permission()).get("response").get("response");
    String given = reading.apply(decision.get("updatedInput"));
    emit(
        decision.string("behavior").equals("allow")
            ? ClaudeTools.result(use.string("id"), given, false, decision.get("updatedInput"))
            : ClaudeTools.error(use.string("id"), "No answer"));
    return Optional.of(given);
  }

  @Override
  protected Json question(Action action) {
    return permission();
  }

  private Json permission() {
    return json(
        """
    {'type':'control_request','request_id':$,
     'request':{'subtype':'can_use_tool','tool_name':$,'input':$,'tool_use_id':$}}
    """,
        UUID.randomUUID().toString(),
        use.get("name"),
        use.get("input"),
        use.get("id"));
  }

  @Override
  protected Optional<String> denial(Json message) {
    Json decision = message.get("response").get("response");
    interrupted |= decision.isTrue("interrupt");
    return decision.string("behavior").equals("allow")
        ? Optional.empty()
        : Optional.of(decision.string("message"));
  }

  @Override
  protected void settled(Json id, boolean answered) {
    if (!answered) {
      print(json("{'type':'control_cancel_request','request_id':$}", id));
    }
  }

  // A tool that is not offered is only an error, and one that is offered and refused is a denial.
  @Override
  protected void tool(Action action, Action.Effect effect) {
    host.asks = false;
    String id = use.string("id");
    String name = use.string("name");
    if (!command.offers(action)) {
      emit(
          ClaudeTools.error(
              id, "<tool_use_error>Error: No such tool available: " + name + "</tool_use_error>"));
      return;
    }
    Json denial = json("{'tool_name':$,'tool_use_id':$}", name, id);
    if (effect.status() == Action.Status.DENIED) {
      emit(
          denial
              .with("type", "system")
              .with("subtype", "permission_denied")
              .with("message", effect.output()));
    }
    if (effect.status() == Action.Status.DENIED || effect.status() == Action.Status.DECLINED) {
      denials.add(denial.with("tool_input", use.get("input")));
    }
    emit(ClaudeTools.result(id, action, effect));
  }

  @Override
  protected int aborted() {
    if (!streamed.isEmpty()) {
      emit(
          assistant(model(), json("{'type':'text','text':$}", streamed.toString()))
              .with("aborted", true));
    }
    emit(
        json(
            "{'type':'user','message':{'role':'user','content':[{'type':'text','text':'[Request interrupted by user]'}]}}"));
    emit(
        result("error_during_execution", use.exists() ? "aborted_tools" : "aborted_streaming", true)
            .with("errors", List.of("Interrupted")));
    return 1;
  }

  @Override
  protected void success() {
    if (responding || !value.exists()) {
      endResponse("end_turn", !value.exists());
    }
    Optional<BigDecimal> budget = flags.value("--max-budget-usd").map(BigDecimal::new);
    if (budget.filter(usd -> cost(used).compareTo(usd) >= 0).isPresent()) {
      emit(
          result("error_max_budget_usd", "budget_exhausted", true)
              .with("errors", List.of("Reached maximum budget ($" + budget.get() + ")")));
      throw new TurnOver(1);
    }
    Json result = result("success", "completed", false);
    emit(
        value.exists()
            ? result.with("result", value.toString()).with("structured_output", value)
            : result.with("result", answer));
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    retryAfter.ifPresent(
        delay ->
            emit(
                json(
                    """
                    {'type':'system','subtype':'api_retry','attempt':1,'max_retries':1,
                     'retry_delay_ms':$,'error_status':429,'error':'rate_limit'}
                    """,
                    delay.toMillis())));
    triesAgain(kind);
    emit(
        switch (kind) {
          case AUTHENTICATION -> apiError("authentication_failed", 401, "Invalid API key");
          case RATE_LIMITED -> apiError("rate_limit", 429, "API Error: Request rejected (429)");
          case QUOTA_EXHAUSTED -> apiError("billing_error", 400, "Credit balance is too low");
          case MODEL_UNAVAILABLE -> apiError("model_not_found", 404, "The model may not exist");
          case PROVIDER_ERROR -> apiError("server_error", 500, "API Error: 500 Server error");
          case INVALID_REQUEST -> apiError("unknown", 400, "API Error: 400 Bad request");
          case CONTEXT_OVERFLOW ->
              apiError("invalid_request", 400, "Prompt is too long")
                  .with("terminal_reason", "prompt_too_long");
          case OUTPUT_LIMIT ->
              apiError(
                      "max_output_tokens", null, "API Error: the output token maximum was exceeded")
                  .with("api_error", "max_output_tokens");
          case REFUSED ->
              apiError("invalid_request", null, "API Error: safeguards flagged this message")
                  .with("stop_reason", "refusal");
          case LIMIT_REACHED ->
              result("error_max_turns", "max_turns", true)
                  .with("errors", List.of("Reached maximum number of turns"));
          case INVALID_OUTPUT ->
              result("error_max_structured_output_retries", null, true)
                  .with("errors", List.of("Failed to provide valid structured output"));
          default -> throw noSuchSession();
        });
    return 1;
  }

  /** What Claude Code does by itself before it gives up. The model has nothing to add. */
  private void triesAgain(Failure.Kind kind) {
    if (kind == OUTPUT_LIMIT) {
      for (int left = CONTINUATIONS; left >= 0; left--) {
        endResponse("max_tokens", left == 0);
      }
    } else if (kind == REFUSED) {
      endResponse("refusal", false);
      emit(json("{'type':'system','subtype':'informational','content':'Continuing once'}"));
      endResponse("refusal", true);
    } else if ((kind == MODEL_UNAVAILABLE || kind == INVALID_REQUEST)
        && !total().hasFigures()
        && !process.environment().containsKey("CLAUDE_CODE_NO_MODEL_FALLBACK")) {
      // Only from a model that has not answered yet.
      for (String older : List.of("claude-opus-5-5", "claude-opus-5")) {
        emit(
            json(
                "{'type':'system','subtype':'model_fallback','fallback_model':$,'content':$}",
                older,
                "Switched to " + older));
      }
    }
  }

  private Exit noSuchSession() {
    String message =
        "No conversation found with session ID: " + flags.value("--resume").orElse(session);
    process.errorln(message);
    emit(
        result("error_during_execution", null, true)
            .with("errors", List.of(message))
            .with("startup_failure_reason", "resume_target_not_found"));
    return new Exit(1);
  }

  /** Prints the error as a message that no model wrote, and gives the result that follows it. */
  private Json apiError(String error, @Nullable Integer status, String text) {
    messageId = nextId("msg_");
    emit(
        assistant("<synthetic>", json("{'type':'text','text':$}", text))
            .with("error", error)
            .with("is_api_error_message", true)
            .with("api_error_status", status));
    return result("success", "api_error", true)
        .with("stop_reason", "stop_sequence")
        .with("api_error_status", status)
        .with("result", text);
  }

  private Json result(String subtype, @Nullable String reason, boolean isError) {
    return json(
        """
        {'stop_reason':'end_turn','total_cost_usd':$,'usage':$,
         'modelUsage':$,'permission_denials':$,'terminal_reason':$,'is_error':$,'num_turns':$,
         'subtype':$,'api_error_status':null,'type':'result','model_usage_since_last_result':$}
        """,
        cost(total()),
        counts(used),
        byModel(total()),
        denials,
        reason,
        isError,
        responses,
        subtype,
        byModel(used));
  }

  private static Json counts(Usage usage) {
    return json(
        """
        {'input_tokens':$,'cache_creation_input_tokens':$,'cache_read_input_tokens':$,
         'output_tokens':$,'output_tokens_details':{'thinking_tokens':$}}
        """,
        input(usage),
        written(usage),
        cached(usage),
        output(usage) + thought(usage),
        thought(usage));
  }

  private Json byModel(Usage usage) {
    Json counts =
        json(
            """
            {'inputTokens':$,'outputTokens':$,'cacheReadInputTokens':$,
             'cacheCreationInputTokens':$,'thinkingTokens':$,'costUSD':$}
            """,
            input(usage),
            output(usage) + thought(usage),
            cached(usage),
            written(usage),
            thought(usage),
            cost(usage));
    return usage.hasFigures()
        ? Json.object(model(), counts.with("contextWindow", chat.contextLimit))
        : Json.object();
  }

  private Json assistant(String model, Json block) {
    return json(
        """
        {'type':'assistant','message':{'id':$,'type':'message','role':'assistant','model':$,
          'content':[$],'stop_reason':null},'parent_tool_use_id':null}
        """,
        messageId,
        model,
        block);
  }

  private String model() {
    return nextCall.model.orElse(DEFAULT_MODEL);
  }

  void emit(Json record) {
    print(record.with("session_id", session).with("uuid", UUID.randomUUID().toString()));
  }

  @Override
  protected Optional<Json> restate(Json record) {
    // A recorded prompt had another id.
    return Optional.of(
        record.get("command_uuid").exists() ? record.with("command_uuid", promptId) : record);
  }

  @Override
  protected String sessionOf(Json record) {
    return record.string("session_id");
  }
}
