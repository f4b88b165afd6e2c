package dev.agentcli.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Starts a class of this module in a new JVM, with the default options. */
final class Jvm {
  private Jvm() {}

  static List<String> command(Class<?> main, String... arguments) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return Stream.concat(
            Stream.of(java, "-cp", System.getProperty("java.class.path"), main.getName()),
            Stream.of(arguments))
        .toList();
  }
}
