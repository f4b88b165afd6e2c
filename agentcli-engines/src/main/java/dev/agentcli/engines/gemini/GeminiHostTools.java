package dev.agentcli.engines.gemini;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import java.util.List;
import java.util.Optional;

/** Gemini CLI drops an MCP server without a word, so host tools are refused where it would. */
final class GeminiHostTools {
  private GeminiHostTools() {}

  /**
   * Checks that the host's server will be used.
   *
   * @param distrust why the process will not trust its folder
   */
  static void check(GeminiSettings settings, Optional<String> distrust) {
    if (distrust.isPresent()) {
      throw refusal("it uses them only in a folder that it can trust, and " + distrust.get());
    }
    for (GeminiSettings.Layer layer : settings.all()) {
      List<String> allowed = layer.strings("mcp.allowed");
      List<String> excluded = layer.strings("mcp.excluded");
      if (excluded.contains("*")
          || excluded.contains(HostServer.NAME)
          || !(allowed.isEmpty() || allowed.contains(HostServer.NAME))) {
        throw refusal(
            "%s does not allow the MCP server %s"
                .formatted(PathText.of(layer.file()), HostServer.NAME));
      }
    }
  }

  private static RequestRefusedException refusal(String cause) {
    return new RequestRefusedException(
        "Gemini CLI would drop the host tools: " + cause + ". Change that, or leave them out");
  }
}
