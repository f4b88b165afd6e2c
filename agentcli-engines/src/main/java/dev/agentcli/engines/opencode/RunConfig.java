package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.Locations;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The configuration for one process, laid over any that the user passes in the same variable. */
final class RunConfig {
  static final String VARIABLE = "OPENCODE_CONFIG_CONTENT";

  private static final String PATH_MARK = "@agentcli-private-file:";

  private final String inherited;
  private final Map<String, String> files = new LinkedHashMap<>();
  private Json own = Json.object();

  RunConfig(Probes probes) {
    inherited = probes.environment().getOrDefault(VARIABLE, "");
  }

  void merge(Json more) {
    own = merged(own, more);
  }

  /** Adds standing instructions, unless there are none. */
  void instructions(String text) {
    if (!text.isEmpty()) {
      merge(Json.object("instructions", List.of(file("instructions.md", text))));
    }
  }

  /**
   * Adds a private file, and returns what stands for its path in the configuration. Text goes this
   * way because OpenCode would expand {@code {env:...}} and {@code {file:...}} in a value.
   */
  String file(String name, String text) {
    files.put(name, text);
    return PATH_MARK + name;
  }

  void applyTo(Command.Builder command) {
    if (own.fields().isEmpty()) {
      return;
    }
    String text = merged(Locations.configuration(VARIABLE, inherited), own).toString();
    for (Map.Entry<String, String> file : files.entrySet()) {
      command.privateFile(file.getKey(), file.getValue());
      text = text.replace(PATH_MARK + file.getKey(), Command.pathOf(file.getKey()));
    }
    command.variable(VARIABLE, text);
  }

  private static Json merged(Json base, Json more) {
    if (base.isObject() && more.isObject()) {
      Json result = base;
      for (Map.Entry<String, Json> field : more.fields().entrySet()) {
        result = result.with(field.getKey(), merged(base.get(field.getKey()), field.getValue()));
      }
      return result;
    }
    return more.list().isEmpty()
        ? more
        : Json.of(Stream.concat(base.list().stream(), more.list().stream()).toList());
  }
}
