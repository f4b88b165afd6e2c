package dev.agentcli.engines.claude;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;

/** The raw arguments that Claude Code may be given. */
final class ClaudeArguments {
  private static final String OF_PROTOCOL =
      """
      -p --print -h --help -v --version --output-format --input-format --await-initialize --sdk-url
      -r --resume -c --continue --session-id --fork-session --from-pr --teleport
      --bg --background --cloud --environment --desktop --remote-control --tmux
      --permission-prompt-tool --permission-prompts --json-schema --settings
      --append-system-prompt --append-system-prompt-file
      """;
  private static final String OF_LEVEL =
      """
      --permission-mode --dangerously-skip-permissions --allow-dangerously-skip-permissions
      --tools --allowedTools --add-dir --setting-sources --project-config-root --managed-settings
      --mcp-config --plugin-dir --plugin-dir-no-mcp --plugin-url --agents --chrome
      -w --worktree --file
      """;

  private ClaudeArguments() {}

  static List<String> of(Plan plan) {
    Request request = plan.request();
    if (request.arguments().stream().limit(1).anyMatch(first -> !first.startsWith("-"))) {
      throw new RequestRefusedException(
          "Claude Code would take the first argument for a prompt or a command. Start with a flag");
    }
    List<String> refused = new ArrayList<>(List.of(OF_PROTOCOL.split("\\s+")));
    if (request.access().isConfined()) {
      refused.addAll(List.of(OF_LEVEL.split("\\s+")));
    }
    if (request.access().isConfined() || request.hasBeforeTool()) {
      // It turns off the host's hooks too.
      refused.add("--bare");
    }
    // The later of two flags counts, and the request's own setting would be ignored.
    request.model().ifPresent(model -> refused.add("--model"));
    request.effort().ifPresent(effort -> refused.add("--effort"));
    request.maxCost().ifPresent(usd -> refused.add("--max-budget-usd"));
    return RawArguments.of(plan, refused);
  }
}
