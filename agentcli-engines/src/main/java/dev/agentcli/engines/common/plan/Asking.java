package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.Request;

/** When a CLI must put its tool calls to the host. */
public final class Asking {
  private Asking() {}

  /** Named commands are matched by the loop, so they take the same channel as a handler. */
  public static boolean isNeeded(Request request) {
    return request.hasApprovalHandler() || !request.allowedCommands().isEmpty();
  }
}
