package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The other tests run on the class path. Here JNA and the scripts must cross module borders. */
class ModulePathTest {
  @TempDir Path folder;

  @Test
  void theLauncherIsAsStrongOnTheModulePath() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Use.java"),
            """
            import dev.agentcli.spi.*;

            public class Use {
              public static void main(String[] args) throws Exception {
                ProcessLauncher launcher = ProcessLauncher.local();
                Command command = Command.builder(java.nio.file.Path.of(args[0])).build();
                try (RunningProcess process = launcher.launch(command)) {
                  System.out.print(launcher.getClass().getModule() + " " + process.stop(java.time.Duration.ZERO));
                }
              }
            }
            """);
    StringJoiner modules = new StringJoiner(File.pathSeparator);
    for (String member :
        List.of(
            "dev.agentcli.Cleanup",
            "dev.agentcli.process.LocalLauncher",
            "com.sun.jna.Native",
            "org.slf4j.Logger",
            "com.networknt.schema.Schema",
            "com.fasterxml.jackson.databind.JsonNode",
            "com.fasterxml.jackson.core.JsonParser",
            "com.fasterxml.jackson.annotation.JsonValue")) {
      modules.add(Puppet.home(Class.forName(member)).toString());
    }
    Command.Builder java =
        Command.builder(Puppet.JAVA)
            .arguments(
                "-XX:-PrintWarnings",
                "--enable-native-access=com.sun.jna",
                "-p",
                modules.toString(),
                "--add-modules",
                "dev.agentcli")
            .arguments(source.toString(), Puppet.JAVA.toString());

    assertThat(Observe.output(ProcessLauncher.local(), java))
        .isEqualTo("module dev.agentcli.process " + Mode.LOCAL.evidence());
  }
}
