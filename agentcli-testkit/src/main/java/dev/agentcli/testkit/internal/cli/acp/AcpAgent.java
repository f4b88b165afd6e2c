package dev.agentcli.testkit.internal.cli.acp;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.RpcServer;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.relay.Connection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The agent's side of the Agent Client Protocol, with one session. */
public abstract class AcpAgent extends RpcServer {
  protected static final int INVALID_PARAMS = -32602;
  protected static final int INTERNAL = -32603;
  protected static final int NOT_FOUND = -32002;

  protected String messageId = "";

  /** The tool call that is running, as a request for permission describes it. */
  protected Json call = Json.MISSING;

  /** Sets this turn's ids apart from those of the others, recorded ones included. */
  protected String turn = "";

  private boolean stepHasText;

  protected AcpAgent(Connection process, FakeState state) {
    super(process, state, Json.object("jsonrpc", "2.0"));
  }

  /** Whether a prompt of this text is a command that the agent answers with no model. */
  protected abstract boolean isBuiltIn(String text);

  @Override
  protected final Role role(String method, Json params) {
    return switch (method) {
      case "session/prompt" -> isBuiltIn(words(params)) ? Role.OTHER : Role.PROMPT;
      case "session/cancel" -> Role.INTERRUPT;
      case "elicitation/create" -> Role.CALL;
      case "session/request_permission" -> Role.QUESTION;
      default -> Role.OTHER;
    };
  }

  @Override
  protected final boolean ends(Json prompt, Json record) {
    return role(record) == Role.ANSWER && requestId(record).equals(requestId(prompt));
  }

  /**
   * The result of {@code initialize}. Its extension has the host name the level in each opening.
   */
  protected static Json introduction(String name, String version, Json sessionCapabilities) {
    return json(
        """
        {'protocolVersion':1,'agentCapabilities':{'loadSession':true,'mcpCapabilities':{'http':true},
          'promptCapabilities':{'embeddedContext':true,'image':true},'sessionCapabilities':$,
          '_meta':{'agentcli':{'access':true}}},'agentInfo':{'name':$,'version':$}}
        """,
        sessionCapabilities,
        name,
        version);
  }

  /** Notes the directory, the level and the MCP servers of a request to open a session. */
  protected final void noteOpening(Json params) {
    if (!PathText.parse(params.string("cwd")).isAbsolute() || !params.get("mcpServers").exists()) {
      throw new Refusal(INVALID_PARAMS, "Invalid params");
    }
    nextCall.directory = PathText.parse(params.string("cwd"));
    text(params.get("_meta").get("agentcli"), "access")
        .map(Access::valueOf)
        .ifPresent(level -> nextCall.access = level);
    params.list("mcpServers").forEach(this::addServer);
  }

  /** Opens the one session, and throws this refusal if it is to be reopened and cannot be. */
  protected final void enter(String method, Json params, Refusal missing) {
    if (!session.isEmpty()) {
      throw notImitated("a second session in one process");
    }
    noteOpening(params);
    nextCall.session = text(params, "sessionId");
    if (!method.equals("session/new") && obstacle(nextCall.session.orElse("")).isPresent()) {
      throw missing;
    }
    nextCall.fork = method.equals("session/fork");
    join(Sessions.newId());
    save();
  }

  protected static UnsupportedOperationException notAfterPrompt(Failure.Kind kind) {
    return new UnsupportedOperationException(
        kind + " comes when a session is reopened, so resume one for this script");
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

  protected static Json configOptions(Map<String, String> settings) {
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
  protected String prompt(Json params) {
    if (session.isEmpty() || !params.string("sessionId").equals(session)) {
      throw new Refusal(
          INVALID_PARAMS, "Invalid params: session not found: " + params.string("sessionId"));
    }
    turn = nextId("_t");
    nextStep();
    params.list("prompt").stream()
        .filter(block -> block.string("type").equals("image"))
        .forEach(image -> nextCall.attach("", image.string("data")));
    return words(params);
  }

  protected static String words(Json params) {
    return params.list("prompt").stream()
        .map(block -> block.string("text"))
        .collect(Collectors.joining());
  }

  /** What the model says from here on is another response. */
  protected final void nextStep() {
    messageId = nextId("msg_");
    stepHasText = false;
  }

  @Override
  protected void start() {
    // Nothing marks a turn's start, but a host may take a warm process that ends in silence for one
    // that was dead already, and run the turn again.
    announceCommands();
  }

  protected void announceCommands() {
    update(
        "available_commands_update",
        Json.object(
            "availableCommands",
            state.commands.stream()
                .map(
                    command ->
                        json(
                            "{'name':$,'description':$,'input':{'hint':$}}",
                            command.name(),
                            command.description(),
                            command.argumentHint()))
                .toList()));
  }

  public final void update(String type, Json fields) {
    announce(
        "session/update",
        Json.object(
            "sessionId", session, "update", merged(Json.object("sessionUpdate", type), fields)));
  }

  protected final void chunk(String type, String id, String text) {
    update(type, json("{'messageId':$,'content':{'type':'text','text':$}}", id, text));
  }

  // The protocol has no end of a message. Short of a tool call, only a plan sets two apart.
  @Override
  protected final void messageStarts() {
    if (stepHasText) {
      update("plan", json("{'entries':[]}"));
    }
    stepHasText = true;
  }

  @Override
  protected void delta(String piece) {
    chunk("agent_message_chunk", messageId, piece);
  }

  @Override
  protected final void message(String text) {}

  @Override
  protected final void reasoning(String text) {
    chunk("agent_thought_chunk", nextId("prt_"), text);
  }

  /** Prints the session's history, as the answer to a request to load it begins. */
  protected final void replayHistory() {
    for (Sessions.Entry entry : sessions.history(session)) {
      if (entry.kind() != Sessions.Entry.Kind.COMPACTION) {
        boolean users = entry.kind() == Sessions.Entry.Kind.USER;
        chunk(users ? "user_message_chunk" : "agent_message_chunk", entry.id(), entry.text());
      }
    }
  }

  /**
   * Asks the user by a form with the question under this keyword of its field. The answer is "" if
   * it was declined.
   */
  public final String elicit(String keyword, String question, List<String> choices)
      throws InterruptedException {
    Json form =
        json(
            "{'sessionId':$,'mode':'form','message':'','requestedSchema':{'type':'object','properties':{'q0':{'type':'string',$:$,'oneOf':$}}}}",
            session,
            keyword,
            question,
            choices.stream().map(label -> Json.object("const", label)).toList());
    Json content = call(request("elicitation/create", form)).get("result").get("content");
    return content.string("q0") + content.string("q0_custom");
  }

  /** A call that is pending, with the protocol's own kind and the file that it is about. */
  protected static Json pending(String id, String title, Action action) {
    String kind =
        action instanceof Action.Change
            ? "edit"
            : action instanceof Action.Read
                ? "read"
                : action instanceof Action.Search
                    ? "search"
                    : action instanceof Action.Shell ? "execute" : "other";
    return json(
        "{'toolCallId':$,'title':$,'kind':$,'status':'pending','locations':$}",
        id,
        title,
        kind,
        action.touched().stream().map(file -> Json.object("path", file)).toList());
  }

  protected static Json textContent(String text) {
    return json("[{'type':'content','content':{'type':'text','text':$}}]", text);
  }

  protected static Json diffContent(Action.Change change) {
    return json(
        "[{'type':'diff','path':$,'oldText':$,'newText':$}]",
        change.file(),
        change.oldText(),
        change.newText());
  }

  /**
   * The update that ends the running call: with the diff of a change that was made, or else the
   * output.
   */
  protected final Json ending(Action action, Action.Effect effect) {
    return json(
        "{'toolCallId':$,'status':$,'content':$}",
        call.get("toolCallId"),
        effect.succeeded() ? "completed" : "failed",
        effect.succeeded() && action instanceof Action.Change change
            ? diffContent(change)
            : textContent(effect.output()));
  }

  @Override
  protected final Json question(Action action) {
    return request(
        "session/request_permission",
        json(
            """
            {'sessionId':$,'toolCall':$,'options':[{'optionId':'once','kind':'allow_once','name':'Allow once'},
              {'optionId':'always','kind':'allow_always','name':'Always allow'},
              {'optionId':'reject','kind':'reject_once','name':'Reject'}]}
            """,
            session,
            action instanceof Action.Change change
                ? call.with("content", diffContent(change))
                : call));
  }

  @Override
  protected final Optional<String> denial(Json answer) {
    // The prefixes are those of recorded requests.
    return answer
            .get("result")
            .get("outcome")
            .string("optionId")
            .matches("(allow_|proceed_)?(once|always)")
        ? Optional.empty()
        : Optional.of("");
  }

  /** Answers the prompt, with the protocol's own counts of tokens. */
  protected final int answerPrompt(String stopReason, Usage usage) {
    answerPrompt(Json.object("stopReason", stopReason, "usage", counts(usage)));
    return 0;
  }

  protected static Json counts(Usage usage) {
    return json(
        "{'inputTokens':$,'outputTokens':$,'totalTokens':$,'thoughtTokens':$,'cachedReadTokens':$,'cachedWriteTokens':$}",
        input(usage),
        output(usage),
        usage.totalTokens().orElse(0),
        thought(usage),
        cached(usage),
        written(usage));
  }

  /** The gauge after a response that used this much. */
  protected final Json gauge(Usage response) {
    return Json.object("used", response.totalTokens().orElse(0), "size", chat.contextLimit);
  }

  @Override
  protected final int breakDown(Failure.Kind kind) {
    if (kind == Failure.Kind.PROTOCOL) {
      refuse(Json.MISSING, new Refusal(-32700, "Parse error"));
    } else {
      refusePrompt(new Refusal(INTERNAL, "Internal error: the script has the CLI fail"));
    }
    return 0;
  }

  @Override
  protected final String sessionOf(Json record) {
    return record.get("params").string("sessionId");
  }

  /** Messages and calls get ids of this turn's own. */
  @Override
  protected Optional<Json> restate(Json record) {
    Json own = record;
    for (String part : List.of("update", "toolCall", "data")) {
      for (String field : List.of("messageId", "toolCallId")) {
        String id = record.get("params").get(part).string(field);
        own =
            id.isEmpty() ? own : merged(own, json("{'params':{$:{$:$}}}", part, field, id + turn));
      }
    }
    return Optional.of(own);
  }
}
