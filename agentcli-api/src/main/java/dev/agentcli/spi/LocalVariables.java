package dev.agentcli.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

/** This JVM's variables as the CLIs read them, which is as UTF-8. */
final class LocalVariables {
  private static final Map<String, String> ALL = read();

  private LocalVariables() {}

  /** In place of {@link System#getenv()}, which damages non-ASCII text in other locales. */
  static Map<String, String> all() {
    return ALL;
  }

  private static Map<String, String> read() {
    // Unlike a channel, this stream is not closed by an interrupt.
    try (InputStream original = new FileInputStream("/proc/self/environ")) {
      Map<String, String> exact = new HashMap<>(System.getenv());
      for (String entry : new String(original.readAllBytes(), UTF_8).split("\0", -1)) {
        String[] parts = entry.split("=", 2);
        if (parts.length == 2 && entry.chars().anyMatch(character -> character > 127)) {
          exact.replace(parts[0], parts[1]);
        }
      }
      return Map.copyOf(exact);
    } catch (IOException notLinux) {
      return System.getenv();
    }
  }
}
