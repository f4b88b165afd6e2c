package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The configuration for one process, laid over any that the user passes in the same variable. */
final class RunConfig {
  static final String VARIABLE = "OPENCODE_CONFIG_CONTENT";

  /** Random, so that no text of a user's is taken for a path. */
  private final String mark = UUID.randomUUID().toString();

  private final Json inherited;
  private final Map<String, String> files = new LinkedHashMap<>();
  private Json own = Json.object();

  /** The host's configuration goes over the user's, and under all that is added here. */
  RunConfig(Probes probes, Json hosts) {
    inherited = Locations.configuration(VARIABLE, probes.environment().getOrDefault(VARIABLE, ""));
    own = hosts;
  }

  /**
   * The configuration that the host has given.
   *
   * @throws RequestRefusedException if it has a part that the access level switches off
   */
  static Json ofHost(Request request) {
    Json config = request.option(OpenCodeOptions.CONFIG).orElse(Json.object());
    if (!config.isObject()) {
      throw new RequestRefusedException("OpenCodeOptions.CONFIG must be a JSON object");
    }
    for (String key : List.of("plugin", "plugins", "policies", "mcp", "formatter", "lsp")) {
      if (request.access().isConfined() && config.get(key).exists() && !config.isFalse(key)) {
        throw new RequestRefusedException(
            "'%s' in OpenCodeOptions.CONFIG would defeat %s. Leave it out, or use AS_CONFIGURED"
                .formatted(key, request.access()));
      }
    }
    return config;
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

  /** Adds a file of standing instructions. */
  void instructions(Path file) {
    merge(Json.object("instructions", List.of(text(PathText.of(file)))));
  }

  /** Adds folders of skills, for version 2. */
  void skills(List<Path> folders) {
    if (!folders.isEmpty()) {
      List<String> paths = folders.stream().map(folder -> text(PathText.of(folder))).toList();
      boolean listed = !merged(inherited, own).list("skills").isEmpty();
      merge(Json.object("skills", listed ? Json.of(paths) : Json.object("paths", paths)));
    }
  }

  /** Adds a policy of version 2's, on a resource such as "mcp:NAME". */
  void policy(String resource, String effect) {
    Json policy = Json.object("action", "integration.use", "resource", resource, "effect", effect);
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
    return path(name);
  }

  /** What stands for the path of one of the command's private files or folders. */
  String path(String name) {
    return mark + name + mark;
  }

  void applyTo(Command.Builder command) {
    if (own.fields().isEmpty()) {
      return;
    }
    String text = merged(inherited, own).toString();
    files.forEach(command::privateFile);
    command.variable(
        VARIABLE,
        Pattern.compile(mark + "(.*?)" + mark)
            .matcher(text)
            .replaceAll(name -> Command.pathOf(name.group(1))));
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
