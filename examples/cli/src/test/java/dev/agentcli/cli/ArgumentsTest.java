package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ArgumentsTest {
  @Test
  @EnabledOnOs(OS.LINUX)
  void withNoLocaleAnArgumentArrivesAsItWasTyped() throws Exception {
    Command jvm =
        Command.builder(Path.of(System.getProperty("java.home"), "bin", "java"))
            .arguments("-cp", System.getProperty("java.class.path"), Main.class.getName())
            .arguments("run", "--engine", "claude", "--schema", "/schéma 空间.json", "Go")
            .inheritEnvironment(false)
            .build();

    try (RunningProcess process = ProcessLauncher.local().launch(jvm)) {
      assertThat(new String(process.stderr().readAllBytes(), UTF_8))
          .contains("no schema file at /schéma 空间.json");
    }
  }
}
