package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The file system that bubblewrap builds for one command. */
final class Mounts {
  static final Path TEMP = Path.of("/tmp");

  /**
   * A folder comes before what is in it. Bubblewrap reads the whole table of mounts for each new
   * one, and /sys brings a dozen, so it comes last.
   */
  private static final Comparator<Path> ORDER =
      Comparator.comparing((Path place) -> place.startsWith("/sys"))
          .thenComparingInt(Path::getNameCount);

  /** A later mount at one place replaces an earlier one. */
  private final Map<Path, List<String>> mounts = new LinkedHashMap<>();

  private final List<Path> sealed = new ArrayList<>();
  private final Scratch scratch;
  private final Disk disk;
  private final Path home;

  Mounts(Scratch scratch, Guards guards, boolean overlay) throws IOException {
    this.scratch = scratch;
    disk = scratch.disk();
    Sandbox.Policy policy = scratch.policy();
    // A mount under a writable one could be moved, and a link put in its place.
    List<Path> directories = Paths.outermost(policy.directories());
    List<Path> wanted = Paths.concat(LinuxFiles.READABLE, policy.readable());
    List<Path> real =
        disk.real(policy.network() ? Paths.concat(wanted, List.of(LinuxFiles.RESOLVER)) : wanted);
    List<Path> visible = Paths.outermost(Paths.concat(directories, real));
    boolean homeIsFree = !Paths.isUnder(policy.home(), visible) && !TEMP.startsWith(policy.home());
    home = homeIsFree ? policy.home() : Path.of("/home/sandbox");

    mounts.put(Path.of("/dev"), List.of("--dev"));
    mounts.put(Path.of("/proc"), List.of("--proc"));
    bind("--ro-bind", Path.of("/proc/sys"), Path.of("/proc/sys"));
    bind("--bind", scratch.temp(), TEMP);
    if (!Paths.isUnder(home, visible)) {
      bind("--bind", scratch.home(), home);
    }
    visible.forEach(path -> bind("--ro-bind", path, path));
    // The names by which links outside all of that lead into it.
    for (Path name : Paths.outermost(wanted)) {
      if (!Paths.isUnder(name, visible)) {
        // A link costs less than a mount, but only the sealed root is sure to have room for one.
        String how = LinuxFiles.READABLE.contains(name) ? "--symlink" : "--ro-bind";
        disk.real(List.of(name)).forEach(target -> bind(how, target, name));
      }
    }
    for (Path directory : directories) {
      if (overlay) {
        mounts.put(directory, List.of("--overlay-src", PathText.exact(directory), "--tmp-overlay"));
      } else {
        bind(policy.writable() ? "--bind" : "--ro-bind", directory, directory);
      }
    }
    List<Path> hidden =
        disk.real(Paths.concat(LinuxFiles.secrets(disk), scratch.hidden())).stream()
            .filter(path -> Paths.isUnder(path, visible))
            .toList();
    guard(directories, guards.readOnly(), Paths.outermost(hidden));
    for (Path place : mounts.keySet()) {
      clearWay(place, TEMP, scratch.temp());
      clearWay(place, home, scratch.home());
    }
  }

  private void guard(List<Path> directories, List<Path> readOnly, List<Path> hidden) {
    List<Path> guarded = Paths.outermost(Paths.concat(readOnly, hidden));
    if (scratch.policy().writable()) {
      for (Path path : guarded) {
        // A folder that is a mount cannot be renamed, to put another in its place.
        Paths.above(path)
            .filter(folder -> Paths.isUnder(folder, directories))
            .forEach(folder -> bind("--bind", folder, folder));
        bind("--ro-bind", path, path);
      }
    }
    for (Path path : hidden) {
      if (disk.isDirectory(path)) {
        mounts.put(path, List.of("--tmpfs"));
        sealed.add(path);
      } else {
        bind("--ro-bind", scratch.emptyFile(), path);
      }
    }
  }

  private void bind(String how, Path source, Path place) {
    mounts.put(place, List.of(how, PathText.exact(source)));
  }

  /** An earlier command may have left a link where bubblewrap will make the way to a mount. */
  private void clearWay(Path place, Path seen, Path actual) throws IOException {
    if (Paths.isInside(place, seen)) {
      Path step = actual;
      for (Path name : seen.relativize(place)) {
        step = step.resolve(name);
        if (!disk.kind(step).equals(Optional.of(Machine.Kind.DIRECTORY))) {
          disk.machine().delete(step);
          return;
        }
      }
    }
  }

  /** Where the command sees its home. */
  Path home() {
    return home;
  }

  List<String> arguments() {
    List<String> arguments = new ArrayList<>();
    mounts.entrySet().stream()
        .sorted(Map.Entry.comparingByKey(ORDER))
        .forEach(
            mount -> {
              arguments.addAll(mount.getValue());
              arguments.add(PathText.exact(mount.getKey()));
            });
    for (Path path : Paths.concat(sealed, List.of(Path.of("/")))) {
      arguments.addAll(List.of("--remount-ro", PathText.exact(path)));
    }
    return arguments;
  }
}
