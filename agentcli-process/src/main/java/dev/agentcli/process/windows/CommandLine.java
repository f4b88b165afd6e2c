package dev.agentcli.process.windows;

import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.util.regex.Pattern;

/** Joins arguments so that the C runtime of a Windows program splits them back as they were. */
final class CommandLine {
  private static final int LIMIT = 32_766;
  private static final Pattern PLAIN = Pattern.compile("[\\w=:/.,+-]+");

  private CommandLine() {}

  static String of(Invocation invocation) throws IOException {
    StringBuilder line = new StringBuilder().append('"').append(invocation.program()).append('"');
    invocation.arguments().forEach(argument -> line.append(' ').append(quote(argument)));
    if (line.length() > LIMIT) {
      throw invocation.failure(
          "the command line has " + line.length() + " characters, and Windows takes " + LIMIT);
    }
    return line.toString();
  }

  /** A backslash is special only in a run that ends at a quote. */
  private static String quote(String argument) {
    if (PLAIN.matcher(argument).matches()) {
      return argument;
    }
    StringBuilder quoted = new StringBuilder("\"");
    int backslashes = 0;
    for (int i = 0; i < argument.length(); i++) {
      char next = argument.charAt(i);
      if (next == '"') {
        quoted.append("\\".repeat(backslashes + 1));
      }
      backslashes = next == '\\' ? backslashes + 1 : 0;
      quoted.append(next);
    }
    return quoted.append("\\".repeat(backslashes)).append('"').toString();
  }
}
