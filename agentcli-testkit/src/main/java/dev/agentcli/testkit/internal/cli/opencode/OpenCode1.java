package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.Failure.Kind.CONTEXT_OVERFLOW;
import static dev.agentcli.Failure.Kind.OUTPUT_LIMIT;
import static dev.agentcli.Failure.Kind.PERMISSION_DENIED;
import static dev.agentcli.Failure.Kind.REFUSED;
import static dev.agentcli.Failure.Kind.SESSION_NOT_FOUND;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.seconds;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.Flags;
import dev.agentcli.testkit.internal.cli.ProviderError;
import dev.agentcli.testkit.internal.relay.Connection;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** OpenCode 1. */
public final class OpenCode1 extends OpenCode {
  static final String VERSION = "1.19.5";

  private static final Flags RUN =
      new Flags(
          """
          -h|--help -v|--version --print-logs --log-level= --pure --command= -c|--continue
          -s|--session= --fork -m|--model= --agent= --format=default,json -f|--file=* --title=?
          --attach= -p|--password= -u|--username= --dir= --port= --variant= --thinking
          -i|--interactive --auto
          """);

  private static final Pattern LIST_QUERY =
      Pattern.compile("db select id, title.* directory = cast\\(x'(\\w*)' as text\\)");
  private static final Pattern SESSION_QUERY =
      Pattern.compile("db select directory from session where id = '(.*)'");

  public OpenCode1(Connection process, FakeState state) {
    super(process, state, true);
  }

  @Override
  protected String version() {
    return VERSION;
  }

  @Override
  protected Flags runFlags() {
    return RUN;
  }

  @Override
  protected Exit help(String text) {
    return reject(0, text);
  }

  @Override
  protected Exit rejected(Flags.Rejected problem) {
    return reject(1, RUN.help("opencode run [message..]"));
  }

  @Override
  protected String ownProbeFlags() {
    return "--print-logs";
  }

  @Override
  protected RuntimeException ownProbe(String command, Flags.Parsed flags) {
    Matcher lookUp = SESSION_QUERY.matcher(command);
    Matcher list = LIST_QUERY.matcher(command);
    if (list.matches()) {
      return answer(listing(new String(HexFormat.of().parseHex(list.group(1)), UTF_8)));
    } else if (command.startsWith("session delete ")) {
      return delete(flags.words().get(2));
    } else if (lookUp.matches()) {
      return answer(
          Json.of(
              sessions.directory(lookUp.group(1)).stream()
                  .map(directory -> Json.object("directory", directory))
                  .toList()));
    } else if (command.startsWith("debug agent ")) {
      String name = flags.words().get(2);
      return AGENTS.contains(name)
          ? answer(json("{'name':$,'mode':'primary','permission':[]}", name))
          : reject(1, "Agent " + name + " not found");
    }
    return command.equals("models") ? models(flags) : notImitated();
  }

  private Exit models(Flags.Parsed flags) {
    String variants =
        VARIANTS.stream().map(name -> "\"" + name + "\": {}").collect(Collectors.joining(", "));
    String detail =
        "\n{\n  \"id\": \"model\",\n  \"name\": \"Fake\",\n  \"variants\": {" + variants + "}\n}";
    return answer(flags.has("--verbose") ? MODEL + detail : MODEL);
  }

  @Override
  protected Json toolPart(String name, Json state, Json metadata) {
    return json(
        "{'type':'tool','tool':$,'callID':$,'state':$}",
        name,
        nextId("call_"),
        metadata.exists() ? state.with("metadata", metadata) : state);
  }

  @Override
  protected int failure(Failure.Kind kind, Optional<Duration> retryAfter) {
    ProviderError http = ProviderError.of(kind);
    Json data = json("{'message':$,'responseBody':$}", http.message(), http.body());
    switch (kind) {
      case SESSION_NOT_FOUND -> throw reject(1, "Error: Session not found");
      case OUTPUT_LIMIT -> {
        finishStep("length", true);
        return 0;
      }
      case PERMISSION_DENIED -> {
        process.errorln("! permission requested: edit (denied.txt); auto-rejecting");
        tool(
            new Action.Write(resolve("denied.txt"), ""),
            new Action.Effect(Action.Status.DECLINED, ""));
        return 0;
      }
      case REFUSED -> {
        finishStep("content-filter", true);
        return error(
            json("{'name':'ContentFilterError','data':{'message':'The response was blocked'}}"));
      }
      case CONTEXT_OVERFLOW -> {
        return error(json("{'name':'ContextOverflowError','data':$}", data));
      }
      default -> {
        return error(apiError(http, retryAfter));
      }
    }
  }

  static Json apiError(ProviderError http, Optional<Duration> retryAfter) {
    Json headers =
        retryAfter
            .map(delay -> Json.object("retry-after", seconds(delay).toString()))
            .orElse(Json.object());
    Json data =
        Json.object("message", http.message(), "responseBody", http.body())
            .with("statusCode", http.status())
            .with("isRetryable", http.status() >= 429)
            .with("responseHeaders", headers);
    return Json.object("name", "APIError", "data", data);
  }
}
