package dev.agentcli.process.os;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A command with nothing left open: paths filled in, a directory, and the whole environment. */
public record Invocation(
    Path program, List<String> arguments, Path directory, Map<String, String> environment) {

  public static Invocation of(Command command, PrivateFolder folder) {
    Map<String, String> environment =
        Platform.WINDOWS ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER) : new TreeMap<>();
    if (command.inheritsEnvironment()) {
      environment.putAll(System.getenv());
    }
    command.unsetVariables().forEach(environment::remove);
    command.variables().forEach((name, value) -> environment.put(name, folder.resolve(value)));
    return new Invocation(
        command.program(),
        command.arguments().stream().map(folder::resolve).toList(),
        command.directory().orElseGet(folder::workingDirectory),
        environment);
  }

  /** One of the launcher's own tools, which no setting of the host's can disturb. */
  public static Invocation tool(Path program, List<String> arguments) {
    String path = "/usr/bin:/bin:" + System.getenv().getOrDefault("PATH", "");
    return new Invocation(program, arguments, Path.of("/"), Map.of("PATH", path, "TZ", "UTC"));
  }

  /** The same, started by a program that executes the rest of its arguments. */
  public Invocation behind(Path wrapper, String... options) {
    List<String> all = new ArrayList<>(List.of(options));
    all.add(PathText.of(program));
    all.addAll(arguments);
    return new Invocation(wrapper, all, directory, environment);
  }

  public Invocation withVariable(String name, String value) {
    Map<String, String> more = new HashMap<>(environment);
    more.put(name, value);
    return new Invocation(program, arguments, directory, more);
  }

  public IOException failure(String reason) {
    return new IOException("Cannot run " + PathText.of(program) + ": " + reason);
  }

  /** Arguments and variables may hold secrets. */
  @Override
  public String toString() {
    return program.toString();
  }
}
