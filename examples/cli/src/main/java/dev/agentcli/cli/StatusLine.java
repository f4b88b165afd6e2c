package dev.agentcli.cli;

import dev.agentcli.ContextUse;
import dev.agentcli.Quota;
import dev.agentcli.TurnResult;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How full the context is, and how much of the subscription is used, as last reported. */
final class StatusLine {
  private Optional<ContextUse> context = Optional.empty();
  private List<Quota> quota = List.of();

  /** The line after this turn, which is empty if the engine has reported neither. */
  String after(TurnResult result) {
    context = result.context().or(() -> context);
    quota = result.quota().isEmpty() ? quota : result.quota();
    return Stream.concat(
            context.map(StatusLine::describe).stream(), quota.stream().map(StatusLine::describe))
        .collect(Collectors.joining(" | "));
  }

  private static String describe(ContextUse context) {
    return String.format(Locale.ROOT, "context %,d tokens", context.tokens())
        + (context.used().isPresent() ? " (" + percent(context.used().getAsDouble()) + ")" : "");
  }

  private static String describe(Quota quota) {
    return quota.name()
        + " "
        + percent(quota.used())
        + quota.resetsAt().map(at -> ", resets " + time(at)).orElse("");
  }

  private static String percent(double part) {
    return Math.round(part * 100) + "%";
  }

  static String time(Instant at) {
    return DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm")
        .format(at.atZone(ZoneId.systemDefault()));
  }
}
