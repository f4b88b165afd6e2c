package dev.agentcli.testkit.internal.cli.antigravity;

import static dev.agentcli.Failure.Kind.AUTHENTICATION;
import static dev.agentcli.Failure.Kind.MODEL_UNAVAILABLE;
import static dev.agentcli.Failure.Kind.PERMISSION_DENIED;
import static dev.agentcli.Failure.Kind.PROVIDER_ERROR;
import static dev.agentcli.Failure.Kind.QUOTA_EXHAUSTED;
import static dev.agentcli.Failure.Kind.RATE_LIMITED;
import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.seconds;
import static dev.agentcli.testkit.internal.cli.Wire.thought;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Antigravity with stream-json both ways, from its documentation alone. */
public final class Antigravity extends FakeCli {
  private static final String MODEL = "gemini-3.8-flash";
  private static final Flags FLAGS =
      new Flags(
          """
          -p|--prompt|--print= --output-format=text,json,stream-json --input-format=text,stream-json
          --json-schema= --conversation= -c|--continue --model= --effort=low,medium,high,xhigh,max
          --mode= --sandbox --dangerously-skip-permissions --add-dir= --agent= --project=
          --print-timeout= --disable-slash-commands --log-file= --settings= -h|--help --version
          """);

  private final StringBuilder response = new StringBuilder();
  private Flags.Parsed flags = FLAGS.parse(List.of());
  private Json value = Json.MISSING;
  private int step;

  public Antigravity(Connection process, FakeState state) {
    super(process, state);
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      flags = FLAGS.parse(process.arguments());
    } catch (Flags.Rejected e) {
      throw reject(2, "error: " + e.getMessage());
    }
    if (flags.has("--version")) {
      throw answer("1.5.2");
    } else if (flags.has("--help")) {
      throw answer(FLAGS.help("agy [flags] [command]", "models"));
    } else if (flags.words().equals(List.of("models"))) {
      throw models();
    } else if (!flags.words().isEmpty()) {
      throw reject(2, "error: unexpected argument '" + flags.words().get(0) + "'");
    } else if (!flags.values("--input-format").contains("stream-json")
        || !flags.values("--output-format").contains("stream-json")) {
      throw notImitated();
    }
    Optional<String> named = flags.value("--conversation");
    nextCall.session = named.filter(sessions::has);
    join(Sessions.newId());
    nextCall.session = named;
    nextCall.extraDirectories =
        flags.values("--add-dir").stream().filter(dir -> !dir.endsWith("/agentcli-hooks")).toList();
    nextCall.model = flags.value("--model");
    nextCall.effort = flags.value("--effort");
    nextCall.access = access();
    nextCall.schema = flags.value("--json-schema").map(this::jsonOrFile);
    if (named.isPresent()) {
      if (!sessions.has(named.get())) {
        process.errorln("warning: conversation \"" + named.get() + "\" not found");
      }
      // A careful host holds its prompt back until it has seen this id.
      begin();
    }
    Json content =
        Json.parse(process.readLine().orElseThrow(() -> new Exit(0))).get("message").get("content");
    String prompt =
        content.string()
            + content.list().stream().map(b -> b.string("text")).collect(Collectors.joining());
    return nextCall.build(prompt);
  }

  private Exit models() {
    List<String> efforts = List.of("low", "medium", "high");
    if (flags.values("--output-format").contains("json")) {
      List<Json> models =
          efforts.stream().map(e -> json("{'id':$,'label':$}", MODEL + "-" + e, label(e))).toList();
      return answer(
          json("{'status':'SUCCESS','command':{'name':'models','data':{'models':$}}}", models));
    }
    return answer(
        efforts.stream()
            .map(e -> MODEL + "-" + e + "\t" + label(e))
            .collect(Collectors.joining("\n")));
  }

  private static String label(String effort) {
    return "Gemini 3.8 Flash (" + effort + ")";
  }

  private Access access() {
    if (flags.has("--dangerously-skip-permissions")) {
      return Access.FULL;
    } else if (flags.values("--mode").contains("accept-edits")) {
      return Access.WORKSPACE_WRITE;
    }
    return flags.has("--settings") ? Access.READ_ONLY : Access.AS_CONFIGURED;
  }

  @Override
  public boolean runsUnknownSessions() {
    return true;
  }

  @Override
  protected void start() {
    Json init =
        json(
            "{'cwd':$,'tools':['run_command','view_file','write_to_file'],'permission_mode':$}",
            process.directory(),
            access() == Access.FULL ? "always-proceed" : "request-review");
    print(
        json(
            "{'event':'init','conversation_id':$,'init':$}",
            session,
            flags.value("--model").map(model -> init.with("model", model)).orElse(init)));
    update("DONE", "user_input", Json.object());
  }

  @Override
  protected void delta(String piece) {
    update("ACTIVE", "agent_response", Json.object("text_delta", piece));
  }

  // A message is whole at its DONE line, which has no usage of its own here.
  @Override
  protected void message(String text) {
    response.append(text).append('\n');
    update("DONE", "agent_response", Json.object());
  }

  @Override
  protected void value(Json given) {
    super.value(given);
    value = given;
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    boolean allowed =
        action instanceof Action.Change change
            ? nextCall.workspace().mayWrite(nextCall.access, change.file())
            : !(action instanceof Action.Shell && nextCall.access.isConfined());
    return allowed && !(risky && nextCall.access == Access.AS_CONFIGURED)
        ? Action.Rule.ALLOW
        : Action.Rule.DENY;
  }

  @Override
  protected void reasoning(String text) {
    // Antigravity never prints it.
  }

  private void endResponse(boolean last) {
    update("DONE", "agent_response", Json.object("usage", counts(respond(last))));
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    endResponse(false);
    String output = effect.output();
    Json info;
    if (action instanceof Action.Read read) {
      info = json("{'name':'view_file','parameters':{'AbsolutePath':$}}", read.file());
    } else if (action instanceof Action.Search search) {
      info = json("{'name':'grep_search','parameters':{'Query':$}}", search.pattern());
    } else if (action instanceof Action.Shell shell) {
      info = json("{'name':'run_command','parameters':{'CommandLine':$}}", shell.command());
      if (shell.exitCode() != 0) {
        output = "Command exited with code " + shell.exitCode() + ".\n\nCommand output:\n" + output;
      }
    } else if (action instanceof Action.Write write) {
      info = json("{'name':'write_to_file','parameters':{'TargetFile':$}}", write.file());
    } else {
      Path file = ((Action.Edit) action).file();
      info = json("{'name':'replace_file_content','parameters':{'TargetFile':$}}", file);
    }
    Json tool = Json.object("tool_name", info.get("name"), "tool_info", info);
    update("ACTIVE", "tool", tool);
    if (effect.succeeded()) {
      update("DONE", "tool", tool.with("tool_info", info.with("output", output)));
    } else {
      Json error = json("{'type':'TOOL_ERROR','message':$}", effect.output());
      update("ERROR", "tool", tool.with("tool_info", info.with("error", error)));
    }
  }

  private void update(String state, String type, Json fields) {
    Json update =
        json(
            "{'conversation_id':$,'step_index':$,'state':$,'step_type':$}",
            session,
            step,
            state,
            type);
    print(json("{'event':'step_update','step_update':$}", merged(update, fields)));
    if (!state.equals("ACTIVE")) {
      step++;
    }
  }

  @Override
  protected void success() {
    endResponse(true);
    result(
        "SUCCESS",
        nextCall.schema.isPresent() && value.exists()
            ? Json.object("structured_output", value)
            : Json.object());
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    return switch (kind) {
      case PERMISSION_DENIED -> {
        endResponse(true);
        result(
            "SUCCESS",
            json("{'denied_actions':[{'action':'command','display_name':'RunCommand'}]}"));
        yield 0;
      }
      case MODEL_UNAVAILABLE -> {
        result(
            "ERROR", Json.object("error", "invalid model selection: the model is not recognized"));
        yield 1;
      }
      case AUTHENTICATION -> error("UNAUTHENTICATED", 401, "Authentication expired");
      case RATE_LIMITED ->
          error(
              "RESOURCE_EXHAUSTED",
              429,
              "Rate limit reached."
                  + retryAfter.map(d -> " Resets in " + seconds(d) + "s").orElse(""));
      case QUOTA_EXHAUSTED ->
          error("RESOURCE_EXHAUSTED", 429, "Individual quota reached. Resets in 4h53m54s");
      case PROVIDER_ERROR -> error("UNAVAILABLE", 503, "The service is currently unavailable.");
      default -> error("INVALID_ARGUMENT", 400, "Bad request");
    };
  }

  private int error(String status, int code, String message) {
    String text = status + " (code " + code + "): " + message;
    update("DONE", "error_message", Json.object());
    process.errorln("error: " + text);
    process.errorln(
        "AGY_ERROR: "
            + json(
                "{'short_error':$,'status':$,'error_code':$,'retryable':$}",
                text,
                status,
                code,
                code >= 429));
    result("ERROR", Json.object("error", text, "finished_reason", "error"));
    return 3;
  }

  private void result(String status, Json fields) {
    Json result =
        fields
            .with("conversation_id", session)
            .with("status", status)
            .with("response", response.toString())
            .with("num_turns", 1)
            .with("usage", counts(total()));
    print(json("{'event':'result','result':$}", result));
  }

  private static Json counts(Usage usage) {
    long output = output(usage) + thought(usage);
    return json(
        "{'input_tokens':$,'output_tokens':$,'thinking_tokens':$,'cache_read_tokens':$,'total_tokens':$}",
        input(usage),
        output,
        thought(usage),
        cached(usage),
        input(usage) + output);
  }

  @Override
  public Call next(int status) throws InterruptedException {
    process.readAll();
    return super.next(status);
  }

  @Override
  protected String sessionOf(Json record) {
    return record.string("conversation_id");
  }

  @Override
  protected Optional<Json> restate(Json record) {
    return Optional.of(record).filter(r -> !(hasBegun() && r.string("event").equals("init")));
  }
}
