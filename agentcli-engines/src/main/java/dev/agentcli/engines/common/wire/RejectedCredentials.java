package dev.agentcli.engines.common.wire;

import dev.agentcli.Failure;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Ends a turn whose CLI keeps retrying with credentials that were rejected, which can go on for
 * minutes. The first retries are let through, since a CLI may renew its token for them.
 */
public final class RejectedCredentials {
  private static final int REPORTS = 3;
  private static final Duration PATIENCE = Duration.ofSeconds(7);

  private @Nullable Failure rejection;
  private int reports;

  /** The CLI is retrying after this failure, of whatever kind. */
  public void retrying(Failure failure, Out out) {
    if (failure.kind() != Failure.Kind.AUTHENTICATION) {
      clear();
      return;
    }
    rejection = failure;
    if (++reports == 1) {
      out.wakeAfter(PATIENCE);
    } else if (reports == REPORTS) {
      out.abort(failure);
    }
  }

  /** The model has answered, so the credentials work. */
  public void clear() {
    rejection = null;
    reports = 0;
  }

  /**
   * For {@link Protocol#wake}.
   *
   * @param mayWorkInSilence whether the CLI would print nothing if its retry had succeeded. Then
   *     one rejection proves nothing.
   */
  public void wake(boolean mayWorkInSilence, Out out) {
    if (rejection != null && (reports > 1 || !mayWorkInSilence)) {
      out.abort(rejection);
    }
  }
}
