package dev.agentcli.engines.real;

import java.io.IOException;
import java.util.List;

/** Where Codex loads text from. */
final class CodexParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers.in("AGENTS.md", "~/.codex/AGENTS.md");
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("exec", prompt);
  }
}
