package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentationTest {
  private static final String AROUND =
      """
      import static java.util.concurrent.TimeUnit.MINUTES;
      import dev.agentcli.*;
      import dev.agentcli.spi.*;
      import java.nio.file.Path;
      import java.time.Duration;
      import java.util.List;
      import java.util.concurrent.*;
      class Sample {
        void run(Path project, String settingsWithPasswords, ExecutorService threads) throws Exception {
          BODY
        }
      }
      """;

  @Test
  void theLaunchersSampleCompiles(@TempDir Path folder) throws IOException {
    String page = Files.readString(Path.of("../docs/launcher.md"));
    String body =
        Pattern.compile("(?s)```java\n(.*?)```")
            .matcher(page)
            .results()
            .map(block -> block.group(1))
            .collect(Collectors.joining());
    assertThat(body).isNotBlank();
    Path source = Files.writeString(folder.resolve("Sample.java"), AROUND.replace("BODY", body));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(
                null,
                null,
                errors,
                "-cp",
                Puppet.home(Command.class).toString(),
                source.toString());

    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }
}
