package dev.agentcli.spi;

import dev.agentcli.Capability;
import java.nio.file.Path;
import java.util.Set;

/**
 * What one executable offers.
 *
 * @param version "" if the CLI does not tell
 * @param flags the flags in its help, such as {@code --model}
 */
public record Installation(
    Path executable, String version, Set<String> flags, Set<Capability> capabilities) {

  public Installation {
    flags = Set.copyOf(flags);
    capabilities = Set.copyOf(capabilities);
  }

  /** Starts a command that runs this executable. */
  public Command.Builder command(String... arguments) {
    return Command.builder(executable).arguments(arguments);
  }
}
