package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.claude.ClaudeGuard.Finding;
import dev.agentcli.engines.claude.ClaudeGuard.Ruling;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The host's hooks, which Claude Code calls over its pipe: before each tool call, the guard. */
final class ClaudeHooks {
  /** A hook must not end before its turn does. */
  private static final int TIMEOUT_SECONDS = Integer.MAX_VALUE / 1000;

  private final ClaudeControl control;
  private final @Nullable ClaudeGuard guard;
  private final Set<String> excludes = new LinkedHashSet<>();
  private final Set<String> warned = new LinkedHashSet<>();
  private final Map<String, Boolean> answered = Records.boundedMap();

  ClaudeHooks(ClaudeControl control, @Nullable ClaudeGuard guard) {
    this.control = control;
    this.guard = guard;
    control.serve("hook_callback", this::called);
  }

  boolean areNeeded() {
    return guard != null;
  }

  /** The {@code hooks} of the handshake. */
  Json declaration() {
    // With no path in its answer, the second makes a subagent's worktree fail.
    return Json.object("PreToolUse", hook("tool"), "WorktreeCreate", hook("worktree"));
  }

  private static List<Json> hook(String id) {
    return List.of(
        Json.object(
            "hookCallbackIds", List.of(id), "timeout", TIMEOUT_SECONDS, "onFailure", "block"));
  }

  /** Whether the level says yes to a question about this call. */
  boolean answers(String toolCallId) {
    return answered.remove(toolCallId) != null;
  }

  private void called(String id, Json request, Out out) {
    Json call = request.get("input");
    ClaudeGuard level = guard;
    if (level == null || !call.string("hook_event_name").equals("PreToolUse")) {
      control.respond(id, Json.object(), out);
      return;
    }
    excludes.addAll(level.excludes());
    out.probe(
        probes -> level.check(call, probes),
        (finding, later) -> found(id, request.string("tool_use_id"), finding, later));
  }

  private void found(String id, String toolCallId, Finding finding, Out out) {
    finding.warning().filter(warned::add).ifPresent(out::warning);
    if (finding.ruling() == Ruling.ANSWER) {
      answered.put(toolCallId, true);
    }
    if (finding.excludes().isEmpty()) {
      respond(id, finding, out);
      return;
    }
    excludes.addAll(finding.excludes());
    Json settings = Json.object("claudeMdExcludes", excludes);
    control.send(
        Json.object("subtype", "apply_flag_settings", "settings", settings),
        out,
        (response, later) ->
            respond(
                id,
                ClaudeControl.isSuccess(response)
                    ? finding
                    : new Finding(
                        Ruling.DENY, "That folder's instructions lead out of the repository"),
                later));
  }

  /** "allow" is never the answer, since it would overrule Claude Code's own checks. */
  private void respond(String id, Finding finding, Out out) {
    Json output = Json.object("hookEventName", "PreToolUse");
    if (finding.ruling() == Ruling.ASK || finding.ruling() == Ruling.DENY) {
      output =
          output
              .with("permissionDecision", finding.ruling() == Ruling.ASK ? "ask" : "deny")
              .with("permissionDecisionReason", finding.reason());
    }
    control.respond(id, Json.object("hookSpecificOutput", output), out);
  }
}
