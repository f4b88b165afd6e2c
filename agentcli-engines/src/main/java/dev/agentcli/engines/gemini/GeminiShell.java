package dev.agentcli.engines.gemini;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Commands;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The road to the loop's shell for a process that drops MCP servers. Gemini CLI takes bash from its
 * PATH, and finds there a script that runs nothing. It asks the host for the result of the command
 * that was just allowed, and prints that.
 */
final class GeminiShell {
  private static final String FILE = "bin/bash";
  private static final String PRELOAD = "preload.cjs";
  private static final String PROOF = "proof";
  private static final String CALLBACK = "shell";
  private static final Path BASH = Path.of("/bin/bash");

  /**
   * Node.js runs this ahead of Gemini CLI, and so after any wrapper has had its say on the PATH.
   * The variables mark the process that runs the tools, and not one that only starts it.
   */
  private static final String PRELOAD_SCRIPT =
      """
      const fs = require('fs'), env = process.env, bin = __dirname + '/bin';
      if ((env.GEMINI_CLI_NO_RELAUNCH || env.SANDBOX) && !bin.includes(':')) {
        try {
          fs.chmodSync(bin + '/bash', 0o700);
          fs.accessSync(bin + '/bash', fs.constants.X_OK);
          env.PATH = bin + ':' + (env.PATH || '/usr/bin:/bin');
          fs.writeFileSync(__dirname + '/proof', '');
        } catch {}
      }
      """;

  /** Its blank output resets Gemini's idle timer. */
  private static final String SCRIPT =
      """
      #!/bin/bash
      exec 3<>/dev/tcp/127.0.0.1/PORT || exit 126
      printf '%s\\r\\n' 'POST PATH HTTP/1.0' 'Host: 127.0.0.1:PORT' 'Authorization: SECRET' \\
        'Content-Type: application/json' 'Content-Length: 2' '' >&3
      printf '{}' >&3
      until read -r -t 60 -u 3; do [ $? -gt 128 ] || exit 126; printf '\\033[0m'; done
      IFS= read -r -d '' -u 3 reply
      [[ $reply =~ \\"([0-9]+)\\ ([%0-9a-f]*)\\" ]] || exit 126
      printf %b "${BASH_REMATCH[2]//\\%/\\\\x}"
      exit "${BASH_REMATCH[1]}"
      """;

  private static final String ADVICE =
      "Of run_shell_command: never set is_background, and ignore what its description says of it.";

  private static final String WAY_OUT =
      " To ask the user to let a command run outside the sandbox, start its description with \"Unconfined\".";

  private static final String UNPROVED =
      "Gemini CLI's commands cannot reach the sandbox. What starts it must keep NODE_OPTIONS, and the temporary directory must let scripts run";

  private static final Pattern UNCONFINED = Pattern.compile("(?is)\\[.*?] \\(unconfined.*");

  private final Request request;
  private String description = "";
  private boolean proved;
  private boolean warned;

  /** The input of the command that was allowed last. */
  private @Nullable Json allowed;

  private String allowedId = "";

  /** The calls that were allowed, and that the script has not asked for. */
  private final Map<String, Boolean> unclaimed = Records.boundedMap();

  private GeminiShell(Request request) {
    this.request = request;
  }

  /** Has the script put ahead of the PATH, where the machine can run it. */
  static Optional<GeminiShell> install(Plan plan, Command.Builder command) {
    if (plan.isWindows() || plan.probes().realPath(BASH).isEmpty()) {
      return Optional.empty();
    }
    HostServer server = plan.request().hostServer();
    command.privateFile(
        FILE,
        SCRIPT
            .replace("PORT", String.valueOf(server.port()))
            .replace("PATH", server.callbackUrl(CALLBACK).getPath())
            .replace("SECRET", server.authorization()));
    GeminiPreloads.add(plan, command, PRELOAD, PRELOAD_SCRIPT);
    return Optional.of(new GeminiShell(plan.request()));
  }

  /** Fetches what the model would have read in the description of the loop's tool. */
  void prepare(Out out, Consumer<Out> ready) {
    out.mcp(
        Json.object("id", 0, "method", "tools/list"),
        (response, later) -> {
          response.get("result").list("tools").stream()
              .filter(tool -> tool.string("name").equals(HostServer.SHELL))
              .forEach(
                  tool -> {
                    boolean asks =
                        tool.get("inputSchema").get("properties").get("unconfined").exists();
                    description = ADVICE + " " + tool.string("description") + (asks ? WAY_OUT : "");
                  });
          ready.accept(later);
        });
  }

  String instructions() {
    return description;
  }

  /** A command in the background could make a link while an edit is on its way. */
  AcpPolicy.Decision decide(ToolCall call, Json tool) {
    List<String> notes = GeminiTools.notes(tool);
    if (call.command().isEmpty()
        || notes.stream().anyMatch(note -> note.endsWith(" [background]"))) {
      return AcpPolicy.Decision.DENY;
    }
    String entering =
        call.paths().stream()
            .filter(folder -> !List.of(".", PathText.of(request.directory())).contains(folder))
            .map(folder -> "cd -- '" + folder.replace("'", "'\\''") + "' || exit\n")
            .collect(Collectors.joining());
    allowedId = call.id();
    unclaimed.put(allowedId, true);
    allowed =
        Json.object("command", entering + call.command().get())
            .with("unconfined", notes.stream().anyMatch(UNCONFINED.asMatchPredicate()));
    return AcpPolicy.Decision.ALLOW;
  }

  /** Looks for the proof before each command. Without it Gemini CLI would take the real bash. */
  void check(Out out, Consumer<Out> ready) {
    out.probe(
        probes ->
            Stream.of(PROOF, FILE)
                .allMatch(name -> probes.privateFile(name).flatMap(probes::realPath).isPresent()),
        (found, later) -> {
          proved = found;
          if (!found && request.commands() == Commands.REQUIRED) {
            later.abort(Failure.of(Failure.Kind.CLI_ERROR, UNPROVED));
            return;
          } else if (!found && !warned && request.commands() != Commands.NONE) {
            warned = true;
            later.warning(UNPROVED + ". Until then only named and approved commands run");
          }
          ready.accept(later);
        });
  }

  /** Whether the last {@link #check} showed that a command would come here. */
  boolean isProved() {
    return proved;
  }

  /** The script sends an empty body. The fake agent sends the result that it plays. */
  void called(Json body, Consumer<Json> reply, Out out) {
    Json input = unclaimed.remove(allowedId) == null ? null : allowed;
    if (input == null) {
      reply.accept(Json.object());
      return;
    }
    Json params =
        Json.object("name", HostServer.SHELL, "arguments", input, "_meta", body.get("_meta"));
    out.mcp(
        Json.object("id", 1, "method", "tools/call", "params", params),
        (response, later) -> {
          Json result = response.get("result");
          long code = result.get("_meta").integer("exitCode").orElse(126);
          byte[] text = Records.text(result.get("content")).getBytes(UTF_8);
          reply.accept(
              Json.object("end", code + " " + HexFormat.of().withPrefix("%").formatHex(text)));
        });
  }

  /** Gemini CLI has ended a command. One with an exit code that never came here ran elsewhere. */
  void ended(String callId, AcpDecoder.ToolEnd end, Out out) {
    if (unclaimed.remove(callId) != null && end.exitCode().isPresent()) {
      out.abort(
          Failure.of(
              Failure.Kind.PROTOCOL,
              "Gemini CLI ran a command outside the sandbox, with another bash than the one put first on its PATH. Choose Commands.NONE"));
    }
  }
}
