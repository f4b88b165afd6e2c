package dev.agentcli.internal.host;

import dev.agentcli.ToolCall;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The tool calls that were allowed for a session. The least recently used are forgotten. */
public final class Grants {
  private static final int LIMIT = 10_000;

  private record Grant(Object session, String tool, Object target) {}

  private final Map<Grant, Boolean> grants =
      new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Grant, Boolean> eldest) {
          return super.size() > LIMIT;
        }
      };

  public synchronized void add(Object session, ToolCall call) {
    grants.put(grant(session, call), true);
  }

  public synchronized boolean covers(Object session, ToolCall call) {
    return grants.get(grant(session, call)) != null;
  }

  private static Grant grant(Object session, ToolCall call) {
    if (call.command().isPresent() || !call.paths().isEmpty()) {
      return new Grant(session, call.name(), List.of(call.command(), call.paths()));
    }
    return new Grant(session, call.name(), call.kind() == ToolCall.Kind.MCP ? "" : call.input());
  }
}
