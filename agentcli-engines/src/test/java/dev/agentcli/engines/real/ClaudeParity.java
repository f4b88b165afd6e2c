package dev.agentcli.engines.real;

import java.io.IOException;
import java.util.List;

/** Where Claude Code loads text from. */
final class ClaudeParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers.in("CLAUDE.md", "~/.claude/CLAUDE.md");
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
