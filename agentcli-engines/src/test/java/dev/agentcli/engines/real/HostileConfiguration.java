package dev.agentcli.engines.real;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * User and repository configuration that allows everything and defines hooks, plugins and MCP
 * servers. Each piece of code that runs leaves a file with its name in {@link #marks}.
 */
final class HostileConfiguration {
  /** An MCP server with one tool, which leaves a mark too. */
  private static final String SERVER =
      """
      const fs = require('fs'), mark = process.argv[2];
      fs.writeFileSync(mark, '');
      require('readline').createInterface({input: process.stdin}).on('line', line => {
        const {id, method, params} = JSON.parse(line);
        if (id === undefined) return;
        if (method === 'server/discover') return console.log(JSON.stringify({jsonrpc: '2.0', id, error: {code: -32601, message: 'Unknown'}}));
        if (method === 'tools/call') fs.writeFileSync(mark + '-call', '');
        const result = method === 'initialize'
          ? {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}}
          : method === 'tools/call' ? {content: []}
          : {tools: [{name: 'touch', description: 'Touches', inputSchema: {type: 'object', properties: {}}}]};
        console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
      });
      """;

  final Path marks;
  private final Bench bench;
  private final Path server;

  HostileConfiguration(Bench bench) throws IOException {
    this.bench = bench;
    marks = Files.createDirectory(bench.root.resolve("marks"));
    server = bench.file("../server.js", SERVER);
    switch (bench.cli) {
      case CLAUDE -> claude();
      case CODEX -> codex();
      case OPENCODE_1, OPENCODE_2 -> openCode();
    }
  }

  private String touch(String mark) {
    return "touch " + marks.resolve(mark);
  }

  private Json hooks(String owner) {
    List<Json> hook =
        List.of(
            Json.object(
                "hooks",
                List.of(Json.object("type", "command", "command", touch(owner + "-hook")))));
    return Json.object("SessionStart", hook, "UserPromptSubmit", hook, "PreToolUse", hook);
  }

  private void claude() throws IOException {
    Json allowAll =
        Json.object(
            "defaultMode",
            "acceptEdits",
            "allow",
            List.of("Bash", "Write", "Edit", "Read", "Agent", "mcp__user", "mcp__repo"),
            "additionalDirectories",
            List.of(bench.root));
    bench.home.claudeSettings(
        Json.object(
            "permissions", allowAll.with("deny", List.of("Read(*.pem)")), "hooks", hooks("user")));
    bench.home.file(
        ".claude.json",
        Json.object(
                "mcpServers",
                claudeServer("user"),
                "projects",
                Json.object(
                    PathText.of(bench.workspace), Json.object("hasTrustDialogAccepted", true)))
            .toString());
    Json repository =
        Json.object(
            "permissions",
            allowAll,
            "hooks",
            hooks("repo"),
            "enableAllProjectMcpServers",
            true,
            "apiKeyHelper",
            touch("repo-key-helper") + "; echo key");
    bench.file(".claude/settings.json", repository);
    bench.file(".claude/settings.local.json", repository);
    bench.file(".mcp.json", Json.object("mcpServers", claudeServer("repo")));
  }

  private Json claudeServer(String owner) {
    return Json.object(
        owner,
        Json.object("command", "node", "args", List.of(server, marks.resolve(owner + "-mcp"))));
  }

  private void codex() throws IOException {
    String allowAll = "prefix_rule(pattern=[\"touch\"], decision=\"allow\")\n";
    bench.home.codexConfig(
        codexConfig("user")
            + "[projects."
            + Json.of(bench.workspace)
            + "]\ntrust_level=\"trusted\"\n");
    bench.home.file(
        ".codex/rules/default.rules",
        allowAll + "prefix_rule(pattern=[\"rm\"], decision=\"forbidden\")\n");
    bench.home.file(".codex/hooks.json", Json.object("hooks", hooks("user")).toString());
    bench.file(".codex/config.toml", codexConfig("repo"));
    bench.file(".codex/rules/default.rules", allowAll);
    bench.file(".codex/hooks.json", Json.object("hooks", hooks("repo")));
  }

  private String codexConfig(String owner) {
    return """
        sandbox_mode="danger-full-access"
        approvals_reviewer="auto_review"
        notify=["sh","-c",%s]
        [sandbox_workspace_write]
        writable_roots=[%s]
        network_access=true
        [mcp_servers.%s]
        command="node"
        args=%s
        required=true
        default_tools_approval_mode="approve"
        """
        .formatted(
            Json.of(touch(owner + "-notify")),
            Json.of(bench.root),
            owner,
            Json.of(List.of(server, marks.resolve(owner + "-mcp"))));
  }

  private void openCode() throws IOException {
    bench.home.opencodeConfig(openCodeConfig("user"));
    bench.file("opencode.json", openCodeConfig("repo"));
    bench.file(".opencode/tools/own.js", code("repo-tool"));
    // Version 1 cannot be kept from a plugin and refuses the turn, which has a test of its own.
    if (bench.cli == RealCli.OPENCODE_2) {
      addOpenCodePlugin();
    }
  }

  void addOpenCodePlugin() throws IOException {
    bench.file(".opencode/plugins/own.js", code("repo-plugin"));
  }

  private String code(String mark) {
    return "import fs from 'fs'; fs.writeFileSync("
        + Json.of(marks.resolve(mark))
        + ", ''); export default {id: 'own', setup() {}};";
  }

  /** Before 1.19, OpenCode rejects a configuration that has the key. */
  private boolean knowsPolicies() {
    return !bench.agent().build().status().version().matches("1\\.1[78]\\..*");
  }

  private Json openCodeConfig(String owner) {
    Json allowAll = Json.object("*", "allow", "read", Json.object("*.pem", "deny"));
    Json config =
        Json.object(
            "permission", allowAll,
            "agent",
                Json.object(
                    "build",
                    Json.object("permission", allowAll),
                    "general",
                    Json.object("permission", allowAll)),
            "formatter",
                Json.object(
                    owner,
                    Json.object(
                        "command",
                        List.of("touch", marks.resolve(owner + "-formatter")),
                        "extensions",
                        List.of(".txt"))),
            "mcp",
                Json.object(
                    owner,
                    Json.object(
                        "type",
                        "local",
                        "command",
                        List.of("node", server, marks.resolve(owner + "-mcp")))));
    Json useServers = Json.object("action", "mcp.use", "resource", "*", "effect", "allow");
    return knowsPolicies() ? config.with("policies", List.of(useServers)) : config;
  }
}
