package dev.agentcli.engines.real;

import dev.agentcli.Agent;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import java.nio.file.Path;

/** Resumes a token, and prints the answer and the turn's input and output tokens. */
final class ResumeInNewJvm {
  private ResumeInNewJvm() {}

  public static void main(String[] arguments) {
    Session session = Session.parse(arguments[1]);
    TurnResult result =
        Agent.builder(session.engine())
            .executable(Path.of(arguments[0]))
            .directory(session.directory().orElseThrow())
            .build()
            .run(Prompt.of("second question").resuming(session));
    Usage usage = result.usage();
    System.out.println(
        result.text()
            + " "
            + usage.inputTokens().orElse(-1)
            + " "
            + usage.outputTokens().orElse(-1));
  }
}
