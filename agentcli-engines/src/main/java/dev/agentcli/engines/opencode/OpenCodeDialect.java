package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Verdict;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;

/** What OpenCode's messages mean over the Agent Client Protocol, as version 2 has them. */
class OpenCodeDialect implements AcpDecoder {
  private final OpenCodeServers servers;
  private final OpenCodeHook hook;
  private final Path home;
  private final boolean startsAtNoCost;

  /** Whether a subagent or a compaction has used tokens, which the turn's counts leave out. */
  private boolean uncounted;

  /** The steps so far, of which the plugin tells if there is a cap. */
  private OpenCodeUsage steps = new OpenCodeUsage();

  OpenCodeDialect(OpenCodeServers servers, OpenCodeHook hook, Path home) {
    this(servers, hook, home, false);
  }

  /** Version 2 counts a fork's cost from nothing. */
  OpenCodeDialect(OpenCodeServers servers, OpenCodeHook hook, Path home, boolean startsAtNoCost) {
    this.startsAtNoCost = startsAtNoCost;
    this.hook = hook;
    this.servers = servers;
    this.home = home;
  }

  @Override
  public void begin() {
    uncounted = false;
    steps = new OpenCodeUsage();
  }

  @Override
  public Optional<Retry> retry(Json update) {
    return Optional.of(update.get("_meta").get("opencode/retry").get("error"))
        .filter(Json::isObject)
        .map(error -> new Retry(OpenCodeFailures.of(error), Optional.empty(), true));
  }

  @Override
  public boolean intercept(Json update, Out out) {
    uncounted |=
        update.get("_meta").get("opencode/compaction").isObject()
            || update.string("sessionUpdate").equals("compaction_update");
    if (update.get("cost").decimal("amount").filter(sum -> sum.signum() == 0).isPresent()
        && update.integer("used").orElse(0) > 0) {
      out.unpriced();
    }
    return false;
  }

  @Override
  public void form(String id, Json params, Out out, BiConsumer<Json, Out> reply) {
    if (OpenCodeQuestions.areIn(params)) {
      OpenCodeQuestions.ask(id, params, out, reply);
    } else {
      AcpDecoder.super.form(id, params, out, reply);
    }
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
    Optional<Json> changed = hook.changedInput(standard.id());
    Json input = changed.orElse(standard.input());
    // Version 1 gives no name, and the title of a shell call may be its command.
    ToolCall.Kind kind =
        standard.kind() == ToolCall.Kind.SHELL
            ? standard.kind()
            : OpenCodeTools.kind(standard.name(), input, tool.get("rawOutput").get("metadata"));
    ToolCall call = OpenCodeTools.call(standard.id(), kind, standard.name(), input);
    List<String> paths =
        changed.isPresent() || standard.paths().isEmpty() ? call.paths() : standard.paths();
    if (kind == ToolCall.Kind.SHELL) {
      String tilde = Matcher.quoteReplacement(PathText.of(home));
      paths = call.paths().stream().map(folder -> folder.replaceFirst("^~(?=/|$)", tilde)).toList();
    }
    return new ToolCall(call.id(), kind, call.name(), call.command(), paths, input);
  }

  @Override
  public ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    Json metadata = tool.get("rawOutput").get("metadata");
    boolean failed = standard.failed() || metadata.isTrue("error") || call.name().equals("invalid");
    uncounted |= call.kind() == ToolCall.Kind.SUBAGENT && !failed;
    OpenCodeTools.reportEffects(call, failed, tool.get("rawOutput").string("error"), out);
    return new ToolEnd(
        failed,
        standard.output(),
        Records.exitCode(metadata, "exit"),
        OpenCodeTools.changes(call, metadata, standard.output()));
  }

  @Override
  public Optional<BigDecimal> earlierCost(Session session) {
    return startsAtNoCost ? Optional.of(BigDecimal.ZERO) : AcpDecoder.super.earlierCost(session);
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return uncounted ? standard.asPartial() : standard;
  }

  @Override
  public Failure failure(String method, Json error, Failure standard) {
    String name = error.get("data").string("errorName");
    if (name.equals("CatalogNotReady")) {
      return OpenCodeFailures.noModel(standard.message());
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
    servers.watch(line, out);
    OpenCodePlugin.watch(line, out);
    Json report = OpenCodePlugin.reportOn(line);
    if (report.string("method").equals(OpenCodePlugin.REPORT + "step")) {
      steps.addReported(report.get("params"), out);
    } else {
      OpenCodePlugin.take(report.string("method"), report.get("params"), out);
    }
  }
}
