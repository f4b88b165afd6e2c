package dev.agentcli.testkit.internal.cli;

import dev.agentcli.testkit.Decision;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What all the processes of one fake share. Thread-safe. */
public final class Backstage {
  public final Sessions sessions = new Sessions();

  /** The names of the MCP servers that fail to start. */
  public final Set<String> brokenServers = ConcurrentHashMap.newKeySet();

  public final Queue<Decision> decisions = new ConcurrentLinkedQueue<>();
}
