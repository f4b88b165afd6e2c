package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.strings;
import static dev.agentcli.testkit.internal.cli.Wire.text;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.CallBuilder;
import dev.agentcli.testkit.internal.cli.RpcServer;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The settings of the one thread that an imitated {@code app-server} holds. */
final class CodexThread {
  private static final Map<String, String> SANDBOXES =
      Map.of(
          "read-only",
          "readOnly",
          "workspace-write",
          "workspaceWrite",
          "danger-full-access",
          "dangerFullAccess");

  private final Json params;

  /** The permission profile, if there is one. */
  private final Json profile;

  /** Notes the settings in the call. */
  CodexThread(Json params, CallBuilder nextCall) {
    this.params = params;
    String name = params.string("permissions");
    profile = params.get("config").get("permissions." + name);
    if (!name.isEmpty() && !profile.exists()) {
      throw new RpcServer.Refusal(-32600, "unknown permission profile `" + name + "`");
    }
    if (!SANDBOXES.containsKey(sandbox())) {
      throw new RpcServer.Refusal(-32600, "Invalid request: unknown variant `" + sandbox() + "`");
    }
    if (profile.exists()) {
      nextCall.access = sandbox().equals("read-only") ? Access.READ_ONLY : Access.WORKSPACE_WRITE;
    } else {
      nextCall.access = sandbox().equals("danger-full-access") ? Access.FULL : Access.AS_CONFIGURED;
    }
    nextCall.directory = PathText.resolve(nextCall.directory, params.string("cwd"));
    nextCall.extraDirectories = strings(params.list("runtimeWorkspaceRoots"));
    nextCall.model = text(params, "model");
    nextCall.effort = text(params.get("config"), "model_reasoning_effort");
    nextCall.ephemeral = params.isTrue("ephemeral");
    nextCall.session = text(params, "threadId");
    // A thread that exists ignores them.
    nextCall.instructions =
        nextCall.session.isEmpty() ? params.string("developerInstructions") : "";
    servers()
        .fields()
        .forEach(
            (server, settings) ->
                nextCall.addServer(server, settings, "http_headers", UnaryOperator.identity()));
  }

  private Json servers() {
    return params.get("config").get("mcp_servers");
  }

  private String sandbox() {
    if (!profile.exists()) {
      return text(params, "sandbox").orElse("workspace-write");
    }
    return profile.string("extends").equals(":workspace")
            || profile.get("filesystem").get(":workspace_roots").string(".").equals("write")
        ? "workspace-write"
        : "read-only";
  }

  private String approvalPolicy() {
    return text(params, "approvalPolicy").orElse("on-request");
  }

  boolean mayAsk() {
    return !approvalPolicy().equals("never");
  }

  /** Whether commands see nothing but the workspace and the system's programs. */
  boolean confinesReads() {
    return profile.exists() && !profile.get("extends").exists();
  }

  boolean mayAskTheUser() {
    return params.get("config").isTrue("features.default_mode_request_user_input");
  }

  boolean trustsHook() {
    Json state = params.get("config").get("hooks.state").get(CodexHookCall.KEY);
    return state.string("trusted_hash").equals(CodexHookCall.HASH);
  }

  boolean requires(String server) {
    return servers().get(server).isTrue("required");
  }

  /** The reply that describes the thread. */
  Json describe(String id, CallBuilder nextCall) {
    return json(
        """
        {'thread':{'id':$,'ephemeral':$,'cwd':$},'model':$,'cwd':$,'approvalPolicy':$,
         'approvalsReviewer':$,'sandbox':{'type':$,'networkAccess':$},'activePermissionProfile':$}
        """,
        id,
        nextCall.ephemeral,
        nextCall.directory,
        nextCall.model.orElse("gpt-5.5"),
        nextCall.directory,
        approvalPolicy(),
        text(params, "approvalsReviewer").orElse("user"),
        SANDBOXES.get(sandbox()),
        profile.get("network").isTrue("enabled"),
        text(params, "permissions").map(name -> Json.object("id", name)));
  }
}
