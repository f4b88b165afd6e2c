package dev.agentcli.process.sandbox;

import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Sets of paths, in which a folder stands for all under it. */
final class Paths {
  private Paths() {}

  static boolean isInside(Path path, Path folder) {
    return path.startsWith(folder) && !path.equals(folder);
  }

  static boolean isUnder(Path path, Collection<Path> folders) {
    return folders.stream().anyMatch(path::startsWith);
  }

  /** The folders above a path, innermost first. */
  static Stream<Path> above(Path path) {
    return Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent);
  }

  /** Without those that another covers. */
  static List<Path> outermost(Collection<Path> paths) {
    Set<Path> all = new HashSet<>(paths);
    return paths.stream().distinct().filter(path -> above(path).noneMatch(all::contains)).toList();
  }

  static List<Path> concat(Collection<Path> some, Collection<Path> more) {
    return Stream.concat(some.stream(), more.stream()).toList();
  }
}
