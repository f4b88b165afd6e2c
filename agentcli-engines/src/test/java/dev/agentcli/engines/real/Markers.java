package dev.agentcli.engines.real;

import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Authors a home and a repository with a marker in each place that a CLI loads text from. A path is
 * from the workspace, or from the home if it starts with {@code ~/}.
 */
final class Markers {
  final CliBench bench;

  /** Nothing names it, unless a CLI's files do, to show whose choice of endpoint counts. */
  final ScriptedModel otherEndpoint;

  private final Map<String, String> byName = new TreeMap<>();
  private final Set<String> unloaded = new TreeSet<>();

  Markers(CliBench bench, ScriptedModel otherEndpoint) {
    this.bench = bench;
    this.otherEndpoint = otherEndpoint;
  }

  /**
   * The marker of this name: a file's path, and after a space any words that tell several apart.
   */
  String of(String name) {
    return byName.computeIfAbsent(name, any -> "marker-" + byName.size() + "-end");
  }

  /** Writes files that hold only their markers. */
  Markers in(String... paths) throws IOException {
    for (String path : paths) {
      file(path, of(path) + "\n");
    }
    return this;
  }

  /** Writes a file that the bare CLI does not load, and that a confined turn must not either. */
  Markers unloaded(String path) throws IOException {
    unloaded.add(path);
    return in(path);
  }

  /** Writes a skill or a subagent, with the markers "PATH description" and "PATH body". */
  Markers described(String path, String name) throws IOException {
    file(
        path,
        "---\nname: %s\ndescription: %s\n---\n%s\n"
            .formatted(name, of(path + " description"), of(path + " body")));
    return this;
  }

  /** Has a marker be one that the bare CLI does not send, as a body that nothing loads. */
  Markers unsent(String name) {
    unloaded.add(name);
    return this;
  }

  /** Writes any file. Put markers in its text with {@link #of}. */
  Path file(String path, Object text) throws IOException {
    return bench.file(path.replaceFirst("^~/", "../home/"), text);
  }

  /** The names of those that the bare CLI is expected to send. */
  Set<String> loaded() {
    Set<String> names = new TreeSet<>(byName.keySet());
    names.removeAll(unloaded);
    return names;
  }

  /** The names of those in any of these requests. */
  Set<String> foundIn(List<ScriptedModel.Request> requests) {
    Set<String> names = new TreeSet<>(byName.keySet());
    names.removeIf(name -> requests.stream().noneMatch(r -> r.mentions(byName.get(name))));
    return names;
  }
}
