package dev.agentcli.process.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Runs a command under Landlock and seccomp, which need no privilege and no namespace. Landlock
 * cannot take a path out of a writable tree, so commands only read.
 */
record Landlock(ProcessLauncher launcher, Path perl, Path bash) implements Sandbox {
  private static final List<Path> READABLE =
      Stream.of("/proc", "/dev/zero", "/dev/random", "/dev/urandom").map(Path::of).toList();

  @Override
  public String name() {
    return "Landlock";
  }

  @Override
  public boolean canWrite() {
    return false;
  }

  @Override
  public boolean hasOwnLoopback() {
    return false;
  }

  @Override
  public Sandbox on(LauncherSession session) {
    return new Landlock(session, perl, bash);
  }

  @Override
  public RunningProcess start(String line, Policy policy, Path folder) throws IOException {
    if (policy.writable()) {
      throw new IOException("Landlock cannot guard a path in a writable directory");
    }
    Disk disk = Disk.of(launcher.machine());
    Scratch scratch = Scratch.of(disk, folder, policy, true);
    List<Path> readable =
        Stream.of(
                READABLE,
                LinuxFiles.READABLE,
                List.of(LinuxFiles.RESOLVER),
                policy.directories(),
                policy.readable())
            .flatMap(List::stream)
            .toList();
    List<Path> hidden = disk.real(Paths.concat(LinuxFiles.secrets(disk), scratch.hidden()));
    StringBuilder rules = new StringBuilder();
    for (Path path : Paths.outermost(disk.real(readable))) {
      allowReading(disk, path, hidden, rules);
    }
    for (Path path : List.of(scratch.temp(), scratch.home(), Path.of("/dev/null"))) {
      rule('w', path, rules);
    }
    Command.Builder command =
        Command.builder(perl)
            .directory(policy.directories().get(0))
            .privateFile("landlock.pl", script())
            .privateFile("rules", rules.toString())
            .arguments(
                Command.pathOf("landlock.pl"),
                Command.pathOf("rules"),
                String.valueOf(Seccomp.PRCTL.number(disk.architecture())),
                String.valueOf(Seccomp.CAPSET.number(disk.architecture())),
                HexFormat.of()
                    .formatHex(Seccomp.withoutNamespaces(disk.architecture(), policy.network())));
    Map<String, String> variables = scratch.variables(scratch.home(), scratch.temp());
    variables.put("PERL_BADLANG", "0");
    return Launches.start(launcher, command, bash, line, variables, new byte[0]);
  }

  /** A rule covers all under its path, so the way to a hidden one is allowed entry by entry. */
  private static void allowReading(Disk disk, Path path, List<Path> hidden, StringBuilder rules)
      throws IOException {
    List<Path> inside = hidden.stream().filter(each -> each.startsWith(path)).toList();
    if (inside.isEmpty()) {
      rule('r', path, rules);
    } else if (!inside.contains(path)) {
      rule('l', path, rules);
      for (Path entry : disk.machine().list(path)) {
        if (!disk.isLink(entry)) {
          allowReading(disk, entry, inside, rules);
        }
      }
    }
  }

  private static void rule(char kind, Path path, StringBuilder rules) {
    rules.append(kind).append(PathText.of(path)).append('\0');
  }

  private static String script() throws IOException {
    try (InputStream script = Landlock.class.getResourceAsStream("landlock.pl")) {
      return new String(Objects.requireNonNull(script).readAllBytes(), UTF_8);
    }
  }
}
