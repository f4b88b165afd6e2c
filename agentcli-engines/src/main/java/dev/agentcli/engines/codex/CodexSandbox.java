package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What a confined turn's commands are held to, in the terms that a permission profile can name.
 *
 * @param guarded the paths in the directories that exist and must stay as they are
 */
record CodexSandbox(Sandbox.Policy policy, List<Path> guarded) {
  /** Codex gives its sandbox the rules in one argument, whose size the system limits. */
  private static final int MAX_TOTAL_LENGTH = 20_000;

  private static final Pattern WILDCARD = Pattern.compile("[*?\\[\\]]");
  private static final Pattern BROKEN = Pattern.compile("bwrap:|bubblewrap is unavailable");

  /** A trial has shown that Codex's sandbox does not start. */
  private static final class Broken extends RuntimeException {}

  /** Refuses a request with paths that a profile cannot name. */
  static CodexSandbox of(Request request, Probes probes) {
    Sandbox.Policy policy = request.commandPolicy(CommandRules.NONE);
    // With a rule on a link or on an absent name, Codex's sandbox may not start.
    List<Path> guarded =
        policy.readOnly().stream()
            .filter(unused -> request.access() == Access.WORKSPACE_WRITE)
            .flatMap(path -> probes.realPath(path).stream())
            .filter(path -> !policy.directories().contains(path))
            .filter(path -> policy.directories().stream().anyMatch(path::startsWith))
            .filter(path -> !isGuardedByCodex(path, policy))
            .distinct()
            .toList();
    int length = 0;
    for (Path path : guarded) {
      length += PathText.exact(path).length() + 12;
      if (length > MAX_TOTAL_LENGTH) {
        throw refusal(path, "there are too many such paths to name (" + guarded.size() + ")");
      } else if (!canName(path)) {
        throw refusal(path, "it takes a path with *, ?, [ or ] for a pattern");
      }
    }
    return new CodexSandbox(policy, guarded);
  }

  private static boolean isGuardedByCodex(Path path, Sandbox.Policy policy) {
    return policy.directories().contains(path.getParent())
        && PathText.name(path).matches("\\.(git|codex|agents)");
  }

  static boolean canName(Path path) {
    return !WILDCARD.matcher(PathText.of(path)).find();
  }

  private static RequestRefusedException refusal(Path path, String why) {
    return new RequestRefusedException(
        "Codex cannot be kept from writing %s, since %s. Use a narrower directory or another engine"
            .formatted(PathText.of(path), why));
  }

  /** Whether Codex's sandbox starts on this machine. In a default container it does not. */
  static boolean works(Plan plan) {
    Probes probes = plan.probes();
    if (probes.machine().system() != Machine.OperatingSystem.LINUX) {
      return true;
    }
    Command trial =
        plan.installation().command("sandbox", "-P", ":read-only", "--", "true").build();
    try {
      probes.once(
          "sandbox",
          () -> {
            Probes.Output output = probes.run(trial);
            if (!output.status().isSuccess() && BROKEN.matcher(output.stderr()).find()) {
              throw new Broken();
            }
          });
      return true;
    } catch (Broken e) {
      return false;
    }
  }
}
