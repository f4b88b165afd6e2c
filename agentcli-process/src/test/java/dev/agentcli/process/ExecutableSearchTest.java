package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.ProcessLauncher.Lookup;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExecutableSearchTest {
  private static final boolean WINDOWS = File.separatorChar == '\\';
  private static final String TOOL = WINDOWS ? "tool.exe" : "tool";

  @TempDir Path root;

  @Test
  void pathComesBeforeInstallPlaces() throws IOException {
    Path onPath = program("b/" + TOOL);
    program("c/" + TOOL);
    Files.createDirectories(root.resolve("a/" + TOOL));

    Lookup lookup =
        find(List.of("$ROOT/c"), root.resolve("a").toString(), root.resolve("b").toString());

    assertThat(lookup.executable()).contains(onPath);
    assertThat(lookup.searched()).containsExactly(root.resolve("a"), root.resolve("b"));
  }

  @Test
  void emptyAndRelativeEntriesAreNeverSearched() {
    Lookup lookup = find(List.of("bin", "$UNSET/bin", "./bin", ""), "", ".", "bin", "~/bin");

    assertThat(lookup.searched()).isEmpty();
  }

  @Test
  void aStarTriesTheHighestVersionFirst() throws IOException {
    program("node/v9.11.0/bin/" + TOOL);
    Path newest = program("node/v20.2.0/bin/" + TOOL);

    assertThat(find(List.of("~/absent/*/bin", "~/node/*/bin")).executable()).contains(newest);
  }

  @Test
  void windowsFollowsPathextAndSkipsWhatItCannotStart() throws IOException {
    program("tool");
    program("tool.js");
    program("tool.exe");
    Path shim = program("tool.cmd");
    Map<String, String> environment =
        Map.of("Path", ";\"" + root + "\"", "PathExt", ".JS;.CMD;.EXE");

    assertThat(
            new ExecutableSearch(environment, true).find(List.of("tool"), List.of()).executable())
        .contains(shim);
  }

  private Lookup find(List<String> places, String... path) {
    String home = root.toString();
    return ProcessLauncher.local()
        .find(
            List.of("tool"),
            places,
            Map.of(
                "PATH",
                String.join(File.pathSeparator, path),
                "HOME",
                home,
                "USERPROFILE",
                home,
                "ROOT",
                home));
  }

  private Path program(String name) throws IOException {
    Path file = root.resolve(name);
    Files.createDirectories(file.getParent());
    assertThat(Files.createFile(file).toFile().setExecutable(true)).isTrue();
    return file;
  }
}
