package dev.agentcli.process.sandbox;

import dev.agentcli.AgentException;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds the best sandbox that can be proved on a launcher's machine. Thread-safe. */
public final class Sandboxes {
  private static final String LINUX_REMEDY =
      "Install bubblewrap and allow it user namespaces (on Ubuntu 24.04, load AppArmor's bwrap-userns-restrict), or use a kernel with Landlock and install perl";

  private final ProcessLauncher launcher;

  /** A proof holds until one of the programs that it was made with changes. */
  private final Map<List<Optional<Machine.Entry>>, Sandbox> proved = new ConcurrentHashMap<>();

  public Sandboxes(ProcessLauncher launcher) {
    this.launcher = launcher;
  }

  /**
   * Tries each mechanism in turn.
   *
   * @throws AgentException with the causes and the remedy, if none holds
   */
  public Sandbox best(Map<String, String> environment) {
    Machine.OperatingSystem system = launcher.machine().system();
    if (system != Machine.OperatingSystem.LINUX && system != Machine.OperatingSystem.MAC) {
      throw new AgentException(
          "Commands have a sandbox on Linux and macOS only. On Windows, use WSL 2");
    }
    Programs programs = new Programs(launcher, environment);
    Path bash =
        programs
            .system("bash")
            .orElseThrow(() -> new AgentException("Commands need bash. Install it"));
    List<Path> bubblewraps =
        Stream.concat(programs.system("bwrap").stream(), programs.ofCodex().stream()).toList();
    List<Optional<Machine.Entry>> parts =
        Paths.concat(List.of(bash), bubblewraps).stream().map(launcher.machine()::entry).toList();
    Sandbox known = proved.get(parts);
    if (known != null) {
      return known;
    }
    List<String> causes = new ArrayList<>();
    List<Sandbox> candidates = new ArrayList<>();
    if (system == Machine.OperatingSystem.MAC) {
      candidates.add(new Seatbelt(launcher, bash));
    } else {
      candidates.addAll(Bubblewrap.candidates(launcher, bubblewraps, bash, causes));
      programs
          .system("perl")
          .ifPresentOrElse(
              perl -> candidates.add(new Landlock(launcher, perl, bash)),
              () -> causes.add("Landlock: there is no perl"));
    }
    for (Sandbox candidate : candidates) {
      try {
        SandboxProbe.prove(candidate, launcher);
        // What kept a better one from working may pass.
        if (causes.isEmpty()) {
          proved.put(parts, candidate);
        }
        return candidate;
      } catch (IOException e) {
        causes.add(candidate.name() + ": " + e.getMessage());
      }
    }
    throw new AgentException(
        "No sandbox works here (%s). %s"
            .formatted(
                String.join("; ", causes),
                system == Machine.OperatingSystem.MAC
                    ? "Run the JVM outside any other sandbox"
                    : LINUX_REMEDY));
  }
}
