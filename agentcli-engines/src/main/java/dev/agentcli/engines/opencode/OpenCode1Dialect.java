package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.wire.ProviderErrors;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What version 1 leaves unsaid or unchecked over the Agent Client Protocol. */
final class OpenCode1Dialect extends OpenCodeDialect {
  /** An unknown command calls no model, and is answered with the session's cost so far. */
  private static final String COST_QUERY = "/agentcli-cost";

  /** Hardly any model stops short of this many tokens. */
  private static final long USUAL_OUTPUT_LIMIT = 1000;

  private static final Pattern BAD_KEY =
      Pattern.compile("(?i)(incorrect|invalid|missing|no) (x-)?api.?key|unauthori[sz]ed|forbidden");

  private final Request planned;
  private final long outputLimit;

  /** The calls whose input has been reported. */
  private final Map<String, Boolean> described = Records.boundedMap();

  private @Nullable AcpSession session;

  private Compactions compactions = new Compactions();
  private HiddenRetries retries = new HiddenRetries(compactions);

  OpenCode1Dialect(Setup setup, Request planned, OptionalLong lowestOutputLimit) {
    super(setup);
    this.planned = planned;
    outputLimit = Math.min(USUAL_OUTPUT_LIMIT, lowestOutputLimit.orElse(USUAL_OUTPUT_LIMIT));
  }

  @Override
  public void prepare(AcpSession opened, Out out, Consumer<Out> ready) {
    session = opened;
    Consumer<Out> rest =
        planned.session().isPresent() ? later -> askForCost(opened, later, ready) : ready;
    if (planned.effort().isPresent() || opened.value("effort").matches("default|")) {
      rest.accept(out);
      return;
    }
    // It would use the model's first variant.
    opened.call(
        "session/set_config_option",
        Json.object("sessionId", opened.id(), "configId", "effort", "value", "default"),
        out,
        (result, later) -> rest.accept(later));
  }

  private static void askForCost(AcpSession session, Out out, Consumer<Out> then) {
    Json prompt = Json.of(List.of(Json.object("type", "text", "text", COST_QUERY)));
    session.call(
        "session/prompt",
        Json.object("sessionId", session.id(), "prompt", prompt),
        out,
        (result, later) -> then.accept(later));
  }

  @Override
  public Optional<BigDecimal> earlierCost(Session earlier) {
    return Optional.empty();
  }

  @Override
  public boolean intercept(Json update, Out out) {
    String type = update.string("sessionUpdate");
    String id = update.string("toolCallId");
    if (type.startsWith("tool_call")) {
      compactions.toolCalled();
    }
    if (type.equals("agent_message_chunk")) {
      String message = update.string("messageId");
      compactions.said(message, update.get("content").string("text"));
      if (compactions.isSummary(message)) {
        out.unknown();
        return true;
      }
    } else if (type.equals("tool_call")) {

      described.remove(id);
      if (session != null && planned.maxCost().isPresent()) {
        askForCost(session, out, later -> {});
      }
    } else if (type.equals("tool_call_update")) {
      described.put(id, true);
    }
    return false;
  }

  @Override
  public Optional<Retry> retry(Json update) {
    return retries.shownBy(update);
  }

  @Override
  public void stderr(String line, Out out) {
    super.stderr(line, out);
    if (session != null) {
      retries.logged(line, session.id(), out);
    }
  }

  /** A request names neither a read's path nor a command's folder, and can overtake the call. */
  @Override
  public boolean isPremature(Json params) {
    String id = params.get("toolCall").string("toolCallId");
    return !id.startsWith("per_") && !described.containsKey(id);
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    Optional<Permissions> level = setup.confinement().map(confined -> confined.permissions);
    Json asked = params.get("toolCall");
    if (level.isPresent() && call.kind() == ToolCall.Kind.EDIT) {
      // The question about a folder outside is followed by one about the change itself.
      List<String> paths = asked.list("locations").stream().map(at -> at.string("path")).toList();
      boolean allowed =
          asked.string("kind").equals("edit")
              ? level.get().allowsEdit(paths)
              : asked.get("rawInput").get("parentDir").exists();
      return allowed ? Decision.ALLOW : Decision.ASK;
    } else if (level.isPresent()
        && request.isUntrusted()
        && asked.string("kind").matches("read|search")) {
      List<String> paths =
          Stream.of("filePath", "path")
              .map(call.input()::string)
              .filter(path -> !path.isEmpty())
              .toList();
      return level.get().allowsRead(paths) ? Decision.ALLOW : Decision.DENY;
    }
    return super.decide(call, params, request);
  }

  @Override
  AcpDialect dialect() {
    return new AcpDialect(AcpTraits.ORDERLY.withCounting(AcpTraits.Counting.LAST_STEP), this, this);
  }

  @Override
  public Usage tokens(Json result, Usage standard) {
    return compactions.happened() ? standard.asPartial() : super.tokens(result, standard);
  }

  @Override
  public Failure failure(String method, Json error, Failure standard) {
    Json data = error.get("data");

    if (method.matches("session/(resume|fork)") && data.string("service").equals("session")) {
      return Failure.of(Failure.Kind.SESSION_NOT_FOUND, "OpenCode has no such session");
    } else if (!data.string("errorName").equals("APIError")) {
      return super.failure(method, error, standard);
    }
    // There is no status, but it retries only what may pass.
    Failure.Kind otherwise =
        retries.inLastStep() ? Failure.Kind.PROVIDER_ERROR : Failure.Kind.INVALID_REQUEST;
    return ProviderErrors.classify(
        BAD_KEY.matcher(standard.message()).find() ? 401 : 0, standard.message(), "", otherwise);
  }

  @Override
  public Verdict verdict(Json result, Verdict standard, Out out) {
    Json usage = result.get("usage");
    long output =
        usage.integer("outputTokens").orElse(0) + usage.integer("thoughtTokens").orElse(0);
    if (standard instanceof Verdict.Completed && (output == 0 || output >= outputLimit)) {
      out.warning(
          "The answer may have been cut at the model's output limit, which OpenCode 1 does not report over ACP");
    }
    if (standard instanceof Verdict.Completed && retries.inLastStep()) {
      out.warning(
          "OpenCode 1 asked the model for the answer more than once, and does not mark exactly where the last attempt begins");
    }
    return standard instanceof Verdict.Completed
        ? compactions.earlierAnswer(out).orElse(standard)
        : standard;
  }

  @Override
  public void begin() {
    super.begin();
    described.clear();
    compactions = new Compactions();
    retries = new HiddenRetries(compactions);
  }
}
