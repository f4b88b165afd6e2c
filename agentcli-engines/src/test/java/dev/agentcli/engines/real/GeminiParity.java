package dev.agentcli.engines.real;

import dev.agentcli.Json;
import java.io.IOException;
import java.util.List;

/** Where Gemini loads text from. */
final class GeminiParity implements Parity {
  @Override
  public void author(Markers markers) throws IOException {
    markers.in("GEMINI.md", "~/.gemini/GEMINI.md");
    markers.file(
        "~/.gemini/trustedFolders.json",
        Json.object(markers.bench.workspace.toString(), "TRUST_FOLDER"));
  }

  @Override
  public List<String> bareArguments(String prompt) {
    return List.of("-p", prompt);
  }
}
