package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gemini CLI, over the Agent Client Protocol. */
public final class GeminiEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "gemini", List.of(), "Gemini CLI", List.of("gemini"), InstallPlaces.including(), "");

  private static final List<String> CONFINING = List.of("--policy", "--extensions", "--skip-trust");
  private static final Map<Capability, List<String>> FLAGS =
      Map.ofEntries(
          Map.entry(Capability.READ_ONLY, CONFINING),
          Map.entry(Capability.WORKSPACE_WRITE, CONFINING),
          Map.entry(Capability.NAMED_COMMANDS, CONFINING),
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
    // Help cannot show that the trust variable is obeyed, or that it keeps the user's hooks out.
    if (!Help.isAtLeast(help.version(), 0, 72, 0)) {
      capabilities.removeIf(capability -> CONFINING.equals(FLAGS.get(capability)));
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Command.Builder command = installation.command("--acp").directory(request.directory());
    GeminiSettings settings = new GeminiSettings(probes);
    List<String> warnings = new ArrayList<>();
    String repository = "";
    // To enter its sandbox, Gemini reads stdin as a prompt, and the handshake never ends.
    if (request.access() != Access.AS_CONFIGURED) {
      command.variable("GEMINI_SANDBOX", "false");
    } else if (settings.usesSandbox(request.directory())) {
      throw new RequestRefusedException(
          "Gemini CLI is set to run in its sandbox, where it cannot be driven. Choose another access level");
    }
    if (request.access().isConfined()) {
      GeminiConfinement.apply(request, command, settings, warnings::add);
      repository =
          request.isUntrusted()
              ? ""
              : RepositoryInstructions.read(
                  request.directory(), settings.instructionFiles(), probes, warnings::add);
    } else if (request.access() == Access.FULL) {
      command.arguments("--approval-mode=yolo").variable(GeminiConfinement.TRUST, "true");
    }
    for (Path extra : request.extraDirectories()) {
      if (extra.toString().contains(",") || !extra.toString().equals(extra.toString().strip())) {
        throw new RequestRefusedException(
            "Gemini CLI cannot take a directory with a comma in its path or a space at its end: "
                + extra);
      }
      command.arguments("--include-directories=" + extra);
    }
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    GeminiPolicy policy =
        new GeminiPolicy(
            new PathScope(request, "\\.gemini|\\.agents", settings.folder(), probes),
            RepositoryInstructions.combined(request, repository));
    AcpDialect dialect = new AcpDialect(GeminiDialect.TRAITS, new GeminiDialect(), policy);
    return new Launch.Start(
        command.build(), AcpProtocol.NAME, new AcpProtocol(request, dialect), warnings);
  }
}
