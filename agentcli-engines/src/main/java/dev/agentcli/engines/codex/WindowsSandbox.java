package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import java.util.stream.Stream;

/**
 * The level's sandbox on Windows. With none set up Codex cannot write, and the one that needs no
 * administrator refuses a profile that denies a path.
 */
final class WindowsSandbox {
  private WindowsSandbox() {}

  static Json config(Plan plan, CodexProject project, PermissionProfile profile) {
    String kind = project.settings().withoutRepository().get("windows").string("sandbox");
    if (kind.equals("elevated")) {
      return profile.config(true);
    }
    Stream.concat(Stream.of(CodexSettings.home(plan.probes())), project.folders().stream())
        .flatMap(folder -> CodexRules.in(folder, plan.probes()).stream())
        .findFirst()
        .ifPresent(
            rules -> {
              throw new RequestRefusedException(
                  "The allow rules in %s would run commands outside the sandbox. Set up Codex's elevated sandbox (windows.sandbox = \"elevated\"), which can hold them"
                      .formatted(PathText.of(rules)));
            });
    Json config = profile.config(false);
    return kind.isEmpty() ? config.with("windows.sandbox", "unelevated") : config;
  }
}
