package dev.agentcli.engines.real;

import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.util.List;

/** What {@link ParityTest} has to know of one CLI. */
interface Parity {
  static Parity of(PinnedCli cli) {
    return switch (cli) {
      case CLAUDE -> new ClaudeParity();
      case CODEX -> new CodexParity();
      case OPENCODE_1, OPENCODE_2 -> new OpenCodeParity(cli == PinnedCli.OPENCODE_1);
      case COPILOT -> new CopilotParity();
      case GEMINI -> new GeminiParity();
    };
  }

  /** Puts a marker in every place that the CLI loads text from. */
  void author(Markers markers) throws IOException;

  /** The arguments with which a user runs this prompt in a terminal. */
  List<String> bareArguments(String prompt);

  /**
   * The model's responses before its answer, in each of the runs. They reach for what is loaded
   * only on use: a nested folder, a skill, a subagent.
   */
  default List<Reply> steps(CliBench bench) {
    return List.of(bench.read(Reply.empty(), bench.workspace.resolve(ParityTest.NESTED_SOURCE)));
  }
}
