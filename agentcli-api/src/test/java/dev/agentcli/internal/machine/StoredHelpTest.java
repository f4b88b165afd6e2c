package dev.agentcli.internal.machine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.ExitStatus;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.Probes.Output;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a CLI's help is taken from the disk, and when the CLI is asked. */
@DisabledOnOs(OS.WINDOWS)
class StoredHelpTest {
  private static final String HELP = "--größe = a\\b\r\n  # 世界\n";

  @TempDir Path home;
  private Settings settings;
  private Path program;
  private Path stored;
  private List<String> conditions = List.of();
  private int exitCode;

  @BeforeEach
  void install() throws IOException {
    settings =
        new Settings(
            JsonLinesEngine.builder("acme")
                .access(Access.READ_ONLY)
                .on("done", (json, out) -> out.completed())
                .build());
    settings.environment = settings.environment.with("HOME", home.toString());
    file("node_modules/@maker/acme/package.json", 1);
    program =
        Files.createSymbolicLink(
            home.resolve("acme"), file("node_modules/@maker/acme/bin/cli.js", 1));
    stored = home.resolve(".agentcli-cache/acme.help");
  }

  private Path file(String name, int size) throws IOException {
    Path file = home.resolve(name);
    Files.createDirectories(file.getParent());
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(size);
    }
    return file;
  }

  private boolean asks() {
    boolean[] asked = {false};
    List<Output> answer = List.of(new Output(ExitStatus.exited(exitCode), HELP, "noise"));
    List<Output> outputs =
        new StoredHelp(settings)
            .outputs(
                List.of(Command.builder(program).arguments("--help").build()),
                conditions,
                () -> {
                  asked[0] = true;
                  return answer;
                });
    assertThat(outputs).isEqualTo(answer);
    return asked[0];
  }

  private void asksOnce() {
    assertThat(List.of(asks(), asks())).containsExactly(true, false);
  }

  @Test
  void theCliIsAskedAgainAfterEachKindOfUpdate() throws IOException {
    asksOnce();
    assertThat(Files.getPosixFilePermissions(stored))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));

    file("node_modules/@maker/acme/package.json", 2);
    asksOnce();

    Path real = program.toRealPath();
    Path twin = Files.setLastModifiedTime(file("twin", 1), Files.getLastModifiedTime(real));
    Files.delete(real);
    Files.move(twin, real);
    asksOnce();

    conditions = List.of("2.0 was downloaded");
    asksOnce();

    new StoredHelp(settings).forget();
    asksOnce();
  }

  @ParameterizedTest
  @CsvSource({
    "share/acme/versions/2.0, 30000000, false",
    "bin/acme, 100, true",
    "node_modules/.bin/acme, 100, true",
    "bin/mise, 30000000, true",
    "mise/shims/acme, 30000000, true"
  })
  void aShimIsAlwaysAsked(String path, int size, boolean isShim) throws IOException {
    program = file(path, size);

    assertThat(List.of(asks(), asks())).containsExactly(true, isShim);
  }

  @Test
  void anotherLauncherIsAlwaysAsked() {
    asksOnce();
    settings.launcher =
        new ProcessLauncher() {
          @Override
          public RunningProcess launch(Command command) throws IOException {
            throw new IOException("Nothing is started here");
          }

          @Override
          public Lookup find(
              List<String> names, List<String> places, Map<String, String> environment) {
            return new Lookup(Optional.empty(), List.of());
          }
        };

    assertThat(asks()).isTrue();
  }

  @Test
  void aFailureIsNotStored() {
    exitCode = 1;

    assertThat(List.of(asks(), asks())).containsExactly(true, true);
  }

  @ParameterizedTest
  @CsvSource({
    "format=1, format=2",
    "written=\\d+, written=0",
    "written=, written=9",
    "written=, x=",
    "stdout, x",
    "noise, \\\\uX"
  })
  void aFileThatIsOldForeignOrDamagedIsReplaced(String pattern, String replacement)
      throws IOException {
    asksOnce();
    FileTime stamp = Files.getLastModifiedTime(stored);
    Files.writeString(stored, Files.readString(stored).replaceFirst(pattern, replacement));
    Files.setLastModifiedTime(stored, stamp);

    asksOnce();
  }

  @Test
  void whatAFileToolOrAnotherUserCouldHaveWrittenIsNotBelieved() throws IOException {
    asksOnce();
    Files.writeString(stored, Files.readString(stored));
    asksOnce();

    Path folder = stored.getParent();
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwx---"));
    assertThat(asks()).isTrue();

    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
    assertThat(asks()).isFalse();
    Files.createSymbolicLink(folder, Files.move(folder, home.resolve("elsewhere")));
    assertThat(asks()).isTrue();
  }
}
