package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code beforeTool}, as a PreToolUse hook that calls a tool of the host's own MCP server. */
final class CodexHook {
  static final String CALLBACK = "before_tool";

  private static final Pattern PATCHED =
      Pattern.compile("(?m)^\\s*\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\\s*$");
  private static final Pattern DELEGATION =
      Pattern.compile(".*(_agents?|send_(input|message)|followup_task)");

  private CodexHook() {}

  /** Defines the hook, and turns off the calls that no hook sees. */
  static List<String> arguments(Plan plan) {
    Json input = Json.object();
    for (String field : List.of("tool_name", "tool_input", "tool_use_id", "turn_id", "cwd")) {
      input = input.with(field, "${" + field + "}");
    }
    Json hook =
        Json.object(
            "type",
            "mcp_tool",
            "server",
            plan.request().hostServer().callbackServer().name(),
            "tool",
            CALLBACK,
            "input",
            input,
            "timeout",
            plan.request().callTimeout().toSeconds(),
            "onFailure",
            "block");
    List<String> arguments = new ArrayList<>(List.of("--enable=hooks"));
    // Without a terminal, nothing can be typed into a command that has passed the hook.
    arguments.addAll(
        CodexFeatures.disabling(
            plan.installation(), List.of("unified_exec_tty", "image_generation")));
    arguments.addAll(
        Overrides.of(
            Json.object(
                "web_search",
                "disabled",
                "hooks.PreToolUse",
                List.of(Json.object("hooks", List.of(hook))))));
    return arguments;
  }

  /**
   * Trusts the hook, which Codex would otherwise skip in silence, and keeps the others off where
   * they would be without it.
   *
   * @throws RequestRefusedException if Codex does not list it
   */
  static Json state(Request request, CodexSettings settings, Json listed) {
    List<Json> hooks =
        listed.list("data").stream().flatMap(folder -> folder.list("hooks").stream()).toList();
    Json own =
        hooks.stream()
            .filter(hook -> isOwn(hook) && hook.string("tool").equals(CALLBACK))
            .findFirst()
            .orElseThrow(
                () ->
                    new RequestRefusedException(
                        "Codex did not install the hook for beforeTool, so no prompt was sent. An administrator may allow only managed hooks"));
    // No hook runs without an entry that trusts it, so the entries cover the repository's too.
    Set<String> others = new TreeSet<>();
    if (request.access().isConfined() || settings.get("features").isFalse("hooks")) {
      others.addAll(settings.get("hooks").get("state").fields().keySet());
      hooks.forEach(hook -> others.add(hook.string("key")));
    }
    return Overrides.table(others, Json.object("enabled", false))
        .with(
            own.string("key"),
            Json.object("enabled", true, "trusted_hash", own.get("currentHash")));
  }

  /** Whether a listed hook, or a run of one, is from this process's flags. */
  static boolean isOwn(Json hook) {
    return hook.string("source").equals("sessionFlags");
  }

  static ToolCall call(Json event) {
    String id = event.string("tool_use_id");
    String name = event.string("tool_name");
    Json input = event.get("tool_input");
    return switch (name) {
      case "Bash" -> CodexTools.shell(id, input.string("command"));
      case "apply_patch" ->
          withPaths(
              ToolCall.of(id, ToolCall.Kind.EDIT, CodexTools.EDIT, input),
              event,
              PATCHED.matcher(input.string("command")).results().map(file -> file.group(1)));
      case "view_image" ->
          withPaths(
              ToolCall.of(id, ToolCall.Kind.READ, name, input),
              event,
              Stream.of(input.string("path")));
      default -> ToolCall.of(id, kind(name), name, input);
    };
  }

  private static ToolCall.Kind kind(String name) {
    if (name.startsWith("mcp__") || name.contains("_mcp_resource")) {
      return ToolCall.Kind.MCP;
    }
    return DELEGATION.matcher(name).matches() ? ToolCall.Kind.SUBAGENT : ToolCall.Kind.OTHER;
  }

  private static ToolCall withPaths(ToolCall call, Json event, Stream<String> names) {
    Path directory = PathText.parse(event.string("cwd"));
    List<String> paths = names.map(name -> absolute(directory, name)).toList();
    return new ToolCall(call.id(), call.kind(), call.name(), Optional.empty(), paths, call.input());
  }

  private static String absolute(Path directory, String name) {
    try {
      return PathText.of(PathText.resolve(directory, name).normalize());
    } catch (InvalidPathException e) {
      return name;
    }
  }

  /** The hook's answer. Codex takes new input only with "allow", which lifts no sandbox. */
  static Json answer(ToolDecision decision) {
    Json output = Json.object("hookEventName", "PreToolUse");
    if (decision.isDenied()) {
      String reason = decision.reason().isBlank() ? "Denied" : decision.reason();
      output = output.with("permissionDecision", "deny").with("permissionDecisionReason", reason);
    } else if (decision.input().isPresent()) {
      output = output.with("permissionDecision", "allow").with("updatedInput", decision.input());
    } else {
      return Json.object();
    }
    return Json.object("hookSpecificOutput", output);
  }
}
