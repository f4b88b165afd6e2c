package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.Failure.Kind.MODEL_UNAVAILABLE;
import static dev.agentcli.Failure.Kind.OUTPUT_LIMIT;
import static dev.agentcli.Failure.Kind.REFUSED;
import static dev.agentcli.Failure.Kind.SESSION_NOT_FOUND;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.relay.Connection;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** OpenCode 2. */
public final class OpenCode2 extends OpenCode {
  static final String VERSION = "2.2.5";

  private static final Flags RUN =
      new Flags(
          """
          -c|--continue -s|--session= --fork -m|--model= --agent= --format=default,json -f|--file=
          --title= --thinking --auto -h|--help -v|--version --wizard --completions= --log-level=
          --print-logs --standalone --server=
          """);

  private static final String GET_SESSION = "api GET /api/session/";

  public OpenCode2(Connection process, FakeState state) {
    super(process, state, false);
  }

  @Override
  protected String version() {
    return "opencode v" + VERSION;
  }

  @Override
  protected Flags runFlags() {
    return RUN;
  }

  @Override
  protected Exit help(String text) {
    return answer(text);
  }

  @Override
  protected Exit rejected(Flags.Rejected problem) {
    process.println(RUN.help("opencode run [message..]"));
    return reject(1, "\nERROR\n  Unrecognized flag: " + problem.word + " in command opencode run");
  }

  @Override
  protected String ownProbeFlags() {
    return "--standalone --data=";
  }

  @Override
  protected RuntimeException ownProbe(String command, Flags.Parsed flags) {
    if (command.startsWith(GET_SESSION)) {
      return session(command.substring(GET_SESSION.length()));
    } else if (command.startsWith("api GET /api/session?")) {
      String directory = URLDecoder.decode(command.replaceFirst(".*directory=", ""), UTF_8);
      return answer(Json.object("data", listing(directory)));
    } else if (command.matches("api POST /api/session/[^/]+/fork")) {
      String before = Json.parse(flags.value("--data").orElse("")).string("before");
      Json reply = fork(sessions, command.replaceFirst(".*/(.*)/fork", "$1"), before);
      print(reply);
      return new Exit(reply.get("data").exists() ? 0 : 1);
    } else if (command.startsWith("api DELETE /api/session/")) {
      return delete(command.replaceFirst(".*/", ""));
    }
    return switch (command) {
      case "models" -> answer(MODEL);
      case "api GET /api/model" ->
          answer(
              json(
                  "{'data':[{'providerID':'fake','id':'model','name':'Fake','variants':$}]}",
                  VARIANTS.stream().map(id -> Json.object("id", id)).toList()));
      case "debug agents" ->
          answer(
              Json.of(
                  AGENTS.stream()
                      .map(id -> json("{'id':$,'mode':'primary','permissions':[]}", id))
                      .toList()));
      default -> notImitated();
    };
  }

  private Exit session(String id) {
    Optional<Path> directory = sessions.directory(id);
    if (directory.isEmpty()) {
      print(json("{'_tag':'SessionNotFoundError','sessionID':$}", id));
      return new Exit(1);
    }
    return answer(json("{'data':{'id':$,'location':{'directory':$}}}", id, directory));
  }

  @Override
  public boolean runsUnknownSessions() {
    return !process.arguments().contains("--fork");
  }

  @Override
  protected Json toolPart(String name, Json state, Json metadata) {
    return json(
        "{'partID':$,'type':'tool','id':$,'tool':$,'state':$}",
        nextId("prt_"),
        nextId("call_"),
        name,
        state.with(
            "metadata", metadata.exists() ? Json.object("metadata", metadata) : Json.object()));
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    return switch (kind) {
      case SESSION_NOT_FOUND -> {
        session = "";
        yield error("unknown", "Session not found");
      }
      case MODEL_UNAVAILABLE -> error("provider.no-route", "Model unavailable: " + MODEL);
      case OUTPUT_LIMIT -> {
        // It asks the model twice to go on.
        finishStep("length", false);
        finishStep("length", false);
        breakOff();
        yield cutShort("output-limit", "Response still truncated", "length");
      }
      case REFUSED ->
          cutShort("provider.content-filter", "Provider blocked the response", "content-filter");
      default -> providerError(kind);
    };
  }

  private int cutShort(String type, String message, String reason) {
    int status = error(type, message);
    finishStep(reason, true);
    return status;
  }

  private int error(String type, String message) {
    return error(json("{'type':$,'message':$}", type, message));
  }

  private int providerError(Failure.Kind kind) {
    ProviderError http = ProviderError.of(kind);
    return error(
        json(
            "{'type':$,'message':$,'status':$,'response':{'body':$}}",
            OpenCode.type(http),
            http.message(),
            http.status(),
            http.body()));
  }
}
