package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Picks the protocol: {@code run}, which says more of usage and errors, unless it cannot serve. */
final class AcpNeeds {
  private AcpNeeds() {}

  /**
   * Whether the request goes over ACP.
   *
   * @throws RequestRefusedException if it needs ACP and has a cap that only {@code run} can keep
   */
  static boolean apply(Request request, Major major, Probes probes) {
    Optional<String> need = of(request, major, probes);
    boolean costCap = request.maxCost().isPresent() && major == Major.V2;
    boolean capped = costCap || request.maxTokens().isPresent();
    if (capped && need.isPresent()) {
      throw new RequestRefusedException(
          "With %s, OpenCode reports its %s only when the turn has ended, too late for a cap. Cap the steps instead"
              .formatted(need.get(), costCap ? "cost" : "tokens"));
    }
    return need.isPresent() || (request.isConversation() && !capped);
  }

  private static Optional<String> of(Request request, Major major, Probes probes) {
    Map<String, Boolean> needs = new LinkedHashMap<>();
    needs.put("streaming", request.isStreaming());
    needs.put("an approval handler", request.hasApprovalHandler());
    needs.put("named commands", !request.allowedCommands().isEmpty());
    needs.put("images", !request.attachments().isEmpty());
    // Version 2's run calls the model before the servers have connected.
    needs.put(
        "MCP servers",
        !request.mcpServers().isEmpty()
            && (major == Major.V2
                || !new OpenCodeServers(request).fitInConfiguration(OpenCodeSettings.read(probes))));
    // Version 1's own check of a path can be passed, so it has to ask about each.
    needs.put("WORKSPACE_WRITE", major == Major.V1 && request.access() == Access.WORKSPACE_WRITE);
    needs.put("an untrusted directory", major == Major.V1 && request.isUntrusted());
    return needs.entrySet().stream().filter(Map.Entry::getValue).map(Map.Entry::getKey).findFirst();
  }
}
