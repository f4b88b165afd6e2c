package dev.agentcli.engines.common.plan;

import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.agentcli.Json;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Reads the configuration files that are TOML. */
public final class Toml {
  private Toml() {}

  /** A file's table, which is empty if there is no file. Absent if the text is not TOML. */
  public static Optional<Json> read(Path file, Probes probes) {
    try {
      String text = probes.read(file).orElse("");
      return Optional.of(Json.parse(new TomlMapper().readTree(text).toString()));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
