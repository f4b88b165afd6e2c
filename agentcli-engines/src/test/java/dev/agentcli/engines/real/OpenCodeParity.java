package dev.agentcli.engines.real;

import java.io.IOException;
import java.util.List;

/** Where OpenCode loads text from. */
final class OpenCodeParity implements Parity {
  private final boolean first;

  OpenCodeParity(boolean first) {
    this.first = first;
  }

  @Override
  public void author(Markers markers) throws IOException {
    markers.in("AGENTS.md", "~/.config/opencode/AGENTS.md");
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return first ? List.of("run", prompt) : List.of("run", "--standalone", prompt);
  }
}
