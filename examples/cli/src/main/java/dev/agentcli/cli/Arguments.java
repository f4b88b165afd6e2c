package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** The arguments as they were typed. With no UTF-8 locale, the JVM damages all beyond ASCII. */
final class Arguments {
  private Arguments() {}

  static String[] asTyped(String[] decoded) {
    if (Arrays.stream(decoded).noneMatch(argument -> argument.contains("\uFFFD"))) {
      return decoded;
    }
    try {
      // Each word ends in a NUL, and the program's own come last.
      String line = new String(Files.readAllBytes(Path.of("/proc/self/cmdline")), UTF_8);
      String[] words = line.split("\0", -1);
      int end = words.length - 1;
      String[] typed = Arrays.copyOfRange(words, Math.max(0, end - decoded.length), end);
      // They differ if the launcher read some from an @file.
      return asciiOf(typed).equals(asciiOf(decoded)) ? typed : decoded;
    } catch (IOException notLinux) {
      return decoded;
    }
  }

  private static String asciiOf(String[] words) {
    return String.join("\0", words).replaceAll("\\P{ASCII}", "");
  }
}
