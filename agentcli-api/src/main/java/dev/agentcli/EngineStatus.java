package dev.agentcli;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * An engine as it stands on this machine.
 *
 * @param notice what a user must know before using it, or ""
 * @param executable absent if it is not installed
 * @param searched where the executable was looked for
 * @param version "" if unknown
 * @param problem why an installed executable cannot be used
 * @param sandbox what holds commands to a level on this machine, or "none: " and the remedy
 */
public record EngineStatus(
    String id,
    String displayName,
    String notice,
    Optional<Path> executable,
    List<Path> searched,
    String version,
    Set<Capability> capabilities,
    SignIn signIn,
    Optional<String> problem,
    String sandbox) {

  public EngineStatus {
    searched = List.copyOf(searched);
    capabilities = Collections.unmodifiableSet(new TreeSet<>(capabilities));
  }

  public boolean isInstalled() {
    return executable.isPresent();
  }
}
