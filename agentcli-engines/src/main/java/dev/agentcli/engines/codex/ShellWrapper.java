package dev.agentcli.engines.codex;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Codex shows a command as the quoted arguments of the shell that it will start. */
final class ShellWrapper {
  /** A shell anywhere else could be a program that the model wrote. */
  private static final Pattern SYSTEM_SHELL =
      Pattern.compile(
          "(/usr(/local)?|/opt/homebrew|/run/current-system/sw)?/bin/(ba|da|z)?sh -l?c "
              + "|(?i:[\"']?c:\\\\+(windows\\\\+system32|program files)[\\w.\\\\]+\\\\"
              + "(powershell|pwsh)\\.exe[\"']?( -no(logo|profile))* -command )");

  private ShellWrapper() {}

  /**
   * The script, if this is the system's shell with just that argument. Otherwise the whole line.
   */
  static String strip(String line) {
    Matcher shell = SYSTEM_SHELL.matcher(line);
    if (!shell.lookingAt()) {
      return line;
    }
    StringBuilder script = new StringBuilder();
    char quote = 0;
    int index = shell.end();
    while (index < line.length()) {
      char next = line.charAt(index++);
      if (quote != 0 && next == quote) {
        quote = 0;
      } else if (quote == 0 && (next == '\'' || next == '"')) {
        quote = next;
      } else if (quote == 0 && (next == ' ' || next == '\\')) {
        return line;
      } else if (quote == '"'
          && next == '\\'
          && index < line.length()
          && "$`\"\\".indexOf(line.charAt(index)) >= 0) {
        script.append(line.charAt(index++));
      } else {
        script.append(next);
      }
    }
    return quote == 0 ? script.toString() : line;
  }
}
