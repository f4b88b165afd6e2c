package dev.agentcli.testkit.internal.relay;

import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The script that starts relay.pl, or else a {@link Relay} with this JVM's own {@code java}. */
final class Executable {
  private static final boolean WINDOWS = File.separatorChar == '\\';
  static final Path JAVA =
      Path.of(System.getProperty("java.home"), "bin", WINDOWS ? "java.exe" : "java");

  /** The system's Perl, where relay.pl knows the numbers that sockets take. */
  static final Optional<Path> PERL =
      Optional.of(Path.of("/usr/bin/perl"))
          .filter(any -> System.getProperty("os.name").equals("Linux"))
          .filter(any -> List.of("amd64", "aarch64").contains(System.getProperty("os.arch")))
          .filter(Files::isExecutable);

  private static final List<String> FLAGS =
      List.of(
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          "-XX:-UsePerfData",
          "-Xshare:auto",
          "-Xmx64m",
          "-Dfile.encoding=UTF-8");

  // The JVM or Perl would act on these, so the script passes them under other names. It sets
  // LC_ALL itself, since without a locale the JVM cannot read arguments or a directory beyond
  // ASCII.
  private static final List<String> SET_ASIDE =
      List.of(
          "LC_ALL",
          "JAVA_TOOL_OPTIONS",
          "_JAVA_OPTIONS",
          "JDK_JAVA_OPTIONS",
          "PERL5OPT",
          "PERLIO",
          "PERL_UNICODE");
  private static final String ASIDE = "AGENTCLI_FAKE_";
  private static final List<String> SET_BY_THE_SHELL = List.of("PWD", "OLDPWD", "SHLVL", "_");

  private Executable() {}

  /** Writes the script and the relay into the folder, which holds the address. */
  static Path write(Path folder, String name, Path address, Optional<Path> perl)
      throws IOException {
    List<String> command = new ArrayList<>(List.of(PathText.of(perl.orElse(JAVA))));
    if (perl.isPresent()) {
      command.addAll(List.of("-f", PathText.of(copy("relay.pl", folder))));
    } else {
      copy("Relay.class", PathText.resolve(folder, Relay.class.getPackageName().replace('.', '/')));
      command.addAll(FLAGS);
      command.addAll(List.of("-cp", PathText.of(folder), Relay.class.getName()));
    }
    command.add(PathText.of(address));
    if (WINDOWS) {
      return Files.writeString(PathText.resolve(folder, name + ".cmd"), batchFile(command));
    }
    Path script =
        Files.writeString(
            PathText.resolve(folder, name),
            shellScript(command, perl.isPresent() ? "C" : "C.UTF-8"));
    return Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
  }

  /** A copy works wherever the original is: a module, a nested or a shaded jar. */
  private static Path copy(String resource, Path folder) throws IOException {
    Path copy = PathText.resolve(Files.createDirectories(folder), resource);
    try (InputStream original = Relay.class.getResourceAsStream(resource)) {
      Files.copy(original, copy);
    }
    return copy;
  }

  static String batchFile(List<String> command) {
    return command.stream()
        .map(word -> '"' + word.replace("%", "%%") + '"')
        .collect(Collectors.joining(" ", "@ECHO off\r\n", " %*\r\n"));
  }

  private static String shellScript(List<String> command, String locale) {
    StringBuilder script = new StringBuilder("#!/bin/sh\n");
    for (String name : SET_ASIDE) {
      script.append(
          "[ -z \"${%2$s+set}\" ] || export %1$s%2$s=\"$%2$s\"; unset %2$s\n"
              .formatted(ASIDE, name));
    }
    script.append("cd -P .\nexport PWD LC_ALL=").append(locale).append("\nexec");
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
