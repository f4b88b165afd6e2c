package dev.agentcli.engines.opencode;

import static dev.agentcli.engines.opencode.OpenCodePlugin.REPORT;

import dev.agentcli.ContextUse;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.ProviderErrors;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** What version 1 leaves unsaid over the Agent Client Protocol, and the plugin tells. */
final class OpenCode1Dialect extends OpenCodeDialect {
  /** Hardly any model stops short of this many tokens. */
  private static final long USUAL_OUTPUT_LIMIT = 1000;

  private static final Pattern BAD_KEY =
      Pattern.compile("(?i)(incorrect|invalid|missing|no) (x-)?api.?key|unauthori[sz]ed|forbidden");

  private final OpenCodePolicy policy;

  /** The calls whose input has been reported. */
  private final Map<String, Boolean> described = Records.boundedMap();

  /** Why the model stopped in each message of this turn. */
  private final Map<String, String> reasons = Records.boundedMap();

  private Compactions compactions = new Compactions();
  private HiddenRetries retries = new HiddenRetries(compactions);
  private OpenCodeUsage usage = new OpenCodeUsage();
  private String lastReason = "";
  private Json error = Json.MISSING;
  private boolean calledTool;
  private boolean compacted;

  /** The tokens of the last response, which OpenCode's own gauge leaves out. */
  private long lastOutput;

  OpenCode1Dialect(OpenCodeServers servers, OpenCodeHook hook, Path home, OpenCodePolicy policy) {
    super(servers, hook, home);
    this.policy = policy;
  }

  @Override
  public void begin() {
    super.begin();
    described.clear();
    reasons.clear();
    compactions = new Compactions();
    retries = new HiddenRetries(compactions);
    usage = new OpenCodeUsage();
    lastReason = "";
    error = Json.MISSING;
    calledTool = false;
    compacted = false;
  }

  @Override
  public boolean notification(String method, Json params, Out out) {
    switch (method) {
      case REPORT + "ready" -> policy.configured(params.string("model"));
      case REPORT + "forked" -> policy.fork.answered(params, out);
      case REPORT + "summary" -> compactions.summarisedIn(params.string("messageID"));
      case REPORT + "retry" -> retries.reported(params, out);
      case REPORT + "error" -> error = params;
      case REPORT + "step" -> stepFinished(params, out);
      default -> {
        return OpenCodePlugin.take(method, params, out);
      }
    }
    return true;
  }

  private void stepFinished(Json step, Out out) {
    usage.addReported(step, out);
    String message = step.string("messageID");
    if (compactions.isSummary(message) && step.string("reason").equals("stop")) {
      compacted = true;
      out.compacted();
    } else if (!message.isEmpty() && !compactions.isSummary(message)) {
      Json tokens = step.get("tokens");
      lastOutput = tokens.integer("output").orElse(0) + tokens.integer("reasoning").orElse(0);
      lastReason = step.string("reason");
      reasons.put(message, lastReason);
      if (!lastReason.equals("stop")) {
        compactions.forget(message);
      }
    }
  }

  @Override
  public boolean intercept(Json update, Out out) {
    String type = update.string("sessionUpdate");
    String id = update.string("toolCallId");
    if (type.startsWith("tool_call")) {
      compactions.toolCalled();
      calledTool = true;
    }
    if (type.equals("agent_message_chunk")) {
      String message = update.string("messageId");
      if (reasons.getOrDefault(message, "stop").equals("stop")) {
        compactions.said(message, update.get("content").string("text"));
      }
      if (compactions.isSummary(message)) {
        out.unknown();
        return true;
      }
    } else if (type.equals("tool_call")) {
      described.remove(id);
    } else if (type.equals("tool_call_update")) {
      described.put(id, true);
    }
    if (!type.equals("usage_update") || !usage.isReported()) {
      return false;
    }
    // The steps have the cost too, and that of subagents as well.
    if (!lastReason.isEmpty()) {
      OptionalLong limit = update.integer("size").stream().filter(size -> size > 0).findFirst();
      out.context(new ContextUse(update.integer("used").orElse(0) + lastOutput, limit));
    }
    return true;
  }

  @Override
  public boolean hasCompacted() {
    return compacted;
  }

  @Override
  public Optional<Retry> retry(Json update) {
    return retries.shownBy(update);
  }

  /** A request can overtake its call, and OpenCode's own does not name a command's folder. */
  @Override
  public boolean isPremature(Json params) {
    String id = params.get("toolCall").string("toolCallId");
    return !id.startsWith("per_")
        && child(params.get("toolCall")).isEmpty()
        && !described.containsKey(id);
  }

  /** OpenCode itself counts only the last response. */
  @Override
  public Usage tokens(Json result, Usage standard) {
    if (usage.isReported()) {
      return usage.turn();
    }
    return calledTool ? standard.asPartial() : standard;
  }

  @Override
  public Failure failure(String method, Json reply, Failure standard) {
    Json data = reply.get("data");
    if (method.matches("session/(resume|fork)") && data.string("service").equals("session")) {
      return Failure.of(Failure.Kind.SESSION_NOT_FOUND, "OpenCode has no such session");
    } else if (error.exists()) {
      return OpenCodeFailures.of(error);
    } else if (!data.string("errorName").equals("APIError")) {
      return super.failure(method, reply, standard);
    }
    // The reply itself has no status.
    return ProviderErrors.classify(
        BAD_KEY.matcher(standard.message()).find() ? 401 : 0,
        standard.message(),
        "",
        Failure.Kind.INVALID_REQUEST);
  }

  @Override
  public Verdict verdict(Json result, Verdict standard, Out out) {
    if (standard instanceof Verdict.Cancelled) {
      return standard;
    }
    Optional<Verdict> earlier =
        standard instanceof Verdict.Completed ? compactions.earlierAnswer(out) : Optional.empty();
    if (earlier.isEmpty() && lastReason.equals("length")) {
      return OpenCodeFailures.cut();
    }
    Json counts = result.get("usage");
    long output =
        counts.integer("outputTokens").orElse(0) + counts.integer("thoughtTokens").orElse(0);
    if (standard instanceof Verdict.Completed
        && !usage.isReported()
        && (output == 0 || output >= USUAL_OUTPUT_LIMIT)) {
      out.warning(
          "The answer may have been cut at the model's output limit, which OpenCode 1 reports only to a plugin. Unset OPENCODE_PURE");
    }
    return earlier.orElse(standard);
  }
}
