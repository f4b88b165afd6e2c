package dev.agentcli.engines.testkit;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.testkit.FakeAgent;

/** Each fake by a name, where "acp" is that of an agent which no built-in engine knows. */
final class Fakes {
  private static final AcpEngine ACME =
      AcpEngine.of("acme", "acme-agent", "--acp")
          .authenticatingBy("stored-login")
          .keepingByMode(Access.READ_ONLY, "ask")
          .keepingByMeta(Access.READ_ONLY, Json.object("tools", "reading"))
          .versionBy("about", "--short")
          .keepingByArguments(Access.WORKSPACE_WRITE, "--auto-edit")
          .supporting(
              Capability.RESUME,
              Capability.FORK,
              Capability.IMAGES,
              Capability.MODEL,
              Capability.EFFORT,
              Capability.HOST_TOOLS,
              Capability.MCP_SERVERS,
              Capability.QUESTIONS,
              Capability.SESSION_LIST,
              Capability.SESSION_HISTORY,
              Capability.SESSION_DELETE,
              Capability.SLASH_COMMANDS,
              Capability.COMPACT,
              Capability.CONTEXT_GAUGE);

  private Fakes() {}

  static boolean speaksOnlyAcp(String cli) {
    return cli.matches("copilot|gemini|acp");
  }

  static FakeAgent of(String cli) {
    return cli.equals("acp") ? FakeAgent.of(ACME) : FakeAgent.of(cli);
  }
}
