package dev.agentcli.process.sandbox;

import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What every command may read of a Linux system. */
final class LinuxFiles {
  /** Some are links into /usr. */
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
          .filter(Files::exists)
          .toList();

  /** It is often a link out of /etc. */
  static final Path RESOLVER = Path.of("/etc/resolv.conf");

  private LinuxFiles() {}

  /** The host's variables, and what this user may read in /etc although not everyone may. */
  static List<Path> secrets() {
    return Secrets.ALL;
  }

  private static final class Secrets {
    static final List<Path> ALL = find();

    private static List<Path> find() {
      List<Path> found = new ArrayList<>(List.of(Path.of("/etc/environment")));
      try {
        Machine.local()
            .walk(
                Path.of("/etc"),
                (path, kind) -> kind != Machine.Kind.LINK && !(isPrivate(path) && found.add(path)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return List.copyOf(found);
    }

    private static boolean isPrivate(Path path) {
      try {
        return !Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_READ)
            && Files.isReadable(path)
            && Files.size(path) > 0;
      } catch (IOException gone) {
        return false;
      }
    }
  }
}
