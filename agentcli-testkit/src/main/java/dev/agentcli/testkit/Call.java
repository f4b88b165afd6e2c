package dev.agentcli.testkit;

import dev.agentcli.Access;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A turn that a {@link FakeAgent} was asked to run. Probes such as {@code --version} are no calls.
 *
 * @param prompt as the model would get it, after any instructions that share its channel
 * @param environment on Unix, without PWD, OLDPWD, SHLVL and _, which the fake's shell rewrites
 * @param access the level that the arguments and the environment amount to
 * @param session the id of the session that it resumes or forks
 */
public record Call(
    String prompt,
    Path directory,
    List<String> arguments,
    Map<String, String> environment,
    Optional<String> model,
    Optional<String> effort,
    Access access,
    Optional<String> session,
    boolean isFork) {
  public Call {
    arguments = List.copyOf(arguments);
    environment = Map.copyOf(environment);
  }

  /** Leaves out the environment, which holds the host's secrets, and the prompt. */
  @Override
  public String toString() {
    return "Call[" + String.join(" ", arguments) + " in " + directory + "]";
  }
}
