package dev.agentcli.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** A shell script in place of Claude Code. It prints a prepared stream for each user message. */
final class ScriptCli {
  private static final String SCRIPT =
      """
      #!/bin/sh
      case $1 in
        --version) echo '2.1.358 (Claude Code)'; exit ;;
        --help) echo --print --output-format --input-format --verbose --setting-sources --tools \\
          --strict-mcp-config --permission-mode --settings --append-system-prompt --mcp-config \\
          --allowedTools --disallowedTools --include-partial-messages --resume; exit ;;
      esac
      while read -r line; do
        case $line in
          *'"type":"control_request"'*)
            id=${line#*'"request_id":"'}
            printf '{"type":"control_response","response":{"subtype":"success","request_id":"%s","response":{}}}\\n' "${id%%'"'*}" ;;
          *'"type":"user"'*) TURN ;;
        esac
      done
      """;

  /** The commands that print the stream. */
  static final String PRINT = "cat \"$0.stream\"";

  private ScriptCli() {}

  /** Writes the script, which runs these commands for a turn, and the stream beside it. */
  static Path write(Path file, String turn, byte[] stream) throws IOException {
    Files.write(Path.of(file + ".stream"), stream);
    Files.writeString(file, SCRIPT.replace("TURN", turn));
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }
}
