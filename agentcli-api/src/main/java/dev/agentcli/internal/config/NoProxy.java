package dev.agentcli.internal.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Keeps loopback traffic from a proxy, which could not deliver it and would see its secrets. */
final class NoProxy {
  private static final Pattern PROXY = Pattern.compile("(?i)(https?|all)_proxy");
  private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.1", "::1");

  private NoProxy() {}

  /**
   * The variables to set. Programs differ in which spelling they prefer, so both get the user's own
   * entries. With no proxy there are none, since they would hide those of a CLI's settings.
   */
  static Map<String, String> exemptions(Map<String, String> environment) {
    Map<String, String> result = new HashMap<>();
    if (environment.entrySet().stream()
        .anyMatch(one -> PROXY.matcher(one.getKey()).matches() && !one.getValue().isBlank())) {
      String upper = environment.getOrDefault("NO_PROXY", "").strip();
      String lower = environment.getOrDefault("no_proxy", "").strip();
      result.put("NO_PROXY", withLoopback(upper.isEmpty() ? lower : upper));
      result.put("no_proxy", withLoopback(lower.isEmpty() ? upper : lower));
    }
    return result;
  }

  private static String withLoopback(String hosts) {
    // To most programs a star means every host only when it stands alone.
    if (hosts.equals("*")) {
      return hosts;
    }
    List<String> listed = List.of(hosts.split("[,\\s]+"));
    List<String> all = new ArrayList<>(hosts.isEmpty() ? List.of() : List.of(hosts));
    LOOPBACK.stream().filter(host -> !listed.contains(host)).forEach(all::add);
    return String.join(",", all);
  }
}
