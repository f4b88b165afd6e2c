package dev.agentcli.testkit.internal.relay;

import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The script that starts a {@link Relay} with this JVM's own {@code java}. */
final class Executable {
  private static final boolean WINDOWS = File.separatorChar == '\\';
  static final Path JAVA =
      Path.of(System.getProperty("java.home"), "bin", WINDOWS ? "java.exe" : "java");

  private static final List<String> FLAGS =
      List.of(
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          "-XX:-UsePerfData",
          "-Xshare:auto",
          "-Xmx64m",
          "-Dfile.encoding=UTF-8");

  // The JVM would act on these, so the script passes them under other names. It sets LC_ALL
  // itself, since without a locale the JVM cannot read arguments or a directory beyond ASCII.
  private static final List<String> SET_ASIDE =
      List.of("LC_ALL", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS");
  private static final String ASIDE = "AGENTCLI_FAKE_";
  private static final List<String> SET_BY_THE_SHELL = List.of("PWD", "OLDPWD", "SHLVL", "_");

  private Executable() {}

  /** Writes the script into the folder, which also holds the relay's class and the address. */
  static Path write(Path folder, String name, Path address) throws IOException {
    List<String> command = new ArrayList<>(List.of(PathText.of(JAVA)));
    command.addAll(FLAGS);
    command.addAll(
        List.of("-cp", PathText.of(folder), Relay.class.getName(), PathText.of(address)));
    if (WINDOWS) {
      return Files.writeString(PathText.resolve(folder, name + ".cmd"), batchFile(command));
    }
    Path script = Files.writeString(PathText.resolve(folder, name), shellScript(command));
    return Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
  }

  static String batchFile(List<String> command) {
    return command.stream()
        .map(word -> '"' + word.replace("%", "%%") + '"')
        .collect(Collectors.joining(" ", "@ECHO off\r\n", " %*\r\n"));
  }

  private static String shellScript(List<String> command) {
    StringBuilder script = new StringBuilder("#!/bin/sh\n");
    for (String name : SET_ASIDE) {
      script.append(
          "[ -z \"${%2$s+set}\" ] || export %1$s%2$s=\"$%2$s\"; unset %2$s\n"
              .formatted(ASIDE, name));
    }
    script.append("export LC_ALL=C.UTF-8\nexec");
    command.forEach(word -> script.append(" '").append(word.replace("'", "'\\''")).append('\''));
    return script.append(" \"$@\"\n").toString();
  }

  /** Undoes the script's changes to the environment. */
  static Map<String, String> asLaunched(Map<String, String> seen) {
    Map<String, String> environment = new HashMap<>(seen);
    if (!WINDOWS) {
      SET_BY_THE_SHELL.forEach(environment::remove);
      for (String name : SET_ASIDE) {
        environment.remove(name);
        Optional.ofNullable(environment.remove(ASIDE + name))
            .ifPresent(value -> environment.put(name, value));
      }
    }
    return Map.copyOf(environment);
  }
}
