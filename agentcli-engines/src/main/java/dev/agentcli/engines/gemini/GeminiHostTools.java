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
   * Why the host's server would not be used.
   *
   * @param distrust why the process will not trust its folder
   */
  static Optional<String> obstacle(GeminiSettings settings, Optional<String> distrust) {
    return distrust
        .map(cause -> "it uses them only in a folder that it can trust, and " + cause)
        .or(
            () ->
                settings.all().stream()
                    .filter(GeminiHostTools::excludes)
                    .map(
                        layer ->
                            PathText.of(layer.file())
                                + " does not allow the MCP server "
                                + HostServer.NAME)
                    .findFirst());
  }

  private static boolean excludes(GeminiSettings.Layer layer) {
    List<String> allowed = layer.strings("mcp.allowed");
    List<String> excluded = layer.strings("mcp.excluded");
    return excluded.contains("*")
        || excluded.contains(HostServer.NAME)
        || !(allowed.isEmpty() || allowed.contains(HostServer.NAME));
  }

  static void check(GeminiSettings settings, Optional<String> distrust) {
    Optional<String> cause = obstacle(settings, distrust);
    if (cause.isPresent()) {
      throw new RequestRefusedException(
          "Gemini CLI would drop the host tools: "
              + cause.get()
              + ". Change that, or leave them out");
    }
  }
}
