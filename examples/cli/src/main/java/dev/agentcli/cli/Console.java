package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.io.PrintStream;

/**
 * The standard streams, which tests replace.
 *
 * @param interactive whether a person is watching, so that a status line can be redrawn
 */
record Console(InputStream in, PrintStream out, PrintStream err, boolean interactive) {
  /** An agent's text for a terminal, where a control character could rewrite what is shown. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "");
  }

  @SuppressWarnings("SystemConsoleNull") // Only JDK 22 to 24 give a console with no terminal.
  static boolean isTerminal() {
    return System.console() != null;
  }

  /** UTF-8, without the byte order mark that some editors save. */
  static String text(byte[] utf8) {
    return withoutBom(new String(utf8, UTF_8));
  }

  static String withoutBom(String text) {
    return text.replaceFirst("^\uFEFF", "");
  }
}
