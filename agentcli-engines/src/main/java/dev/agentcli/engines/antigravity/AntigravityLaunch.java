package dev.agentcli.engines.antigravity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.stream.Stream;

/** The command of one Antigravity process. */
final class AntigravityLaunch {
  static final String WIRE = "stream-json";

  /** agy cuts its input at about 192,000 bytes and does not say so. */
  private static final int MAX_PROMPT_BYTES = 180_000;

  /** Otherwise an updater starts beside the turn, and replaces the executable. */
  static final String NO_UPDATE = "AGY_CLI_DISABLE_AUTO_UPDATE";

  private static final String OF_PROTOCOL =
      "p print prompt i prompt-interactive c continue conversation input-format output-format json-schema disable-slash-commands";
  private static final String OF_LEVEL =
      "settings mode dangerously-skip-permissions add-dir agent project";

  private AntigravityLaunch() {}

  /** agy takes each flag with one dash or two. */
  private static List<String> rawArguments(Plan plan) {
    String refused = OF_PROTOCOL + (plan.request().access().isConfined() ? " " + OF_LEVEL : "");
    return RawArguments.of(
        plan,
        Stream.of(refused.split(" ")).flatMap(name -> Stream.of("--" + name, "-" + name)).toList());
  }

  static Launch of(Plan plan) {
    Request request = plan.request();
    Installation installation = plan.installation();
    String input = PromptText.withInstructions(request.prompt(), request.instructions().orElse(""));
    if (input.getBytes(UTF_8).length > MAX_PROMPT_BYTES) {
      throw new RequestRefusedException(
          "The prompt and instructions are over 180,000 bytes, and Antigravity would cut them. Put the bulk in a file");
    }
    Command.Builder command =
        plan.command(
                "--input-format",
                "stream-json",
                "--output-format",
                "stream-json",
                "--disable-slash-commands")
            .variable(NO_UPDATE, "true");
    if (installation.flags().contains("--add-dir")) {
      Locations.roots(request).forEach(root -> command.arguments("--add-dir", PathText.of(root)));
    }
    if (installation.flags().contains("--print-timeout")) {
      // The deadline is ours. Only later versions take 0 for none.
      command.arguments(
          "--print-timeout", Help.isAtLeast(installation.version(), 1, 2, 6) ? "0" : "87600h");
    }
    if (request.access().isConfined()) {
      AntigravityConfinement.apply(plan, command);
    } else if (request.access() == Access.FULL) {
      command.arguments("--dangerously-skip-permissions");
    }
    request.model().ifPresent(model -> command.arguments("--model", model));
    request.effort().ifPresent(effort -> command.arguments("--effort", effort));
    request.session().ifPresent(session -> command.arguments("--conversation", session.id()));
    request
        .schema()
        .ifPresent(
            schema ->
                command
                    .privateFile("schema.json", schema.toString())
                    .arguments("--json-schema", Command.pathOf("schema.json")));
    return plan.start(
        command.arguments(rawArguments(plan)).build(),
        WIRE,
        new AntigravityProtocol(request, input));
  }
}
