package dev.agentcli.process.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A target of .ci/fuzz: a batch file is refused, or leads to a program that is no batch file, with
 * the arguments untouched. Nothing is started.
 */
public final class CmdShimFuzzer {
  private static final List<String> ARGUMENTS = List.of("%OS%&", "\"");
  private static Path folder;

  private CmdShimFuzzer() {}

  /** Takes the folder of the corpus, and puts the first inputs there. */
  public static void fuzzerInitialize(String[] arguments) throws IOException {
    Path corpus = Path.of(arguments[0]);
    Files.writeString(corpus.resolve("script"), CmdShimTest.SCRIPT_SHIM);
    Files.writeString(corpus.resolve("line"), "@\"%~dp0node.exe\" 100%% %*\r\n");
    folder = Files.createDirectories(corpus.resolveSibling("programs"));
    Files.writeString(folder.resolve("node.exe"), "");
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    Path shim = Files.write(folder.resolve("shim.cmd"), input);
    Invocation target;
    try {
      target =
          CmdShim.bypass(
              new Invocation(shim, ARGUMENTS, folder, Map.of("Path", folder.toString())));
    } catch (IOException refused) {
      assertThat(refused).hasMessageStartingWith("Cannot run ");
      return;
    }
    assertThat(target.program()).isRegularFile().isNotEqualTo(shim);
    // A NUL would end the command line before the caller's arguments.
    assertThat(target.arguments())
        .endsWith(ARGUMENTS.toArray(String[]::new))
        .noneMatch(argument -> argument.contains("\0"));
  }
}
