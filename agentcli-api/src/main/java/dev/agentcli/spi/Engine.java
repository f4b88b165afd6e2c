package dev.agentcli.spi;

import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.SignIn;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Teaches agentcli one CLI. Register it as a {@link java.util.ServiceLoader} provider, or pass it
 * to {@code Agent.builder}.
 *
 * <p>An engine is stateless and owns no thread. It reaches the world only through {@link Probes},
 * and gets containment, framing, deadlines and back-pressure from the turn loop.
 */
public interface Engine {
  Descriptor descriptor();

  /** The options that this engine honours. Any other is refused. */
  default Set<EngineOption<?>> options() {
    return Set.of();
  }

  /**
   * Finds out what this executable offers. The answer is cached until the file changes.
   *
   * @throws AgentException if it is not this engine's CLI, or a version that cannot be driven
   */
  Installation inspect(Path executable, Probes probes);

  /**
   * What the user can do to get a capability that the installation lacks, as a sentence for the
   * refusal, such as "Update it to 2.1 or later". Empty if nothing would give it.
   */
  default Optional<String> cure(Capability lacking, Installation installation) {
    return Optional.empty();
  }

  /**
   * Plans one process. The request needs only capabilities that the installation has. Planning
   * calls no model and changes nothing, since {@code Agent.check()} plans a turn that is never run.
   *
   * @throws RequestRefusedException if the request cannot be honoured in full
   */
  Launch plan(Request request, Installation installation, Probes probes);

  /** Asks the CLI for its models. Called only with {@link Capability#MODEL_LIST}. */
  default List<Model> models(Installation installation, Probes probes) {
    return List.of();
  }

  /** Asks the CLI whether it has credentials. */
  default SignIn signIn(Installation installation, Probes probes) {
    return SignIn.UNKNOWN;
  }
}
