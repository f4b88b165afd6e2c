package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One planning of a process: what was asked, of which CLI, and the warnings so far. */
public final class Plan {
  private final Request request;
  private final Installation installation;
  private final Probes probes;
  private final Set<String> warnings = new LinkedHashSet<>();
  private final LeftOut leftOut = new LeftOut();

  public Plan(Request request, Installation installation, Probes probes) {
    this.request = request;
    this.installation = installation;
    this.probes = probes;
  }

  public Request request() {
    return request;
  }

  public Installation installation() {
    return installation;
  }

  public Probes probes() {
    return probes;
  }

  public boolean isWindows() {
    return probes.machine().system() == Machine.OperatingSystem.WINDOWS;
  }

  /** Starts a command that runs the CLI in the request's directory. */
  public Command.Builder command(String... arguments) {
    return installation.command(arguments).directory(request.directory());
  }

  /** Adds something that the caller can act on to the turn's warnings, once. */
  public void warn(String warning) {
    warnings.add(warning);
  }

  /** The files that the turn goes without. They become one warning. */
  public LeftOut leftOut() {
    return leftOut;
  }

  public Launch start(Command command, String protocolName, Protocol protocol) {
    leftOut.warning().ifPresent(this::warn);
    return new Launch.Start(command, protocolName, protocol, List.copyOf(warnings));
  }
}
