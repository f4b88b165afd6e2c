package dev.agentcli.engines;

import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.nio.file.Path;

/** For a turn that is planned with a sandbox and runs no command. */
record UnusedSandbox(boolean canWrite) implements Sandbox {
  @Override
  public String name() {
    return "unused";
  }

  @Override
  public boolean hasOwnLoopback() {
    return canWrite;
  }

  @Override
  public RunningProcess start(String line, Policy policy, Path scratch) {
    throw new AssertionError("A command ran: " + line);
  }
}
