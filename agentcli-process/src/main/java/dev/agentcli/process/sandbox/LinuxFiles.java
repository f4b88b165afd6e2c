package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What every command may read of a Linux system. */
final class LinuxFiles {
  /** Some are links into /usr, or absent. */
  static final List<Path> READABLE =
      Stream.of(
              "/usr",
              "/etc",
              "/sys",
              "/bin",
              "/sbin",
              "/lib",
              "/lib32",
              "/lib64",
              "/nix/store",
              "/snap")
          .map(Path::of)
          .toList();

  /** It is often a link out of /etc. */
  static final Path RESOLVER = Path.of("/etc/resolv.conf");

  private LinuxFiles() {}

  /** The host's variables, and what this user may read in /etc although not everyone may. */
  static List<Path> secrets(Disk disk) {
    return Paths.concat(List.of(Path.of("/etc/environment")), disk.privateSystemFiles());
  }
}
