package dev.agentcli.engines.copilot;

import dev.agentcli.Denial;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.engines.acp.AcpPaths;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Our plugin, whose hooks call the host. Copilot denies a call whose hook fails. It would run one
 * whose hook is late, so the hook's time limit lies beyond the turn's.
 */
final class CopilotHooks {
  static final String FLAG = "--plugin-dir";
  private static final String BEFORE = "preToolUse";
  private static final String AFTER = "postToolUse";
  private static final Set<String> BUILT_IN_AGENTS =
      Set.of(
          "explore",
          "task",
          "general-purpose",
          "code-review",
          "research",
          "security-review",
          "rubber-duck");
  private static final Pattern LISTED = Pattern.compile("(?m)^- " + BEFORE + ": .*`agentcli`");
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final int MAX_PAUSES = 100;

  private final Request request;
  private final CopilotEvents events;
  private final ToolOrder order;
  private final NestedInstructions nested;

  /** At a confined level, those whose definitions have been examined. */
  private final Optional<Set<String>> subagents;

  private long count;

  CopilotHooks(
      Request request,
      Optional<Set<String>> subagents,
      CopilotEvents events,
      ToolOrder order,
      NestedInstructions nested) {
    this.request = request;
    this.subagents = subagents;
    this.events = events;
    this.order = order;
    this.nested = nested;
  }

  void install(Command.Builder command) {
    Json hooks = Json.object(AFTER, List.of(hook(AFTER).with("matcher", "view|create|edit")));
    if (request.hasBeforeTool()) {
      hooks = hooks.with(BEFORE, List.of(hook(BEFORE)));
    } else if (subagents.isPresent()) {
      String tools =
          CopilotPolicy.commandsWrite(request)
              ? String.join("|", "task", CopilotTools.SHELL, CopilotTools.ON_FILES)
              : "task";
      hooks = hooks.with(BEFORE, List.of(hook(BEFORE).with("matcher", tools)));
    }
    command
        .arguments(FLAG + "=" + Command.pathOf("plugin"))
        .privateFile(
            "plugin/plugin.json", Json.object("name", "agentcli", "hooks", "hooks.json").toString())
        .privateFile("plugin/hooks.json", Json.object("version", 1, "hooks", hooks).toString())
        .variable("COPILOT_HOOK_ALLOW_LOCALHOST", "1")
        .variable("COPILOT_HOOK_ALLOW_HTTP_AUTH_HOOKS", "1");
  }

  private Json hook(String name) {
    HostServer host = request.hostServer();
    return Json.object("type", "http", "url", host.callbackUrl(name).toString())
        .with("headers", Json.object("Authorization", host.authorization()))
        .with("timeoutSec", request.callTimeout().toSeconds());
  }

  /** Goes on only if Copilot lists the hook that the host relies on. It calls no model for that. */
  void verify(AcpSession session, Out out, Consumer<Out> then) {
    if (!request.hasBeforeTool()) {
      then.accept(out);
      return;
    }
    session.command(
        "/env",
        out,
        (text, later) -> {
          int section = text.lastIndexOf("**Hooks**");
          if (section >= 0 && LISTED.matcher(text).find(section)) {
            then.accept(later);
          } else {
            later.abort(
                Failure.of(
                    Failure.Kind.CLI_ERROR,
                    "Copilot did not load the hook for beforeTool. A setting or a policy switches hooks off"));
          }
        });
  }

  void called(String name, Json body, Consumer<Json> reply, Out out) {
    if (name.equals(AFTER)) {
      nested.touched(
          body.get("toolArgs").string("path"),
          body.string("sessionId") + " " + events.compactions(),
          out,
          text ->
              reply.accept(
                  text.isEmpty() ? Json.object() : Json.object("additionalContext", text)));
      return;
    }
    String agent = body.get("toolArgs").string("agent_type");
    if (body.string("toolName").equals("task") && !isExamined(agent)) {
      // An organisation's agents come from GitHub, and may start MCP servers.
      out.denied(new Denial("task", agent));
      reply.accept(denial("This agent is not available at this access level. Use another"));
    } else {
      identify(body, MAX_PAUSES, out, (id, later) -> proceed(id, body, reply, later));
    }
  }

  private boolean isExamined(String agent) {
    return BUILT_IN_AGENTS.contains(agent)
        || subagents.map(names -> names.contains(agent)).orElse(true);
  }

  /** The hook is not told the call's id, and may overtake the event that has it. */
  private void identify(Json body, int pauses, Out out, BiConsumer<String, Out> then) {
    Optional<String> known = events.claim(body.string("toolName"), body.get("toolArgs"));
    if (known.isEmpty() && pauses > 0) {
      out.after(PAUSE, later -> identify(body, pauses - 1, later, then));
    } else {
      then.accept(known.orElseGet(() -> "hook-" + ++count), out);
    }
  }

  private void proceed(String id, Json body, Consumer<Json> reply, Out out) {
    String name = body.string("toolName");
    Json input = body.get("toolArgs");
    if (order.refuses(name, request)) {
      reply.accept(denial(ToolOrder.REFUSAL));
      return;
    }
    BiConsumer<Json, Out> start =
        (answer, now) -> {
          if (name.matches(CopilotTools.ON_FILES)) {
            order.startFileTool(now, later -> reply.accept(answer));
          } else {
            reply.accept(answer);
          }
        };
    if (!request.hasBeforeTool()) {
      start.accept(Json.object(), out);
      return;
    }
    ToolCall call = CopilotTools.call(events.tool(id), id, name, input);
    out.within(events.parentOf(events.tool(id).string("agentId")))
        .beforeTool(
            id,
            AcpPaths.absolute(call, request.directory()),
            (decision, later) -> start.accept(answer(decision, input), later));
  }

  private Json answer(ToolDecision decision, Json original) {
    if (decision.isDenied()) {
      return denial(decision.reason());
    } else if (decision.input().isEmpty()) {
      // "allow" would skip the request for permission.
      return Json.object();
    }
    Json input = decision.input().get();
    boolean otherAgent = !input.get("agent_type").equals(original.get("agent_type"));
    return !original.isObject() || (otherAgent && !isExamined(input.string("agent_type")))
        ? denial("The input of this call cannot be changed so")
        : Json.object("modifiedArgs", input);
  }

  private static Json denial(String reason) {
    return Json.object("permissionDecision", "deny", "permissionDecisionReason", reason);
  }
}
