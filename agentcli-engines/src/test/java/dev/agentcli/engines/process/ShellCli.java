package dev.agentcli.engines.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.JsonLinesEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A CLI that is a few lines of script, so that a turn costs little more than its launch. */
final class ShellCli {
  private static final Engine ENGINE =
      JsonLinesEngine.builder("shell")
          .access(Access.READ_ONLY)
          .instructionsFile("--instructions")
          .on("text", (json, out) -> out.message(json.string("text")))
          .on("done", (json, out) -> out.completed())
          .build();

  /** Shell functions that print the engine's two records. */
  static final String RECORDS =
      """
      say() { echo "{\\"type\\":\\"text\\",\\"text\\":\\"$1\\"}"; }
      finish() { echo '{"type":"done"}'; }
      """;

  private ShellCli() {}

  /** An agent in the folder, whose CLI is this shell script. It can call say and finish. */
  static Agent.Builder of(Path folder, String script) throws IOException {
    return running(folder, executable(folder.resolve("cli"), "#!/bin/sh\n" + RECORDS + script));
  }

  static Agent.Builder running(Path folder, Path executable) {
    return Agent.builder(ENGINE).executable(executable).directory(folder);
  }

  static Path executable(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
    return file;
  }
}
