package dev.agentcli.spi;

import dev.agentcli.Capability;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/**
 * What one executable offers.
 *
 * @param version "" if the CLI does not tell
 * @param flags the flags in its help, such as {@code --model}
 */
public record Installation(
    Path executable, String version, Set<String> flags, Set<Capability> capabilities) {

  /** The name of the file that {@link #preferredProtocol} reads, in the executable's folder. */
  public static final String PROTOCOL_FILE = "agentcli-protocol";

  public Installation {
    flags = Set.copyOf(flags);
    capabilities = Set.copyOf(capabilities);
  }

  /**
   * The protocol that this executable asks for, as the fake agent does when it is to replay a
   * fixture. An engine with several takes that one if it serves the request.
   */
  public Optional<String> preferredProtocol(Probes probes) {
    return probes.read(executable.resolveSibling(PROTOCOL_FILE));
  }

  /** Starts a command that runs this executable. */
  public Command.Builder command(String... arguments) {
    return Command.builder(executable).arguments(arguments);
  }
}
