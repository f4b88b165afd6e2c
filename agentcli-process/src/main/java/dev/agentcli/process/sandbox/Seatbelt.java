package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs a command under macOS's sandbox-exec. It has never run on a Mac, so the probe decides. */
record Seatbelt(ProcessLauncher launcher, Path bash) implements Sandbox {
  private static final List<Path> SYSTEM =
      Stream.of(
              "/usr",
              "/bin",
              "/sbin",
              "/System/Library",
              "/System/Cryptexes",
              "/System/Volumes/Preboot",
              "/Library/Apple",
              "/Library/Developer",
              "/Library/Frameworks",
              "/Library/Java",
              "/Applications/Xcode.app",
              "/opt/homebrew",
              "/private/etc",
              "/private/var/select",
              "/private/var/db/timezone",
              "/private/var/db/xcode_select_link")
          .map(Path::of)
          .toList();

  /** Of the kernel's values, kern.procargs2 has other processes' variables and is left out. */
  private static final String BASE =
      """
      (version 1)
      (deny default)
      (allow process-exec process-fork file-read-metadata ipc-posix-sem)
      (allow signal process-info* (target same-sandbox))
      (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
        (sysctl-name-prefix "kern.os") (sysctl-name "kern.version" "kern.hostname" "kern.argmax"
          "kern.maxfilesperproc" "kern.usrstack64" "kern.boottime" "vm.loadavg"))
      (allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
      (allow file-read* (literal "/" "/dev/zero" "/dev/random" "/dev/urandom"))
      (allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
      """;

  private static final String NETWORK =
      """
      (allow system-socket)
      (allow network-bind network-inbound (local ip))
      (allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
      (allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.DNSConfiguration"))
      """;

  @Override
  public String name() {
    return "Seatbelt";
  }

  @Override
  public boolean canWrite() {
    return true;
  }

  @Override
  public boolean hasOwnLoopback() {
    return false;
  }

  @Override
  public RunningProcess start(String line, Policy policy, Path folder) throws IOException {
    Scratch scratch = Scratch.of(Disk.of(launcher.machine()), folder, policy, true);
    Command.Builder command =
        Command.builder(Path.of("/usr/bin/sandbox-exec"))
            .directory(policy.directories().get(0))
            .privateFile("profile.sb", profile(scratch))
            .arguments("-f", Command.pathOf("profile.sb"));
    return Launches.start(
        launcher,
        command,
        bash,
        line,
        scratch.variables(scratch.home(), scratch.temp()),
        new byte[0]);
  }

  /** A later rule outranks an earlier one. */
  static String profile(Scratch scratch) throws IOException {
    Policy policy = scratch.policy();
    StringBuilder profile = new StringBuilder(BASE).append(policy.network() ? NETWORK : "");
    List<Path> readable = Paths.concat(SYSTEM, scratch.disk().real(policy.readable()));
    rules("allow file-read*", "subpath", Paths.concat(readable, policy.directories()), profile);
    if (policy.writable()) {
      rules("allow file-write*", "subpath", policy.directories(), profile);
    }
    List<Path> hidden = Paths.concat(scratch.hidden(), scratch.disk().real(scratch.hidden()));
    List<Path> guarded =
        Paths.concat(
            hidden, Paths.concat(policy.readOnly(), scratch.disk().real(policy.readOnly())));
    rules("deny file-write*", "subpath", guarded, profile);
    // Renaming a folder would take what it holds out of the rules.
    rules(
        "deny file-write-unlink",
        "literal",
        guarded.stream().flatMap(Paths::above).toList(),
        profile);
    rules("deny file-read-data", "subpath", hidden, profile);
    rules(
        "allow file-read* file-write*",
        "subpath",
        List.of(scratch.temp(), scratch.home()),
        profile);
    return profile.toString();
  }

  private static void rules(String rule, String filter, List<Path> paths, StringBuilder profile) {
    paths.stream()
        .distinct()
        .map(path -> PathText.exact(path).replace("\\", "\\\\").replace("\"", "\\\""))
        .forEach(path -> profile.append("(%s (%s \"%s\"))\n".formatted(rule, filter, path)));
  }
}
