package dev.agentcli.engines.gemini;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Toml;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The TOML files in which Gemini CLI keeps rules for tools. */
final class GeminiPolicyFiles {
  private GeminiPolicyFiles() {}

  /** The files at these places, each of which is a file or a folder. */
  static List<Path> at(List<Path> places, Probes probes) {
    return places.stream()
        .flatMap(place -> Stream.concat(Stream.of(place), probes.list(place).stream()))
        .filter(file -> PathText.name(file).endsWith(".toml"))
        .distinct()
        .toList();
  }

  /**
   * A file's rules.
   *
   * @throws RequestRefusedException if they cannot be known
   */
  static List<Json> rules(Path file, Probes probes) {
    List<Json> rules =
        Toml.read(file, probes)
            .orElseThrow(() -> invalid(file, "it is not valid TOML"))
            .list("rule");
    for (Json rule : rules) {
      if (!rule.string("decision").matches("allow|deny|ask_user") || tools(rule).isEmpty()) {
        throw invalid(file, "a rule lacks its toolName or its decision");
      }
    }
    return rules;
  }

  static String write(List<Json> rules) {
    try {
      String json = Json.object("rule", rules).toString();
      return new TomlMapper().writeValueAsString(new ObjectMapper().readTree(json));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> tools(Json rule) {
    return strings(rule.get("toolName"));
  }

  /** A value that is a string or a list of them. */
  static List<String> strings(Json value) {
    return Stream.concat(Stream.of(value), value.list().stream())
        .map(Json::string)
        .filter(text -> !text.isEmpty())
        .toList();
  }

  private static RequestRefusedException invalid(Path file, String cause) {
    return new RequestRefusedException(
        "The rules in %s cannot be known: %s. Correct it".formatted(PathText.of(file), cause));
  }
}
