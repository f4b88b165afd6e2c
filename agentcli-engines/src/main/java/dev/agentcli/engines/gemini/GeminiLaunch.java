package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;

/** The command of a Gemini CLI process, and the protocol that goes with it. */
final class GeminiLaunch {
  /** The flags that would replace the protocol, or what agentcli reads beside it. */
  private static final String PROTOCOL_FLAGS =
      "--acp --experimental-acp --prompt -p --prompt-interactive -i --output-format -o --resume -r"
          + " --session-id --session-file --list-sessions --delete-session --list-extensions -l"
          + " --list-models --sandbox -s --worktree -w --record-responses --debug -d --help -h"
          + " --version -v --allowed-mcp-server-names";

  private static final String LEVEL_FLAGS =
      " --yolo -y --approval-mode --policy --admin-policy --allowed-tools --extensions -e"
          + " --skip-trust --include-directories";

  private GeminiLaunch() {}

  static Launch plan(Plan plan) {
    Request request = plan.request();
    Command.Builder command = plan.command("--acp");
    GeminiSettings settings = new GeminiSettings(plan);
    GeminiVariables variables = new GeminiVariables(plan, settings);
    GeminiSignIn signIn = new GeminiSignIn(plan, settings, variables);
    signIn.apply(command);

    // To enter its sandbox, Gemini reads stdin as a prompt, and the handshake never ends.
    if (request.access() != Access.AS_CONFIGURED) {
      command.variable("GEMINI_SANDBOX", "false");
    } else if (settings.usesSandbox()) {
      throw new RequestRefusedException(
          "Gemini CLI is set to run in its sandbox, where it cannot be driven. Choose another access level");
    }
    Function<Probes, Optional<Path>> wayOut = probes -> Optional.empty();
    Optional<GeminiShell> shell = Optional.empty();
    String repository = "";
    Optional<String> distrust = Optional.empty();
    if (request.access().isConfined()) {
      GeminiConfinement confinement = new GeminiConfinement(plan, settings, variables);
      repository = confinement.apply(command);
      distrust = confinement.obstacle();
      wayOut = confinement::newWayOut;
      shell = confinement.shell();
    } else if (request.access() == Access.FULL) {
      command.arguments("--approval-mode=yolo").variable(GeminiSettings.TRUST, "true");
    } else if (!settings.isTrustedByUser()) {
      distrust = Optional.of("the user has not trusted it in Gemini CLI");
    }
    if (!request.hostTools().isEmpty()) {
      GeminiHostTools.check(settings, distrust);
    }
    request.extraDirectories().forEach(extra -> command.arguments(including(extra)));
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    String refused = PROTOCOL_FLAGS + (request.access().isConfined() ? LEVEL_FLAGS : "");
    command.arguments(RawArguments.of(plan, refused.split(" ")));

    boolean isRecent = GeminiEngine.isRecent(plan.installation());
    GeminiTranscript transcript = new GeminiTranscript(plan);
    GeminiDialect decoder =
        new GeminiDialect(
            GeminiResponses.request(plan, command, settings, variables, signIn, isRecent),
            transcript,
            settings,
            shell);
    GeminiPolicy policy =
        new GeminiPolicy(
            request,
            new GeminiLinks(plan, settings, wayOut),
            shell,
            signIn.needsReload(),
            decoder,
            RepositoryInstructions.combined(request, repository));
    AcpDialect dialect = new AcpDialect(GeminiDialect.TRAITS, decoder, policy);
    return plan.start(command.build(), AcpProtocol.NAME, new AcpProtocol(request, dialect));
  }

  private static String including(Path directory) {
    String text = PathText.of(directory);
    if (text.contains(",") || !text.equals(text.strip())) {
      throw new RequestRefusedException(
          "Gemini CLI cannot take a directory with a comma in its path or a space at its end: "
              + text);
    }
    return "--include-directories=" + text;
  }
}
