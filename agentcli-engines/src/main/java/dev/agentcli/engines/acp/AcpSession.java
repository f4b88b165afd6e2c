package dev.agentcli.engines.acp;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Session;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handshake, and the one session of a process with its settings. */
public final class AcpSession {
  private static final int VERSION = 1;
  private static final int TRIES_OF_AN_OPENING = 6;

  /** OpenCode 2 can report the state that the choice before left, though it has taken this one. */
  private static final int TRIES_OF_A_CHOICE = 3;

  private final JsonRpc rpc;
  private final AcpDecoder decoder;
  private final AcpPolicy policy;

  /** The current value of each configuration option, by its id. */
  private final Map<String, String> values = new HashMap<>();

  private List<Json> options = List.of();
  private Json capabilities = Json.MISSING;
  private String id = "";
  private @Nullable Pieces commandOutput;

  AcpSession(JsonRpc rpc, AcpDialect dialect) {
    this.rpc = rpc;
    decoder = dialect.decoder();
    policy = dialect.policy();
  }

  /** The agent's id for the session, or "" until it is open. */
  public String id() {
    return id;
  }

  /** The current value of the option with this id or category, or "". */
  public String value(String option) {
    return values.getOrDefault(optionId(option).orElse(option), "");
  }

  /** Sends a request. Its result goes to {@code then}, and an error ends the turn. */
  public void call(String method, Json params, Out out, JsonRpc.Continuation then) {
    call(method, params, 1, out, then);
  }

  private void call(String method, Json params, int tries, Out out, JsonRpc.Continuation then) {
    rpc.request(
        method,
        policy.params(method, params),
        out,
        (response, later) -> {
          Json error = response.get("error");
          if (tries > 1 && decoder.isStillStarting(error)) {
            call(method, params, tries - 1, later, then);
          } else if (error.exists()) {
            later.abort(decoder.failure(method, error, AcpErrors.classify(method, error)));
          } else {
            then.responded(response.get("result"), later);
          }
        });
  }

  /** Loads the open session anew, for an agent that sets up a loaded one differently. */
  public void reload(Request request, Out out, Consumer<Out> then) {
    List<Json> servers = policy.mcpServers(request).stream().map(AcpSession::describe).toList();
    Json params = Json.object("sessionId", id, "cwd", request.directory(), "mcpServers", servers);
    call("session/load", params, out, (result, later) -> then.accept(later));
  }

  /** Runs one of the agent's own commands between turns, and passes on what it printed. */
  public void command(String text, Out out, BiConsumer<String, Out> then) {
    Pieces printed = new Pieces();
    commandOutput = printed;
    call(
        "session/prompt",
        Json.object("sessionId", id, "prompt", List.of(AcpPrompts.text(text))),
        out,
        (result, later) -> {
          commandOutput = null;
          then.accept(printed.text(), later);
        });
  }

  boolean isInCommand() {
    return commandOutput != null;
  }

  void heard(String text) {
    if (commandOutput != null) {
      commandOutput.add(text);
    }
  }

  boolean takes(String content) {
    return capabilities.get("promptCapabilities").isTrue(content);
  }

  /** Whether the agent has this operation on sessions, such as "list". */
  boolean offers(String operation) {
    return capabilities.get("sessionCapabilities").get(operation).isObject();
  }

  boolean loads() {
    return capabilities.isTrue("loadSession");
  }

  void open(Request request, Out out, Consumer<Out> ready) {
    initialize(
        request,
        out,
        later -> {
          if (request.forkBefore().isPresent()) {
            policy.forkBefore(
                this, later, (fork, made) -> enter(request, Optional.of(fork), false, made, ready));
          } else {
            enter(request, request.session().map(Session::id), request.isFork(), later, ready);
          }
        });
  }

  void initialize(Request request, Out out, Consumer<Out> then) {
    Json none = Json.object("readTextFile", false, "writeTextFile", false);
    Json ours = Json.object("fs", none, "terminal", false);
    call(
        "initialize",
        Json.object(
            "protocolVersion",
            VERSION,
            "clientCapabilities",
            request.hasQuestionHandler()
                ? ours.with("elicitation", Json.object("form", Json.object()))
                : ours,
            "clientInfo",
            Json.object("name", "agentcli", "version", "0")),
        out,
        (result, later) -> {
          capabilities = result.get("agentCapabilities");
          decoder.initialized(result);
          if (result.integer("protocolVersion").orElse(VERSION) == VERSION) {
            signIn(later, then);
          } else {
            later.abort(
                Failure.of(
                    Failure.Kind.PROTOCOL,
                    "The agent speaks version %s of the Agent Client Protocol, and not %d"
                        .formatted(result.get("protocolVersion"), VERSION)));
          }
        });
  }

  private void signIn(Out out, Consumer<Out> then) {
    String method = policy.signInMethod();
    if (method.isEmpty()) {
      then.accept(out);
    } else {
      call(
          "authenticate",
          Json.object("methodId", method),
          out,
          (result, later) -> then.accept(later));
    }
  }

  private void enter(
      Request request, Optional<String> earlier, boolean forks, Out out, Consumer<Out> ready) {
    List<McpServer> servers = policy.mcpServers(request);
    Optional<String> method = openingMethod(earlier, forks);
    if (method.isEmpty()) {
      out.abort(AcpErrors.lacking(forks ? "fork a session" : "resume a session"));
      return;
    } else if (servers.stream().anyMatch(McpServer.Http.class::isInstance)
        && !capabilities.get("mcpCapabilities").isTrue("http")) {
      out.abort(AcpErrors.lacking("use MCP servers over HTTP"));
      return;
    }
    Json params = opening(request, servers);
    call(
        method.get(),
        earlier.map(known -> params.with("sessionId", known)).orElse(params),
        TRIES_OF_AN_OPENING,
        out,
        (result, later) -> {
          String named = result.string("sessionId");
          id = named.isEmpty() && !forks ? earlier.orElse("") : named;
          if (id.isEmpty()) {
            later.abort(Failure.of(Failure.Kind.PROTOCOL, "The agent gave its session no id"));
            return;
          }
          later.session(id);
          if (forks || earlier.orElse(id).equals(id)) {
            read(result);
            // What a reopened session reports may not be what it would use, so all is restated.
            choose(
                policy.choices(request),
                earlier.isPresent(),
                later,
                chosen -> policy.prepare(this, chosen, ready));
          }
        });
  }

  private Json opening(Request request, List<McpServer> servers) {
    Json params =
        Json.object(
            "cwd",
            request.directory(),
            "mcpServers",
            servers.stream().map(AcpSession::describe).toList());
    // The fake agent asks for the level, since it cannot tell which an unknown agent's mode keeps.
    return capabilities.get("_meta").get("agentcli").isTrue("access")
        ? params.with(
            "_meta", Json.object("agentcli", Json.object("access", request.access().name())))
        : params;
  }

  private Optional<String> openingMethod(Optional<String> earlier, boolean forks) {
    if (earlier.isEmpty()) {
      return Optional.of("session/new");
    } else if (forks) {
      return Optional.of("session/fork").filter(method -> offers("fork"));
    } else if (offers("resume")) {
      return Optional.of("session/resume");
    }
    return Optional.of("session/load").filter(method -> loads());
  }

  private static Json describe(McpServer server) {
    Json named = Json.object("name", server.name());
    if (server instanceof McpServer.Http http) {
      return named
          .with("type", "http")
          .with("url", http.url().toString())
          .with("headers", pairs(http.headers()));
    }
    McpServer.Stdio stdio = (McpServer.Stdio) server;
    return named
        .with("command", stdio.command())
        .with("args", stdio.arguments())
        .with("env", pairs(stdio.environment()));
  }

  private static List<Json> pairs(Map<String, String> entries) {
    return entries.entrySet().stream()
        .map(entry -> Json.object("name", entry.getKey(), "value", entry.getValue()))
        .toList();
  }

  /** Makes the choices one after another, since a model decides which efforts there are. */
  public void choose(List<AcpPolicy.Choice> choices, boolean restate, Out out, Consumer<Out> then) {
    if (choices.isEmpty()) {
      then.accept(out);
      return;
    }
    AcpPolicy.Choice choice = choices.get(0);
    Consumer<Out> rest = later -> choose(choices.subList(1, choices.size()), restate, later, then);
    String option = choice.option();
    Optional<String> configId = optionId(option);
    Json params = Json.object("sessionId", id);
    if (!restate && value(option).equals(choice.value())) {
      rest.accept(out);
    } else if (configId.isPresent()) {
      params = params.with("configId", configId.get()).with("value", choice.value());
      set("session/set_config_option", params, choice, TRIES_OF_A_CHOICE, out, rest);
    } else if (values.containsKey(option)) {
      params = params.with(option + "Id", choice.value());
      set("session/set_" + option, params, choice, TRIES_OF_A_CHOICE, out, rest);
    } else {
      out.abort(refused(choice, "it has no such setting"));
    }
  }

  private void set(
      String method, Json params, AcpPolicy.Choice choice, int tries, Out out, Consumer<Out> then) {
    rpc.request(
        method,
        params,
        out,
        (response, later) -> {
          if (response.get("error").exists()) {
            later.abort(refused(choice, AcpErrors.message(response.get("error"))));
            return;
          }
          values.put(optionId(choice.option()).orElse(choice.option()), choice.value());
          read(response.get("result"));
          if (value(choice.option()).equals(choice.value())) {
            then.accept(later);
          } else if (tries > 1) {
            set(method, params, choice, tries - 1, later, then);
          } else {
            later.abort(refused(choice, "it uses '" + value(choice.option()) + "'"));
          }
        });
  }

  private static Failure refused(AcpPolicy.Choice choice, String why) {
    String what = choice.option().equals("thought_level") ? "effort" : choice.option();
    return Failure.of(
        choice.otherwise(),
        "The agent did not take the %s '%s': %s".formatted(what, choice.value(), why));
  }

  /** Notes the settings in a result or an update. Modes and models are the older form. */
  public void read(Json state) {
    String mode = state.string("currentModeId") + state.get("modes").string("currentModeId");
    String model = state.get("models").string("currentModelId");
    if (!state.list("configOptions").isEmpty()) {
      options.forEach(option -> values.remove(option.string("id")));
      options = state.list("configOptions");
    }
    if (!mode.isEmpty()) {
      values.put(optionId("mode").orElse("mode"), mode);
    }
    if (!model.isEmpty()) {
      values.put(optionId("model").orElse("model"), model);
    }
    state
        .list("configOptions")
        .forEach(option -> values.put(option.string("id"), option.string("currentValue")));
  }

  private Optional<String> optionId(String name) {
    return Stream.of("id", "category")
        .flatMap(key -> options.stream().filter(option -> option.string(key).equals(name)))
        .map(option -> option.string("id"))
        .findFirst();
  }
}
