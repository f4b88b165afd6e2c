package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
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

  void policy(String action, String resource, String effect) {
    Json policy = Json.object("action", action, "resource", resource, "effect", effect);
    merge(Json.object("policies", List.of(policy)));
  }

  /**
   * What stands for this text in a value. It goes in a private file, since OpenCode would expand
   * {@code {env:...}} and {@code {file:...}} in it, and its children inherit the variable.
   */
  String text(String text) {
    // OpenCode trims a file, so the white space at its ends stays in the value.
    int start = 0;
    int end = text.length();
    while (start < end && isSpace(text.charAt(start))) {
      start++;
    }
    while (end > start && isSpace(text.charAt(end - 1))) {
      end--;
    }
    String file = file(files.size() + ".txt", text.substring(start, end));
    return text.substring(0, start) + "{file:" + file + "}" + text.substring(end);
  }

  private static boolean isSpace(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\uFEFF';
  }

  /** Adds a private file, and returns what stands for its path. */
  private String file(String name, String text) {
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
