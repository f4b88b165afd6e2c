package dev.agentcli.testkit.internal.cli;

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
import static dev.agentcli.Failure.Kind.SESSION_NOT_FOUND;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Connection;
import dev.agentcli.testkit.internal.Exit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Claude Code, with stream-json out, and text or stream-json in. */
final class Claude extends Imitation {
  static final Set<Failure.Kind> FAILURES =
      Set.of(
          AUTHENTICATION,
          RATE_LIMITED,
          QUOTA_EXHAUSTED,
          MODEL_UNAVAILABLE,
          PROVIDER_ERROR,
          INVALID_REQUEST,
          CONTEXT_OVERFLOW,
          OUTPUT_LIMIT,
          LIMIT_REACHED,
          REFUSED,
          SESSION_NOT_FOUND,
          INVALID_OUTPUT);

  private static final int CONTINUATIONS = 3;
  private static final String VERSION = "2.1.358";
  private static final String DEFAULT_MODEL = "claude-opus-5-6";
  private static final Flags FLAGS =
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
          --prompt-suggestions=? --remote-control=? --remote-control-session-name-prefix=
          --replay-user-messages --restricted -r|--resume=? --safe-mode --session-id=
          --setting-sources= --settings= --strict-mcp-config --system-prompt= ~--system-prompt-file=
          --system-prompt-snapshot=on,off --teleport=? ~--thinking-display= --tmux --tools=* --verbose
          -v|--version -w|--worktree=?
          """);

  private final List<Json> denials = new ArrayList<>();
  private Flags.Parsed flags = FLAGS.parse(List.of());
  private String messageId = "";
  private String answer = "";
  private boolean responding;
  private int blocks;
  private int responses;

  Claude(Connection process, Sessions sessions) {
    super(process, sessions);
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      flags = FLAGS.parse(process.arguments(), Set.of("auth"));
    } catch (Flags.Rejected e) {
      throw reject(1, "error: " + e.getMessage());
    }
    if (flags.has("--version")) {
      throw answer(VERSION + " (Claude Code)");
    } else if (flags.has("--help")) {
      throw answer(FLAGS.help("claude [options] [command] [prompt]", "auth"));
    } else if (String.join(" ", flags.words()).startsWith("auth status")) {
      throw answer(json("{'loggedIn':true,'authMethod':'api_key','apiProvider':'firstParty'}"));
    } else if (!flags.has("--print")
        || !flags.words().isEmpty()
        || !flags.values("--output-format").contains("stream-json")) {
      throw notImitated();
    } else if (!flags.has("--verbose")) {
      throw reject(1, "Error: When using --print, --output-format=stream-json requires --verbose");
    }
    Optional<String> resumed = flags.value("--resume");
    boolean fork = flags.has("--fork-session");
    join(resumed, fork, flags.value("--session-id").orElse(Dialect.newSessionId(false)));
    String prompt = isTwoWay() ? awaitUserMessage() : process.readAll();
    return call(
        new Call(
            prompt,
            process.directory(),
            process.arguments(),
            process.environment(),
            flags.value("--model"),
            flags.value("--effort"),
            access(),
            resumed,
            fork),
        flags.values("--add-dir"),
        false);
  }

  private boolean isTwoWay() {
    return flags.values("--input-format").contains("stream-json");
  }

  private Access access() {
    String mode = flags.value("--permission-mode").orElse("");
    if (mode.equals("bypassPermissions") || flags.has("--dangerously-skip-permissions")) {
      return Access.FULL;
    }
    String tools = String.join(",", flags.values("--tools"));
    if (!flags.has("--tools") || tools.contains("Bash")) {
      return Access.AS_CONFIGURED;
    }
    return tools.matches(".*\\b(Write|Edit)\\b.*") ? Access.WORKSPACE_WRITE : Access.READ_ONLY;
  }

  private String awaitUserMessage() throws InterruptedException {
    while (true) {
      String line = process.readLine().orElseThrow(() -> new Exit(0));
      Json message = Json.parse(line);
      if (!message.isObject() && !line.isBlank()) {
        throw reject(1, "Error parsing streaming input line");
      } else if (message.string("type").equals("control_request")) {
        control(message);
      } else if (message.string("type").equals("user")) {
        Json content = message.get("message").get("content");
        return content.string()
            + content.list().stream().map(b -> b.string("text")).collect(Collectors.joining());
      }
    }
  }

  private void control(Json request) {
    if (!Set.of("initialize", "list_models").contains(request.get("request").string("subtype"))) {
      throw new UnsupportedOperationException("The fake does not imitate " + request);
    }
    print(
        json(
            """
            {'type':'control_response','response':{'subtype':'success','request_id':$,'response':{
              'commands':[],'agents':[],'account':{'apiKeySource':'ANTHROPIC_API_KEY'},'models':[
              {'value':'opus','resolvedModel':$,'displayName':'Opus','supportsEffort':true,
               'supportedEffortLevels':['low','medium','high','xhigh','max']},
              {'value':'haiku','resolvedModel':'claude-haiku-4-5','displayName':'Haiku'}]}}}
            """,
            request.get("request_id"),
            DEFAULT_MODEL));
  }

  @Override
  void start() {
    emit(
        json(
            """
            {'type':'system','subtype':'init','cwd':$,'tools':$,'mcp_servers':[],'model':$,
             'permissionMode':$,'apiKeySource':'ANTHROPIC_API_KEY','claude_code_version':$}
            """,
            process.directory(),
            List.of(flags.value("--tools").orElse("Bash,Edit,Read,Write").split(",", -1)),
            model(),
            flags.value("--permission-mode").orElse("default"),
            VERSION));
  }

  @Override
  void message(String text) {
    if (!answer.isEmpty()) {
      endResponse("end_turn", false);
    }
    answer = text;
    block(json("{'type':'text','text':$}", text), "text_delta", "text", text);
  }

  @Override
  void reasoning(String text) {
    block(
        json("{'type':'thinking','thinking':$,'signature':'ZmFrZQ=='}", text),
        "thinking_delta",
        "thinking",
        text);
  }

  /**
   * Prints one block of the model's response, amid its stream events where those were asked for.
   */
  private void block(Json block, String deltaType, String deltaField, String content) {
    startResponse();
    Json empty =
        block.get("input").exists()
            ? block.with("input", Json.object())
            : block.with(deltaField, "");
    stream(json("{'type':'content_block_start','index':$,'content_block':$}", blocks, empty));
    stream(
        json(
            "{'type':'content_block_delta','index':$,'delta':{'type':$,$:$}}",
            blocks,
            deltaType,
            deltaField,
            content));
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
  void tool(Action action, Action.Effect effect) {
    Json use;
    Json detail;
    boolean failed = !effect.succeeded();
    String output = effect.output();
    if (action instanceof Action.Read read) {
      use = json("{'name':'Read','input':{'file_path':$}}", read.file());
      detail = json("{'type':'text','file':{'filePath':$,'content':$}}", read.file(), output);
    } else if (action instanceof Action.Search search) {
      use = json("{'name':'Grep','input':{'pattern':$,'output_mode':'content'}}", search.pattern());
      detail = json("{'mode':'content','filenames':[],'content':$}", output);
    } else if (action instanceof Action.Shell shell) {
      use = json("{'name':'Bash','input':{'command':$}}", shell.command());
      detail = json("{'stdout':$,'stderr':'','interrupted':false}", output);
      if (!failed && shell.exitCode() != 0) {
        failed = true;
        output = "Exit code " + shell.exitCode() + "\n" + output;
      }
    } else if (action instanceof Action.Write write) {
      use =
          json(
              "{'name':'Write','input':{'file_path':$,'content':$}}",
              write.file(),
              write.content());
      String type = effect.status() == Action.Status.CREATED ? "create" : "update";
      detail = json("{'type':$,'filePath':$,'structuredPatch':[]}", type, write.file());
    } else {
      Action.Edit edit = (Action.Edit) action;
      use =
          json(
              "{'name':'Edit','input':{'file_path':$,'old_string':$,'new_string':$}}",
              edit.file(),
              edit.oldText(),
              edit.newText());
      detail = json("{'filePath':$,'structuredPatch':[]}", edit.file());
    }
    String id = nextId("toolu_");
    block(
        use.with("type", "tool_use").with("id", id),
        "input_json_delta",
        "partial_json",
        use.get("input").toString());
    endResponse("tool_use", false);
    if (effect.status() == Action.Status.DENIED) {
      output = deny(use.with("id", id));
    }
    emit(
        json(
            """
            {'type':'user','message':{'role':'user','content':[
              {'tool_use_id':$,'type':'tool_result','content':$,'is_error':$}]},
             'parent_tool_use_id':null,'tool_use_result':$}
            """,
            id,
            output,
            failed,
            failed ? Json.of("Error: " + output) : detail));

    answer = "";
  }

  // A tool that is not offered is only an error, and one that is offered and refused is a denial.
  private String deny(Json use) {
    String name = use.string("name");
    if (!String.join(",", flags.values("--tools")).contains(name)) {
      return "<tool_use_error>Error: No such tool available: " + name + "</tool_use_error>";
    }
    Json denial = json("{'tool_name':$,'tool_use_id':$}", name, use.get("id"));
    denials.add(denial.with("tool_input", use.get("input")));
    String message = "Permission to use " + name + " has been denied";
    emit(
        denial
            .with("type", "system")
            .with("subtype", "permission_denied")
            .with("message", message));
    return message;
  }

  @Override
  void success() {
    endResponse("end_turn", true);
    emit(result("success", "completed", false).with("result", answer));
  }

  @Override
  int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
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
          default -> noSuchSession();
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
        && !process.environment().containsKey("CLAUDE_CODE_NO_MODEL_FALLBACK")) {
      for (String older : List.of("claude-opus-5-5", "claude-opus-5")) {
        emit(
            json(
                "{'type':'system','subtype':'model_fallback','fallback_model':$,'content':$}",
                older,
                "Switched to " + older));
      }
    }
  }

  private Json noSuchSession() {
    String message =
        "No conversation found with session ID: " + flags.value("--resume").orElse(session);
    process.errorln(message);
    return result("error_during_execution", null, true)
        .with("errors", List.of(message))
        .with("startup_failure_reason", "resume_target_not_found");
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
    return usage.isKnown() ? Json.object(model(), counts) : Json.object();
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
    return flags.value("--model").orElse(DEFAULT_MODEL);
  }

  private void emit(Json record) {
    print(record.with("session_id", session).with("uuid", UUID.randomUUID().toString()));
  }

  @Override
  public void awaitDismissal() throws InterruptedException {
    process.readAll();
  }

  @Override
  String sessionOf(Json record) {
    return record.string("session_id");
  }

  @Override
  Optional<Json> restate(Json record) {
    return Optional.of(record).filter(r -> !r.string("type").equals("control_response"));
  }
}
