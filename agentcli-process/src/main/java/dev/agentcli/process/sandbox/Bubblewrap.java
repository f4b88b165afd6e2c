package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Runs a command in namespaces of its own, where only what the policy lists exists.
 *
 * @param overlays whether a read-only directory can take writes that are then thrown away
 * @param disablesNamespaces whether it can keep a command from making user namespaces
 */
record Bubblewrap(
    ProcessLauncher launcher, Path program, Path bash, boolean overlays, boolean disablesNamespaces)
    implements Sandbox {

  /** One for each of the programs that runs, those that can do more first. */
  static List<Bubblewrap> candidates(
      ProcessLauncher launcher, List<Path> programs, Path bash, List<String> causes) {
    List<Bubblewrap> found = new ArrayList<>();
    for (Path program : programs) {
      try {
        String help =
            Programs.output(launcher.launch(Command.builder(program).arguments("--help").build()));
        found.add(
            new Bubblewrap(
                launcher,
                program,
                bash,
                help.contains("--tmp-overlay"),
                help.contains("--disable-userns")));
      } catch (IOException e) {
        causes.add("bubblewrap: " + e.getMessage());
      }
    }
    if (found.isEmpty()) {
      causes.add("bubblewrap is not installed");
    }
    found.sort(Comparator.comparing(candidate -> !candidate.overlays));
    return found;
  }

  @Override
  public String name() {
    return "bubblewrap";
  }

  @Override
  public boolean canWrite() {
    return true;
  }

  @Override
  public boolean hasOwnLoopback() {
    return true;
  }

  @Override
  public Sandbox on(LauncherSession session) {
    return new Bubblewrap(session, program, bash, overlays, disablesNamespaces);
  }

  @Override
  public RunningProcess start(String line, Policy policy, Path folder) throws IOException {
    Scratch scratch = Scratch.of(Disk.of(launcher.machine()), folder, policy, false);
    return start(line, scratch, !policy.writable() && overlays && takesOverlay(scratch));
  }

  /** That depends on the directory's file system, and on the mounts under it. */
  private boolean takesOverlay(Scratch scratch) throws IOException {
    Path works = scratch.folder().resolve("overlay-works");
    Path fails = scratch.folder().resolve("overlay-fails");
    if (!scratch.disk().exists(works) && !scratch.disk().exists(fails)) {
      Path answer = works;
      try {
        Programs.output(start("", scratch, true));
      } catch (IOException e) {
        answer = fails;
      }
      scratch.disk().write(answer, "");
    }
    return scratch.disk().exists(works);
  }

  private RunningProcess start(String line, Scratch scratch, boolean overlay) throws IOException {
    Policy policy = scratch.policy();
    Guards guards = new Guards(scratch.disk(), policy);
    try {
      guards.prepare();
      Mounts mounts = new Mounts(scratch, guards, overlay);
      Command.Builder command =
          Command.builder(program)
              .directory(Path.of("/"))
              .arguments("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts")
              .arguments(policy.network() ? List.of() : List.of("--unshare-net"))
              .arguments(disablesNamespaces ? List.of("--disable-userns") : List.of())
              .arguments(
                  "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--seccomp", "0")
              .arguments(mounts.arguments())
              .arguments("--chdir", PathText.exact(policy.directories().get(0)), "--");
      guards.tellWatchdog(command);
      return guards.around(
          Launches.start(
              launcher,
              command,
              bash,
              line,
              scratch.variables(mounts.home(), Mounts.TEMP),
              Seccomp.withNamespaces(scratch.disk().architecture())));
    } catch (Throwable e) {
      guards.undo();
      throw e;
    }
  }
}
