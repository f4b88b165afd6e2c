package dev.agentcli.engines.opencode;

import dev.agentcli.Denial;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;

/** OpenCode's use of the Agent Client Protocol, as version 2 has it. */
class OpenCodeDialect implements AcpDecoder, AcpPolicy {
  /**
   * What was settled when the process was planned.
   *
   * @param model the one that is chosen, if one is
   */
  record Setup(
      Installation installation,
      List<Choice> choices,
      Optional<String> model,
      Optional<OpenCodeConfinement> confinement,
      OpenCodeServers servers,
      Path home) {}

  final Setup setup;

  /** The running calls that OpenCode has asked about, with their commands or inputs. */
  private final Map<String, Json> asked = Records.boundedMap();

  /** Whether a subagent or a compaction has used tokens, which the turn's counts leave out. */
  private boolean uncounted;

  OpenCodeDialect(Setup setup) {
    this.setup = setup;
  }

  AcpDialect dialect() {
    return new AcpDialect(AcpTraits.ORDERLY, this, this);
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    if (!next.attachments().isEmpty()) {
      ModelChecks.images(
          next,
          setup.model.or(() -> OpenCodeSettings.read(probes).model()),
          new OpenCodeQueries(setup.installation, probes),
          probes);
    }
    return setup.confinement.map(confined -> confined.stillHolds(next, probes)).orElse(true);
  }

  @Override
  public List<McpServer> mcpServers(Request request) {
    // The guard is for the model's commands, and a server may be started through Bash too.
    return request.mcpServers().stream()
        .map(
            server ->
                isGuarded() && server instanceof McpServer.Stdio stdio
                    ? stdio.withVariable(
                        "BASH_ENV", stdio.environment().getOrDefault("BASH_ENV", ""))
                    : server)
        .toList();
  }

  private boolean isGuarded() {
    return setup.confinement.filter(confined -> confined.hasShell).isPresent();
  }

  @Override
  public List<Choice> choices(Request request) {
    return setup.choices;
  }

  /** Version 2 offers a server's tools 100 ms after it has connected. */
  @Override
  public Duration startPause(Request request) {
    return Duration.ofMillis(request.mcpServers().isEmpty() ? 0 : 500);
  }

  @Override
  public void begin() {
    uncounted = false;
    asked.clear();
  }

  @Override
  public Optional<Retry> retry(Json update) {
    return Optional.of(update.get("_meta").get("opencode/retry").get("error"))
        .filter(Json::isObject)
        .map(error -> new Retry(OpenCodeFailures.of(error), Optional.empty(), true));
  }

  @Override
  public boolean intercept(Json update, Out out) {
    uncounted |= update.get("_meta").get("opencode/compaction").isObject();
    return false;
  }

  /** It gives its plugins ten seconds, and then hides the cause. */
  @Override
  public boolean isStillStarting(Json error) {
    return error.string("message").endsWith("Internal service failure");
  }

  @Override
  public String child(Json update) {
    return update.get("_meta").get("opencode/child-session").string("id");
  }

  @Override
  public ToolCall toolCall(Json tool, ToolCall standard) {
    Json input = standard.input();
    // Version 1 gives no name, and the title of a shell call may be its command.
    ToolCall.Kind kind =
        standard.kind() == ToolCall.Kind.SHELL
            ? standard.kind()
            : OpenCodeTools.kind(standard.name(), input, tool.get("rawOutput").get("metadata"));
    ToolCall call = Records.toolCall(standard.id(), kind, standard.name(), input);
    List<String> paths = standard.paths();
    if (kind == ToolCall.Kind.SHELL) {
      String folder =
          input
              .string("workdir")
              .replaceFirst("^~(?=/|$)", Matcher.quoteReplacement(setup.home.toString()));
      paths = folder.isEmpty() ? List.of() : List.of(folder);
    }
    return new ToolCall(call.id(), kind, call.name(), call.command(), paths, input);
  }

  @Override
  public ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    Json metadata = tool.get("rawOutput").get("metadata");
    OptionalInt exitCode = Records.exitCode(metadata, "exit");
    boolean failed = standard.failed() || metadata.isTrue("error") || call.name().equals("invalid");
    uncounted |= call.kind() == ToolCall.Kind.SUBAGENT && !failed;
    boolean unasked = asked.remove(call.id()) == null;
    if (isGuarded() && call.kind() == ToolCall.Kind.SHELL && exitCode.isPresent()) {
      if (exitCode.getAsInt() == 126 && standard.output().contains(ShellGuard.REFUSAL)) {
        out.denied(new Denial(call.name(), Records.target(call)));
      } else if (unasked) {
        out.warning("OpenCode ran a command without asking: " + Records.target(call));
      }
    }
    OpenCodeTools.reportEffects(call, failed, tool.get("rawOutput").string("error"), out);
    return new ToolEnd(
        failed,
        standard.output(),
        exitCode,
        OpenCodeTools.changes(call, metadata, standard.output()));
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    // A call outside the directory is asked about twice, and a denial would have ended it.
    Json subject = call.command().map(Json::of).orElse(call.input());
    boolean approved = subject.equals(asked.put(call.id(), subject));
    boolean ofHost =
        params.get("toolCall").string("kind").equals("other") && setup.servers.offer(call.name());
    return approved || ofHost ? Decision.ALLOW : AcpPolicy.super.decide(call, params, request);
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return uncounted ? standard.asPartial() : standard;
  }

  @Override
  public Failure failure(String method, Json error, Failure standard) {
    String name = error.get("data").string("errorName");
    if (name.equals("CatalogNotReady")) {
      return Failure.of(Failure.Kind.MODEL_UNAVAILABLE, standard.message());
    } else if (standard.message().startsWith("Invalid params: session not found")) {
      return Failure.of(Failure.Kind.SESSION_NOT_FOUND, "OpenCode has no such session");
    }
    return name.isEmpty()
        ? standard
        : OpenCodeFailures.of(Json.object("name", name, "message", standard.message()));
  }

  @Override
  public Verdict exited(Protocol.Exit exit, Verdict standard) {
    return exit.records() == 0 ? OpenCodeFailures.atStart(exit) : standard;
  }

  @Override
  public void stderr(String line, Out out) {
    setup.servers.watch(line, out);
  }
}
