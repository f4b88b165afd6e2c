package dev.agentcli.testkit;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A turn that a {@link FakeAgent} was asked to run, as its CLI was told it. Probes such as {@code
 * --version} are no calls.
 *
 * @param prompt as the model would get it, with any text attachments, and with any instructions or
 *     schema for which the CLI has no other channel
 * @param environment on Unix, without PWD, OLDPWD, SHLVL and _, which the fake's shell rewrites
 * @param access the level that the arguments and the environment amount to
 * @param session the id of the session that it resumes or forks, or goes on with in a warm process
 * @param instructions what came apart from the prompt, the repository's included; or ""
 * @param schema of the answer, if the CLI takes one apart from the prompt
 * @param attachments the images and PDFs. Most CLIs are not told their names.
 * @param mcpServers those that the host gave, by name in alphabetical order
 * @param isEphemeral whether the CLI was told to keep no transcript
 * @param pid of the process, which the turns of a warm conversation share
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
    boolean isFork,
    String instructions,
    Optional<Json> schema,
    List<Attachment> attachments,
    List<McpServer> mcpServers,
    boolean isEphemeral,
    long pid) {
  public Call {
    arguments = List.copyOf(arguments);
    environment = Map.copyOf(environment);
    attachments = List.copyOf(attachments);
    mcpServers = mcpServers.stream().sorted(Comparator.comparing(McpServer::name)).toList();
  }

  /** Leaves out the environment, which holds the host's secrets, and the prompt. */
  @Override
  public String toString() {
    return "Call[" + String.join(" ", arguments) + " in " + PathText.of(directory) + "]";
  }
}
