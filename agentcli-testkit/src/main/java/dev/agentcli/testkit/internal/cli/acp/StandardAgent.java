package dev.agentcli.testkit.internal.cli.acp;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Any agent that keeps to the protocol. It has every optional part, takes any arguments, mode,
 * model and sign-in, and asks for permission for what its level does not allow.
 */
public final class StandardAgent extends AcpAgent implements ChatWire {
  private static final String VERSION = "1.0.0";
  private static final String DONE = "end_turn";

  private final Map<String, String> settings = new LinkedHashMap<>();
  private boolean initialized;
  private boolean takesForms;

  public StandardAgent(Connection process, FakeState state) {
    super(process, state);
    List.of("mode", "model", "effort").forEach(option -> settings.put(option, "default"));
  }

  @Override
  public Call open() throws InterruptedException {
    try {
      return awaitPrompt(0);
    } catch (Exit exit) {
      // Whatever its arguments, a process that was never spoken to was asked for its version.
      throw initialized ? exit : answer(VERSION);
    }
  }

  @Override
  protected boolean isBuiltIn(String text) {
    return text.equals("/compact");
  }

  @Override
  protected Json serve(String method, Json params) {
    return switch (method) {
      case "initialize" -> {
        initialized = true;
        takesForms = params.get("clientCapabilities").get("elicitation").exists();
        yield introduction("fake", VERSION, json("{'delete':{},'fork':{},'list':{},'resume':{}}"));
      }
      case "authenticate" -> Json.object();
      case "session/new", "session/resume", "session/load", "session/fork" ->
          openSession(method, params);
      case "session/set_config_option" -> choose(params.string("configId"), params.string("value"));
      case "session/list" -> list(PathText.parse(params.string("cwd")));
      case "session/delete" -> {
        if (!sessions.has(params.string("sessionId"))) {
          throw noSession();
        }
        sessions.remove(params.string("sessionId"));
        yield Json.object();
      }
      case "session/prompt" -> {
        compacted();
        chat.remember(Sessions.Entry.Kind.COMPACTION, "");
        yield Json.object("stopReason", DONE);
      }
      default -> throw notImitated("the method " + method);
    };
  }

  private static Refusal noSession() {
    return new Refusal(NOT_FOUND, "Session not found");
  }

  private Json openSession(String method, Json params) {
    enter(method, params, noSession());
    Optional<String> broken = brokenServer();
    if (broken.isPresent()) {
      throw new Refusal(INTERNAL, "The MCP server " + broken.get() + " did not start");
    } else if (method.equals("session/load")) {
      replayHistory();
    }
    announceCommands();
    return configOptions(settings).with("sessionId", session);
  }

  private Json choose(String option, String value) {
    if (settings.replace(option, value) == null) {
      throw new Refusal(INVALID_PARAMS, "Invalid params: no option " + option);
    } else if (option.equals("model")) {
      nextCall.model = Optional.of(value);
    } else if (option.equals("effort")) {
      nextCall.effort = Optional.of(value);
    }
    return configOptions(settings);
  }

  private Json list(Path directory) {
    return Json.object(
        "sessions",
        sessions.in(directory).stream()
            .map(
                one ->
                    json(
                        "{'sessionId':$,'cwd':$,'title':$,'updatedAt':$}",
                        one.id(),
                        directory,
                        one.title(),
                        one.updated().toString()))
            .toList());
  }

  @Override
  protected ChatWire chatWire() {
    return this;
  }

  @Override
  public Optional<String> ask(String question, List<String> choices) throws InterruptedException {
    return takesForms ? Optional.of(elicit("title", question, choices)) : Optional.empty();
  }

  @Override
  public void compacted() {
    update("compaction_update", json("{'compactionId':$,'status':'completed'}", nextId("cmp_")));
  }

  @Override
  protected Action.Rule rule(Action action, boolean risky) {
    Access level = nextCall.access;
    if (action instanceof Action.Mcp mcp) {
      return isConnected(mcp.server()) ? Action.Rule.ALLOW : Action.Rule.DENY;
    }
    boolean asks = level == Access.AS_CONFIGURED && risky;
    if (level.isConfined()) {
      asks =
          action instanceof Action.Shell
              || (action instanceof Action.Change change
                  && !nextCall.workspace().mayWrite(level, change.file()));
    }
    return asks ? Action.Rule.ASK : Action.Rule.ALLOW;
  }

  @Override
  protected void toolStarts(Action action, Action.Rule rule) {
    String name;
    Json input = Json.object("path", action.touched().map(PathText::of).orElse(""));
    if (action instanceof Action.Mcp mcp) {
      name = "mcp__" + mcp.server() + "__" + mcp.tool();
      input = mcp.input();
    } else if (action instanceof Action.Shell shell) {
      name = "shell";
      input = Json.object("command", shell.command());
    } else if (action instanceof Action.Search search) {
      name = "search";
      input = Json.object("pattern", search.pattern());
    } else {
      name =
          action instanceof Action.Read
              ? "read"
              : action instanceof Action.Write ? "write" : "edit";
    }
    call = pending(nextId("call_"), name, action).with("rawInput", input);
    update("tool_call", rule == Action.Rule.ASK ? call : call.with("status", "in_progress"));
  }

  @Override
  protected void tool(Action action, Action.Effect effect) {
    Json end = ending(action, effect);
    // The protocol has no field for an exit code.
    update(
        "tool_call_update",
        action instanceof Action.Shell shell && shell.exitCode() != 0
            ? end.with("status", "failed")
            : end);
    finishStep(false);
    nextStep();
  }

  private void finishStep(boolean last) {
    Json gauge = gauge(respond(last));
    update(
        "usage_update",
        total()
            .costUsd()
            .map(usd -> gauge.with("cost", json("{'amount':$,'currency':'USD'}", usd)))
            .orElse(gauge));
  }

  private int stop(String reason) {
    finishStep(true);
    return answerPrompt(reason, used);
  }

  @Override
  protected void success() {
    stop(DONE);
  }

  @Override
  protected int aborted() {
    return answerPrompt("cancelled", used);
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    return switch (kind) {
      case SESSION_NOT_FOUND -> throw notAfterPrompt(kind);
      case OUTPUT_LIMIT -> stop("max_tokens");
      case REFUSED -> stop("refusal");
      case LIMIT_REACHED -> stop("max_turn_requests");
      default -> {
        ProviderError http = ProviderError.of(kind).retrying(retryAfter);
        refusePrompt(
            new Refusal(kind == Failure.Kind.AUTHENTICATION ? -32000 : INTERNAL, http.body()));
        yield 0;
      }
    };
  }

  /** Its arguments say nothing of its protocol. */
  @Override
  protected boolean speaksAs(Transcript recorded) {
    return true;
  }
}
