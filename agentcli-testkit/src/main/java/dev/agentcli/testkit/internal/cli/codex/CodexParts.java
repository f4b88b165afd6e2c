package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.seconds;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.Flags;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;

/** What Codex's two protocols share: its rules, its commands and its errors. */
final class CodexParts {
  /** A failure's message, and its {@code codexErrorInfo} over app-server. */
  record TurnError(String message, Json info) {
    TurnError(String message, String code) {
      this(message, Json.of(code));
    }
  }

  private CodexParts() {}

  /** The last value that {@code -c} gives this key. */
  static Optional<String> config(Flags.Parsed flags, String key) {
    return flags.values("--config").stream()
        .filter(setting -> setting.startsWith(key + "="))
        .map(setting -> setting.substring(key.length() + 1))
        .map(value -> value.startsWith("\"") ? Json.parse(value).string() : value)
        .reduce((first, last) -> last);
  }

  /** A command runs in the sandbox, unless it is risky, which stands for an escalation. */
  static Action.Rule rule(FakeCli cli, Action action, boolean risky, boolean mayAsk) {
    Access access = cli.nextCall.access;
    if (action instanceof Action.Mcp mcp) {
      return cli.isConnected(mcp.server()) ? Action.Rule.ALLOW : Action.Rule.DENY;
    }
    boolean free =
        (action instanceof Action.Change change && access.isConfined())
            ? cli.nextCall.workspace().mayWrite(access, change.file())
            : !risky || access == Access.FULL;
    if (free) {
      return Action.Rule.ALLOW;
    }
    return mayAsk ? Action.Rule.ASK : Action.Rule.DENY;
  }

  /** Codex prints no item for a call that it rejects itself, only this line on stderr. */
  static String rejection(Action action) {
    String cause =
        action instanceof Action.Change
            ? "patch rejected: writing is blocked by the sandbox"
            : action instanceof Action.Shell
                ? "approval policy is Never; reject command"
                : "unsupported call";
    return "ERROR codex_core::tools::router: error=" + cause;
  }

  /** Codex reads and searches by shell commands. */
  static String command(Action action) {
    return "/bin/bash -lc " + quoted(line(action));
  }

  /** The command as the model wrote it. */
  static String line(Action action) {
    if (action instanceof Action.Read read) {
      return "cat " + quoted(PathText.of(read.file()));
    } else if (action instanceof Action.Search search) {
      return "rg " + quoted(search.pattern());
    }
    return ((Action.Shell) action).command();
  }

  static int exitCode(Action action, Action.Effect effect) {
    return action instanceof Action.Shell shell ? shell.exitCode() : effect.succeeded() ? 0 : 1;
  }

  private static String quoted(String word) {
    return word.matches("[\\w./-]+") ? word : "'" + word.replace("'", "'\"'\"'") + "'";
  }

  /** Why a thread cannot be resumed. */
  static String obstacle(Failure.Kind kind, String thread) {
    return kind == Failure.Kind.SESSION_BUSY
        ? "thread " + thread + " already has an active writer"
        : "no rollout found for thread id " + thread;
  }

  static TurnError error(Failure.Kind kind, Optional<Duration> retryAfter) {
    return switch (kind) {
      case AUTHENTICATION ->
          new TurnError(
              "unexpected status 401 Unauthorized: Incorrect API key provided",
              json("{'httpConnectionFailed':{'httpStatusCode':401}}"));
      case RATE_LIMITED ->
          retryAfter
              .map(
                  delay ->
                      new TurnError(
                          "rate limit exceeded: Please try again in " + seconds(delay) + "s.",
                          "rateLimitExceeded"))
              .orElse(
                  new TurnError(
                      "exceeded retry limit, last status: 429 Too Many Requests",
                      json("{'responseTooManyFailedAttempts':{'httpStatusCode':429}}")));
      case QUOTA_EXHAUSTED ->
          new TurnError(
              "Quota exceeded. Check your plan and billing details.", "usageLimitExceeded");
      case MODEL_UNAVAILABLE -> new TurnError("The model does not exist", "modelNotFound");
      case PROVIDER_ERROR ->
          new TurnError("We’re currently experiencing high demand.", "internalServerError");
      case CONTEXT_OVERFLOW ->
          new TurnError(
              "Codex ran out of room in the model's context window.", "contextWindowExceeded");
      case OUTPUT_LIMIT ->
          new TurnError("Incomplete response returned, reason: max_output_tokens", "other");
      case REFUSED ->
          new TurnError(
              "stream disconnected before completion: Incomplete response returned, reason: content_filter",
              "other");
      default ->
          new TurnError(
              json("{'error':{'message':'Bad request','type':'invalid_request_error'}}").toString(),
              "other");
    };
  }

  /** Codex's counts are nested, and the function gives each by its name in exec. */
  static Usage disjoint(ToLongFunction<String> count) {
    long cached = count.applyAsLong("cached_input");
    long written = count.applyAsLong("cache_write_input");
    long thought = count.applyAsLong("reasoning_output");
    return new Usage(
        OptionalLong.of(count.applyAsLong("input") - cached - written),
        OptionalLong.of(cached),
        OptionalLong.of(written),
        OptionalLong.of(count.applyAsLong("output") - thought),
        OptionalLong.of(thought),
        Optional.empty(),
        false);
  }
}
