import org.jspecify.annotations.NullMarked;

/** The engines for Claude Code, Codex, OpenCode, Antigravity, Copilot, Gemini and any ACP agent. */
@NullMarked
module dev.agentcli.engines {
  requires transitive dev.agentcli;
  // Not called from here, but without it jlink leaves the launcher out.
  requires dev.agentcli.process;
  requires com.fasterxml.jackson.databind;
  requires com.fasterxml.jackson.dataformat.toml;
  requires static org.jspecify;

  exports dev.agentcli.engines;

  provides dev.agentcli.spi.Engine with
      dev.agentcli.engines.antigravity.AntigravityEngine,
      dev.agentcli.engines.claude.ClaudeEngine,
      dev.agentcli.engines.codex.CodexEngine,
      dev.agentcli.engines.copilot.CopilotEngine,
      dev.agentcli.engines.gemini.GeminiEngine,
      dev.agentcli.engines.opencode.OpenCodeEngine;
}
