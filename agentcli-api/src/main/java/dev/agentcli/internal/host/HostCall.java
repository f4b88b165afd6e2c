package dev.agentcli.internal.host;

import java.util.concurrent.CompletionStage;

/** Something that a CLI has asked the host and waits for. Thread-safe. */
public interface HostCall<R> {
  /** Only the first answer counts, and none once the call is withdrawn. */
  void answer(R answer);

  /** Completes if the CLI stops waiting, or the turn ends, before there is an answer. */
  CompletionStage<Void> withdrawn();
}
