package dev.agentcli.engines.claude;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.engines.claude.ClaudeGuard.Finding;
import dev.agentcli.engines.claude.ClaudeGuard.Ruling;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The hooks that Claude Code calls over its pipe. A tool call goes to the host's {@code beforeTool}
 * and then, with the input that it will run with, to the guard of the level.
 */
final class ClaudeHooks {
  private static final Finding NO_OBJECTION = new Finding(Ruling.PASS, "");

  private final Request request;
  private final ClaudeControl control;
  private final ClaudeTools tools;
  private final ClaudeSteering steering;
  private final @Nullable ClaudeGuard guard;
  private final Set<String> excludes = new LinkedHashSet<>();
  private final ClaudeGate gate = new ClaudeGate();
  private final Set<Path> entered = new LinkedHashSet<>();
  private final LeftOut leftOut = new LeftOut();
  private final Map<String, Boolean> answered = Records.boundedMap();

  /** The texts of subfolders that each agent has been given, and still has. */
  private final Map<String, Boolean> told = Records.boundedMap();

  private final Map<String, Boolean> touched = Records.boundedMap();
  private boolean calledOnce;

  ClaudeHooks(
      Request request,
      ClaudeControl control,
      ClaudeTools tools,
      ClaudeSteering steering,
      @Nullable ClaudeGuard guard) {
    this.steering = steering;
    this.request = request;
    this.control = control;
    this.tools = tools;
    this.guard = guard;
    if (guard != null) {
      excludes.addAll(guard.excludes());
      leftOut.addAll(guard.leftOutAtStart());
    }
    control.serve("hook_callback", this::called);
  }

  /** The {@code hooks} of the handshake. */
  Json declaration(boolean steerable) {
    Json hooks = Json.object();
    if (guard != null || request.hasBeforeTool()) {
      hooks = hooks.with("PreToolUse", hook("tool"));
    }
    if (guard != null) {
      // With no path in its answer, this makes a subagent's worktree fail.
      hooks = hooks.with("WorktreeCreate", hook("worktree"));
    }
    if (hasGate()) {
      for (String event : List.of("PostToolUse", "PostToolUseFailure", "PostToolBatch")) {
        hooks = hooks.with(event, hook("done"));
      }
    }
    if (watchesCompaction()) {
      hooks = hooks.with("PreCompact", hook("compact"));
    }
    return steerable || request.hasBeforeTool()
        ? hooks.with("UserPromptSubmit", hook("prompt"))
        : hooks;
  }

  /** Whether commands can change where a path leads. */
  private boolean hasGate() {
    return guard != null && request.access() == Access.WORKSPACE_WRITE && request.hasShell();
  }

  /** Gives the turn's one warning about the files that were left out. */
  void turnEnds(Out out) {
    gate.clear();
    leftOut.newWarning().ifPresent(out::warning);
  }

  /** After a compaction, old versions read recent files again, wherever they lead by then. */
  private boolean watchesCompaction() {
    return guard != null && !guard.loadsProject() && request.hasShell();
  }

  private List<Json> hook(String id) {
    return List.of(
        Json.object("hookCallbackIds", List.of(id), "onFailure", "block")
            .with("timeout", request.callTimeout().toSeconds()));
  }

  /** Follows the records of a turn. */
  void observe(Json record, Out out) {
    if (record.string("subtype").equals("compact_boundary")) {
      told.clear();
    }
    // No hook follows a call that was denied.
    for (Json block : record.get("message").list("content")) {
      if (block.string("type").equals("tool_result")) {
        gate.leave(block.string("tool_use_id"), out);
      }
    }
    // Claude Code may accept hooks and never call them. The prompt's hook shows that it does.
    if (request.hasBeforeTool()
        && !calledOnce
        && record.get("event").string("type").equals("message_start")) {
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "Claude Code does not call the host's hooks, so beforeTool would not see its calls. Its managed settings may turn them off"));
    }
  }

  /** Whether the level says yes to a question about this call. */
  boolean answers(String toolCallId) {
    return answered.remove(toolCallId) != null;
  }

  /**
   * A command may have put a link in the place of an instruction file, which is read again later.
   */
  void afterCommand(Out out, Consumer<Out> then) {
    ClaudeGuard level = guard;
    if (level == null || request.access() != Access.WORKSPACE_WRITE) {
      then.accept(out);
      return;
    }
    List<Path> folders = List.copyOf(entered);
    out.probe(
        probes -> level.checkFolders(folders, probes),
        (finding, later) ->
            apply(
                "",
                finding,
                later,
                (applied, last) -> {
                  if (applied.ruling() == Ruling.DENY) {
                    last.abort(Failure.of(Failure.Kind.PERMISSION_DENIED, applied.reason()));
                  }
                  then.accept(last);
                }));
  }

  private void called(String id, Json callback, Out out) {
    calledOnce = true;
    Json hook = callback.get("input");
    String name = hook.string("tool_name");
    switch (hook.string("hook_event_name")) {
      case "PostToolUse", "PostToolUseFailure" -> gate.leave(callback.string("tool_use_id"), out);
      case "PostToolBatch" -> gate.leaveAll(hook.string("agent_id"), out);
      default -> {}
    }
    if (hook.string("hook_event_name").equals("UserPromptSubmit")) {
      prompted(id, out);
      return;
    } else if (hook.string("hook_event_name").equals("PreCompact") && guard != null) {
      compacting(id, hook, guard, out);
      return;
    } else if (!hook.string("hook_event_name").equals("PreToolUse") || ClaudeTools.isAnswer(name)) {
      control.respond(id, Json.object(), out);
      return;
    }
    ToolCall call = tools.call(callback.string("tool_use_id"), name, hook.get("tool_input"));
    if (request.hasBeforeTool()) {
      out.within(tools.startOf(hook.string("agent_id")))
          .beforeTool(id, call, (decision, later) -> decided(id, call.id(), hook, decision, later));
    } else {
      decided(id, call.id(), hook, ToolDecision.proceed(), out);
    }
  }

  private void compacting(String id, Json hook, ClaudeGuard level, Out out) {
    List<String> recent = List.copyOf(touched.keySet());
    out.probe(
        probes -> level.firstLeadingOut(recent, hook.string("transcript_path"), probes),
        (link, later) -> {
          if (link.isEmpty()) {
            control.respond(id, Json.object(), later);
          } else {
            control.respond(
                id, Json.object("decision", "block", "reason", "A link leads out"), later);
            later.abort(
                Failure.of(
                    Failure.Kind.PERMISSION_DENIED,
                    "After compacting, Claude Code would read %s again, which now leads out of the directories. Remove that link"
                        .formatted(link.get())));
          }
        });
  }

  private void prompted(String id, Out out) {
    if (steering.isLate()) {
      control.respond(id, Json.object("decision", "block", "reason", "The turn had ended"), out);
    } else {
      control.respond(id, Json.object(), out);
      steering.promptStarts(out);
    }
  }

  private void decided(String id, String callId, Json hook, ToolDecision decision, Out out) {
    ClaudeGuard level = guard;
    BiConsumer<Finding, Out> respond =
        (finding, later) ->
            control.respond(id, answer(finding, decision, hook.string("agent_id")), later);
    if (decision.isDenied()) {
      tools.deniedByHost(callId);
      respond.accept(new Finding(Ruling.DENY, decision.reason()), out);
    } else if (level == null) {
      respond.accept(NO_OBJECTION, out);
    } else {
      Json changed = decision.input().map(input -> hook.with("tool_input", input)).orElse(hook);
      Consumer<Out> check =
          admitted ->
              admitted.probe(
                  probes -> level.check(changed, probes),
                  (finding, later) -> {
                    if (watchesCompaction()
                        && finding.ruling() != Ruling.DENY
                        && finding.ruling() != Ruling.ASK) {
                      touched.put(changed.get("tool_input").string("file_path"), true);
                    }
                    if (finding.ruling() == Ruling.DENY) {
                      gate.leave(callId, later);
                    }
                    apply(callId, finding, later, respond);
                  });
      String tool = hook.string("tool_name");
      boolean isCommand = tool.equals(ClaudeHostTools.SHELL);
      if (hasGate() && (isCommand || ClaudeGuard.opensFiles(tool))) {
        gate.enter(new ClaudeGate.Call(callId, hook.string("agent_id"), isCommand), out, check);
      } else {
        check.accept(out);
      }
    }
  }

  private void apply(String callId, Finding finding, Out out, BiConsumer<Finding, Out> then) {
    leftOut.addAll(finding.leftOut());
    entered.addAll(finding.folders());
    if (finding.ruling() == Ruling.ANSWER) {
      answered.put(callId, true);
    }
    if (finding.excludes().isEmpty()) {
      then.accept(finding, out);
      return;
    }
    excludes.addAll(finding.excludes());
    Json settings = Json.object("claudeMdExcludes", excludes);
    Finding unsafe = new Finding(Ruling.DENY, "A folder's instructions lead out of the repository");
    control.send(
        Json.object("subtype", "apply_flag_settings", "settings", settings),
        out,
        (response, later) ->
            then.accept(ClaudeControl.isSuccess(response) ? finding : unsafe, later));
  }

  /** "allow" is never the answer, since it would overrule Claude Code's own checks. */
  private Json answer(Finding finding, ToolDecision decision, String agent) {
    Json output = Json.object("hookEventName", "PreToolUse");
    if (finding.ruling() == Ruling.ASK || finding.ruling() == Ruling.DENY) {
      output =
          output
              .with("permissionDecision", finding.ruling() == Ruling.ASK ? "ask" : "deny")
              .with("permissionDecisionReason", finding.reason());
    }
    if (decision.input().isPresent()) {
      output = output.with("updatedInput", decision.input().get());
    }
    List<String> news =
        finding.context().stream()
            .filter(text -> told.put(agent + "\n" + text, true) == null)
            .toList();
    if (!news.isEmpty()) {
      output = output.with("additionalContext", String.join("\n\n", news));
    }
    return Json.object("hookSpecificOutput", output);
  }
}
