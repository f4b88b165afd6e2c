package dev.agentcli.internal.turn;

import dev.agentcli.Failure;
import dev.agentcli.spi.Protocol;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Ends a turn whose CLI keeps retrying with credentials that were rejected, which can go on for
 * minutes. The first retries are let through, since a CLI may renew its token for them.
 */
final class RejectedCredentials {
  private static final int REPORTS = 3;
  private static final Duration WAIT = Duration.ofSeconds(7);

  /** The rejections since the model last said anything. */
  private static final class Series {
    private final long activity;
    private int reports;

    Series(long activity) {
      this.activity = activity;
    }
  }

  private @Nullable Series series;

  /** The CLI is retrying after this failure, of whatever kind. */
  void retrying(Failure failure, Protocol protocol, ProtocolOut out) {
    if (failure.kind() != Failure.Kind.AUTHENTICATION) {
      clear();
      return;
    }
    long activity = out.log().modelActivity();
    Series current = series != null && series.activity == activity ? series : new Series(activity);
    series = current;
    if (++current.reports == REPORTS) {
      out.abort(failure);
    } else if (current.reports == 1) {
      out.after(
          WAIT,
          later -> {
            if (series == current
                && out.log().modelActivity() == activity
                && (current.reports > 1 || !protocol.mayWorkInSilence())) {
              later.abort(failure);
            }
          });
    }
  }

  void clear() {
    series = null;
  }
}
