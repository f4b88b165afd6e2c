package dev.agentcli.spi;

import dev.agentcli.Failure;
import dev.agentcli.TurnResult;
import java.util.List;
import java.util.function.Function;

/** An engine's plan for a turn. */
public sealed interface Launch {
  /**
   * Start this command and speak this protocol to it.
   *
   * @param protocolName for {@link TurnResult#protocol()}
   * @param warnings what the user should know about how the request was honoured
   */
  record Start(Command command, String protocolName, Protocol protocol, List<String> warnings)
      implements Launch {
    public Start {
      warnings = List.copyOf(warnings);
    }

    public Start(Command command, String protocolName, Protocol protocol) {
      this(command, protocolName, protocol, List.of());
    }
  }

  /**
   * The task needs no process, as when a history is read from a file. The work may use the probes.
   */
  record Direct(Function<Report, Verdict> work) implements Launch {}

  /** The turn is known to fail, as with a session that does not exist. Nothing is started. */
  record Fail(Failure failure) implements Launch {}
}
