package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The notifications of {@code app-server} that are about the process or the account, and no turn.
 */
final class AppServerNotices {
  /** They repeat a reply, or are about Codex's own user interfaces. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "remoteControl/status/changed|account/login/completed"
              + "|thread/(started|closed|(status|readState)/changed|goal/cleared|settings/updated)");

  /** Notices of what the access level asked for, and of a fallback that works as well. */
  private static final Pattern EXPECTED =
      Pattern.compile("Project-local config|Codex could not find bubblewrap on PATH");

  private final Map<String, Boolean> warned = Records.boundedMap();

  void notified(String method, Json params, Out out) {
    switch (method) {
      case "warning", "guardianWarning" -> warnOnce(params.string("message"), out);
      case "configWarning", "deprecationNotice" -> {
        if (!EXPECTED.matcher(params.string("summary")).lookingAt()) {
          warnOnce((params.string("summary") + " " + params.string("details")).strip(), out);
        }
      }
      case "account/rateLimits/updated" -> {
        List<Quota> windows = CodexUsage.quota(params.get("rateLimits"));
        if (windows.isEmpty()) {
          out.unknown();
        } else {
          out.quota(windows);
        }
      }
      default -> {
        if (!CodexHook.isOwn(params.get("run")) && !BOOKKEEPING.matcher(method).matches()) {
          out.unknown();
        }
      }
    }
  }

  /** Codex repeats a warning about its configuration for each thread. */
  private void warnOnce(String message, Out out) {
    if (warned.put(message, true) == null) {
      out.warning(message);
    }
  }

  void turnEnded() {
    warned.clear();
  }
}
