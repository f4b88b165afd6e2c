package dev.agentcli.spi;

import dev.agentcli.Failure;
import dev.agentcli.TurnResult;

/** An engine's plan for a turn. */
public sealed interface Launch {
  /**
   * Start this command and speak this protocol to it.
   *
   * @param protocolName for {@link TurnResult#protocol()}
   */
  record Start(Command command, String protocolName, Protocol protocol) implements Launch {}

  /** The turn is known to fail, as with a session that does not exist. Nothing is started. */
  record Fail(Failure failure) implements Launch {}
}
