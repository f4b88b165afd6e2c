package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.cost;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.util.List;
import java.util.Optional;

/** What both major versions of OpenCode's {@code run --format json} share. */
public abstract class OpenCode extends FakeCli {
  public static final String MODEL = "fake/model";
  static final List<String> AGENTS = List.of("build", "plan");
  static final List<String> VARIANTS = List.of("low", "medium", "high");

  /** The error as version 2 names it. */
  static String type(ProviderError http) {
    return "provider."
        + switch (http.code()) {
          case "invalid_api_key" -> "auth";
          case "rate_limit_exceeded" -> "rate-limit";
          case "insufficient_quota" -> "quota";
          case "model_not_found" -> "no-route";
          case "server_error" -> "internal";
          default -> "invalid-request";
        };
  }

  private static final String PROBE = "--pure --verbose --format= -n|--max-count= ";

  private final boolean first;
  private final OpenCodeConfig config;
  private boolean showsReasoning;
  private String step = "";
  private boolean stepHasText;

  OpenCode(Connection process, FakeState state, boolean first) {
    super(process, state);
    this.first = first;
    config = new OpenCodeConfig(this, first);
  }

  abstract String version();

  abstract Flags runFlags();

  abstract String ownProbeFlags();

  abstract Exit help(String text);

  abstract Exit rejected(Flags.Rejected problem);

  /** Answers a command that only this version has. */
  abstract RuntimeException ownProbe(String command, Flags.Parsed flags);

  /** A finished tool's part. The metadata is missing if it failed. */
  abstract Json toolPart(String name, Json state, Json metadata);

  @Override
  public final Call open() throws InterruptedException {
    List<String> arguments = process.arguments();
    try {
      if (arguments.equals(List.of("--version")) || arguments.equals(List.of("-v"))) {
        throw answer(version());
      } else if (arguments.equals(List.of("--help"))) {
        throw help(
            new Flags("-h|--help -v|--version")
                .help("opencode <command>", "run", "models", "session", "debug", "acp"));
      } else if (arguments.indexOf("run") != 0) {
        throw probe(new Flags(PROBE + ownProbeFlags()).parse(arguments));
      }
      return run(runFlags().parse(arguments.subList(1, arguments.size())));
    } catch (Flags.Rejected e) {
      throw rejected(e);
    }
  }

  private RuntimeException probe(Flags.Parsed flags) {
    String command = String.join(" ", flags.words());
    return switch (command) {
      case "debug config" -> answer(json("{'model':$}", MODEL));
      case "session list" ->
          answer(
              Json.of(
                  sessions.all().entrySet().stream()
                      .map(
                          s -> json("{'id':$,'directory':$}", s.getKey(), s.getValue().directory()))
                      .toList()));
      default -> ownProbe(command, flags);
    };
  }

  /** The sessions of a directory, with their times as either version names them. */
  final Json listing(String directory) {
    return Json.of(
        sessions.in(PathText.parse(directory)).stream()
            .map(
                each ->
                    json(
                        "{'id':$,'title':$,'time_updated':$,'time':{'updated':$}}",
                        each.id(),
                        each.title(),
                        each.updated().toEpochMilli(),
                        each.updated().toEpochMilli()))
            .toList());
  }

  /** The answer to a request for a fork before a message. */
  static Json fork(Sessions sessions, String source, String before) {
    String id = Sessions.newOpenCodeId();
    if (!sessions.has(source)) {
      return Json.object("_tag", "SessionNotFoundError");
    }
    return sessions.cut(source, before, id)
        ? json("{'data':{'id':$}}", id)
        : Json.object("_tag", "MessageNotFoundError");
  }

  final Exit delete(String id) {
    sessions.remove(id);
    return new Exit(0);
  }

  private Call run(Flags.Parsed flags) throws InterruptedException {
    if (flags.has("--help")) {
      throw help(runFlags().help("opencode run [message..]"));
    } else if (!flags.values("--format").contains("json") || !flags.words().isEmpty()) {
      throw notImitated();
    }
    String prompt = process.readAll();
    if (prompt.isBlank()) {
      throw reject(1, "Error: You must provide a message");
    }
    showsReasoning = flags.has("--thinking");
    nextCall.session = flags.value("--session");
    nextCall.fork = flags.has("--fork");
    join(Sessions.newOpenCodeId());
    Optional<String[]> model = flags.value("--model").map(id -> id.split("#", 2));
    nextCall.directory = PathText.resolve(process.directory(), flags.value("--dir").orElse(""));
    nextCall.model = model.map(parts -> parts[0]);
    nextCall.effort =
        flags.value("--variant").or(() -> model.filter(p -> p.length > 1).map(p -> p[1]));
    config.use(flags.value("--agent").orElse(config.defaultAgent()), flags.has("--auto"));
    if (config.logBrokenServer()) {
      awaitEnd();
    }
    return nextCall.build(prompt);
  }

  // Nobody can be asked here.
  @Override
  protected final Action.Rule rule(Action action, boolean risky) {
    return config.rule(action, risky) == Action.Rule.ALLOW ? Action.Rule.ALLOW : Action.Rule.DENY;
  }

  @Override
  protected final void start() {
    startStep();
  }

  private void startStep() {
    if (step.isEmpty()) {
      step = nextId("msg_");
      stepHasText = false;
      part("step_start", json("{'type':'step-start'}"));
    }
  }

  final void finishStep(String reason, boolean last) {
    startStep();
    part("step_finish", step(reason, respond(last)).with("type", "step-finish"));
    step = "";
  }

  static Json step(String reason, Usage usage) {
    return json(
        """
        {'reason':$,'cost':$,
         'tokens':{'input':$,'output':$,'reasoning':$,'cache':{'read':$,'write':$}}}
        """,
        reason,
        cost(usage),
        input(usage),
        output(usage),
        thought(usage),
        cached(usage),
        written(usage));
  }

  @Override
  protected final void message(String text) {
    // The texts of one step are one message.
    breakOff();
    stepHasText = true;
    part("text", json("{'type':'text','text':$,'time':$}", text, time()));
  }

  @Override
  protected final void breakOff() {
    if (stepHasText && !step.isEmpty()) {
      finishStep("tool-calls", false);
    }
    startStep();
  }

  @Override
  protected final void reasoning(String text) {
    startStep();
    if (showsReasoning) {
      part("reasoning", json("{'type':'reasoning','text':$,'time':$}", text, time()));
    }
  }

  @Override
  protected final void tool(Action action, Action.Effect effect) {
    OpenCodeTool tool = new OpenCodeTool(action, first);
    Json state =
        json(
                "{'status':$,'input':$,'time':$}",
                effect.succeeded() ? "completed" : "error",
                tool.arguments(),
                time())
            .with(
                effect.succeeded() ? "output" : "error",
                tool.report(
                    effect, effect.status() != Action.Status.DENIED || config.offers(action)));
    startStep();
    part(
        "tool_use",
        toolPart(tool.name(), state, effect.succeeded() ? tool.metadata(effect) : Json.MISSING));
    finishStep("tool-calls", false);
  }

  @Override
  protected final void success() {
    finishStep("stop", true);
  }

  final void part(String type, Json part) {
    Json named = part.get("id").exists() ? part : part.with("id", nextId("prt_"));
    emit(type, "part", named.with("messageID", step).with("sessionID", session));
  }

  final int error(Json error) {
    emit("error", "error", error);
    return 1;
  }

  private void emit(String type, String field, Json payload) {
    print(
        json("{'type':$,'timestamp':$,'sessionID':$}", type, System.currentTimeMillis(), session)
            .with(field, payload));
  }

  private static Json time() {
    long now = System.currentTimeMillis();
    return json("{'start':$,'end':$}", now, now);
  }

  @Override
  protected final String sessionOf(Json record) {
    return record.string("sessionID");
  }
}
