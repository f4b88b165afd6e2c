package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The temp folder and the home that commands share. They are filled once, before any command has
 * run, since a link that a command left could lead a later write anywhere.
 */
record Scratch(Disk disk, Path folder, Sandbox.Policy policy) {
  private static final String GRADLE_HOME = ".gradle-home";

  /**
   * Makes the folders if they are new.
   *
   * @param linked whether the home needs links to what is readable in the user's
   */
  static Scratch of(Disk disk, Path folder, Sandbox.Policy policy, boolean linked)
      throws IOException {
    Scratch scratch = new Scratch(disk, folder, policy);
    if (!disk.exists(scratch.emptyFile())) {
      disk.createDirectories(scratch.temp());
      disk.createDirectories(scratch.home());
      for (Path path : Paths.outermost(policy.readable())) {
        if (path.endsWith(".gradle/wrapper/dists")) {
          scratch.linkGradles(path);
        } else if (linked && Paths.isInside(path, policy.home())) {
          scratch.link(scratch.home().resolve(policy.home().relativize(path)), path);
        }
      }
      disk.write(scratch.emptyFile(), "");
    }
    return scratch;
  }

  Path temp() {
    return folder.resolve("tmp");
  }

  Path home() {
    return folder.resolve("home");
  }

  Path emptyFile() {
    return folder.resolve("empty");
  }

  /** What the policy hides, and the private files of every run if they lie in what it shows. */
  List<Path> hidden() throws IOException {
    Path temporary = disk.temporary();
    List<Path> shown = Paths.concat(policy.directories(), disk.real(policy.readable()));
    if (!Paths.isUnder(temporary, shown)) {
      return policy.hidden();
    } else if (shown.stream().noneMatch(path -> path.startsWith(temporary))) {
      return Paths.concat(policy.hidden(), List.of(temporary));
    }
    return Paths.concat(
        policy.hidden(),
        disk.machine().list(temporary).stream()
            .filter(entry -> PathText.name(entry).startsWith("agentcli-"))
            .toList());
  }

  /** Gradle's wrapper locks a file beside each distribution, so that folder must be writable. */
  private void linkGradles(Path distributions) throws IOException {
    Path own = home().resolve(GRADLE_HOME).resolve("wrapper/dists");
    List<Path> parts = new ArrayList<>();
    disk.machine()
        .walk(
            distributions,
            (entry, kind) ->
                distributions.relativize(entry).getNameCount() < 3 || !parts.add(entry));
    for (Path part : parts) {
      if (disk.isDirectory(part) || PathText.name(part).endsWith(".ok")) {
        link(own.resolve(distributions.relativize(part)), part);
      }
    }
  }

  private void link(Path link, Path target) throws IOException {
    disk.createDirectories(link.resolveSibling(""));
    if (!disk.isLink(link)) {
      disk.createLink(link, target);
    }
  }

  /** The command's environment, given where it sees the two folders. */
  Map<String, String> variables(Path seenHome, Path seenTemp) {
    Map<String, String> variables = new HashMap<>();
    variables.put("HOME", PathText.of(seenHome));
    variables.put("TMPDIR", PathText.of(seenTemp));
    variables.put("GRADLE_USER_HOME", PathText.of(seenHome.resolve(GRADLE_HOME)));
    variables.putAll(policy.variables());
    return variables;
  }
}
