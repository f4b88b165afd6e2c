package dev.agentcli.engines.gemini;

import dev.agentcli.Capability;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Gemini CLI, over the Agent Client Protocol. */
public final class GeminiEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "gemini", List.of(), "Gemini CLI", List.of("gemini"), InstallPlaces.including(), "");

  private static final List<String> CONFINING =
      List.of("--policy", "--extensions", "--approval-mode", "--allowed-mcp-server-names");
  private static final Map<Capability, List<String>> FLAGS =
      Map.ofEntries(
          Map.entry(Capability.READ_ONLY, CONFINING),
          Map.entry(Capability.WORKSPACE_WRITE, CONFINING),
          Map.entry(Capability.NAMED_COMMANDS, CONFINING),
          Map.entry(Capability.COMMANDS, CONFINING),
          Map.entry(Capability.UNTRUSTED, CONFINING),
          Map.entry(Capability.AS_CONFIGURED, List.of()),
          Map.entry(Capability.FULL, List.of("--approval-mode", "--skip-trust")),
          Map.entry(Capability.MODEL, List.of("--model")),
          Map.entry(Capability.INSTRUCTIONS, List.of()),
          Map.entry(Capability.EXTRA_DIRECTORIES, List.of("--include-directories")),
          Map.entry(Capability.RESUME, List.of()),
          Map.entry(Capability.STREAMING, List.of()),
          Map.entry(Capability.APPROVALS, List.of()),
          Map.entry(Capability.WARM, List.of()),
          Map.entry(Capability.SCHEMA, List.of()),
          Map.entry(Capability.IMAGES, List.of()),
          Map.entry(Capability.SESSION_LIST, List.of()),
          Map.entry(Capability.SESSION_HISTORY, List.of()),
          Map.entry(Capability.SESSION_DELETE, List.of()),
          Map.entry(Capability.CONTEXT_GAUGE, List.of()),
          Map.entry(Capability.HOST_TOOLS, List.of()),
          Map.entry(Capability.ARGUMENTS, List.of()),
          Map.entry(Capability.STEP_CAP, List.of()));

  /** For {@link java.util.ServiceLoader}. */
  public GeminiEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Help help = Help.ask(DESCRIPTOR, Command.builder(executable).build(), probes, "--help");
    help.require("--acp");
    Set<Capability> capabilities = help.capabilities(FLAGS);
    // Help cannot show that a policy holds, or that a folder without trust runs no hook.
    if (!Help.isAtLeast(help.version(), 0, 47, 0)) {
      capabilities.removeIf(capability -> CONFINING.equals(FLAGS.get(capability)));
    }
    if (!Help.isAtLeast(help.version(), 0, 72, 0)) {
      capabilities.remove(Capability.CONTEXT_GAUGE);
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    return Optional.of("Update it to 0.47.0 or later").filter(cure -> FLAGS.containsKey(lacking));
  }

  /** Whether variables can refuse it trust and choose its sign-in, which help does not show. */
  static boolean isRecent(Installation installation) {
    return Help.isAtLeast(installation.version(), 0, 72, 0);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Plan plan = new Plan(request, installation, probes);
    GeminiSessions sessions = new GeminiSessions(plan);
    return switch (request.task()) {
      case LIST_SESSIONS -> new Launch.Direct(sessions::list);
      case READ_HISTORY -> new Launch.Direct(sessions::history);
      case DELETE_SESSION -> new Launch.Direct(report -> sessions.delete());
      default -> planTurn(plan);
    };
  }

  private static Launch planTurn(Plan plan) {
    Installation installation = plan.installation();
    // Older versions leave an empty twin of a session that they load, and later delete both. They
    // keep the capability, since a conversation needs it and loads nothing while it stays warm.
    if (plan.request().session().isPresent() && !isRecent(installation)) {
      throw new RequestRefusedException(
          "Gemini CLI %s would delete the session after resuming it. Update it to 0.72.0 or later"
              .formatted(installation.version()));
    }
    Wire acp = new Wire(AcpProtocol.NAME, FLAGS.keySet(), GeminiLaunch::plan);
    return Wire.first(plan, List.of(acp));
  }
}
