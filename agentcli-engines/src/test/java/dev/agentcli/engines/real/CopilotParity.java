package dev.agentcli.engines.real;

import java.io.IOException;
import java.util.List;

/** Where Copilot loads text from. */
final class CopilotParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers.in(
        "AGENTS.md", ".github/copilot-instructions.md", "~/.copilot/copilot-instructions.md");
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
