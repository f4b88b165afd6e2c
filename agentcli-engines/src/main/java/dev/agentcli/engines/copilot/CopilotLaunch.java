package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans one process. */
final class CopilotLaunch {
  /** They choose another protocol or session, or undo what the request says. */
  private static final List<String> NEVER =
      List.of(
          ("--acp --stdio --port --host --headless --server --prompt -p --interactive -i --resume -r"
                  + " --continue --connect --session-id -C --worktree --model --stream --config-dir"
                  + " --environment-host --ahp-host --cloud")
              .split(" "));

  /** They grant permissions, load what runs code, or have rules that would not bind commands. */
  private static final List<String> WIDENING =
      List.of(
          ("--allow-all --yolo --allow-all-tools --allow-all-paths --allow-all-urls --allow-tool"
                  + " --allow-url --add-dir --available-tools --assisted-approval --autopilot --mode"
                  + " --trust-folder --agent --plugin-dir --additional-mcp-config --enable-mcp-server"
                  + " --extension-sdk-path --bash-env --remote --deny-tool")
              .split(" "));

  private CopilotLaunch() {}

  private static List<String> rawArguments(Plan plan) {
    boolean confined = plan.request().access().isConfined();
    return RawArguments.of(
        plan, Stream.concat(NEVER.stream(), WIDENING.stream().filter(flag -> confined)).toList());
  }

  static Launch of(Plan plan) {
    Request request = plan.request();
    if (request.task() == Request.Task.READ_HISTORY) {
      return new Launch.Direct(new CopilotHistory(plan)::read);
    } else if (request.task() == Request.Task.LIST_SESSIONS) {
      return new Launch.Direct(report -> CopilotSessions.list(plan, report));
    }
    // Only an administrator has rules, and those are read before each prompt.
    request.offerShell(CommandRules.NONE);
    Command.Builder command = plan.command("--acp").arguments(rawArguments(plan));
    CopilotSettings settings = new CopilotSettings(plan);
    Optional<CopilotConfinement> confinement =
        request.access().isConfined()
            ? Optional.of(CopilotConfinement.of(plan, settings))
            : Optional.empty();
    confinement.ifPresent(confined -> confined.apply(plan, settings, command));
    if (request.access() == Access.FULL) {
      command.arguments("--allow-all");
    }
    CopilotPolicy.model(request).ifPresent(model -> command.arguments("--model=" + model));
    request.effort().ifPresent(effort -> command.arguments("--reasoning-effort=" + effort));
    new CopilotContext(plan, settings).addHostInstructions(command);
    CopilotServers servers = new CopilotServers(request);
    servers.define(command);

    PathScope scope =
        new PathScope(
            request, CopilotConfinement.OWN_FILES, settings.guardedPlaces(), plan.probes());
    CopilotEvents events = new CopilotEvents(servers, CopilotPolicy.model(request));
    ToolOrder order = new ToolOrder(Help.isAtLeast(plan.installation().version(), 1, 0, 102));
    CopilotHooks hooks =
        new CopilotHooks(
            request,
            confinement.flatMap(CopilotConfinement::subagents),
            events,
            order,
            new NestedInstructions(settings, request.directory()));
    hooks.install(command);
    AcpDialect dialect =
        new AcpDialect(
            CopilotDialect.TRAITS,
            new CopilotDialect(events, order),
            new CopilotPolicy(plan, confinement, scope, servers, events, hooks, order));
    return plan.start(command.build(), AcpProtocol.NAME, new AcpProtocol(request, dialect));
  }
}
