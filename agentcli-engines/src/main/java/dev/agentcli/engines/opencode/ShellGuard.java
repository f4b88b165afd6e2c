package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Both versions ask only about the programs that they find in a command line, and run a line with
 * none, such as {@code cd . > file}, without asking. So the shell is Bash, with a start-up file
 * that refuses each line which does not plainly begin with a program.
 */
final class ShellGuard {
  /** What a refused line prints. */
  static final String REFUSAL = "agentcli: not run.";

  // OpenCode sets OPENCODE, which tells its shells from a script that starts it.
  private static final String SCRIPT =
      """
      agentcli_asked() {
        local word=$'([[:alnum:]_./:,+@~-]+|\\'[^\\']*\\'|"[^"$`\\\\]*")'
        local start="^[[:space:]]*(cd +$word *&& *|[A-Za-z_][A-Za-z0-9_]*=$word? +)*$word([[:space:];|]|\\$)"
        [[ $1 =~ $start ]] || return
        case ${BASH_REMATCH[4]} in
          */*|echo|printf|pwd|test|true|source|kill|type) ;;
          [\\"\\']*|chdir|unsetenv|*-location) return 1 ;;
          *) [[ $(type -t -- "${BASH_REMATCH[4]}") != @(builtin|keyword) ]] || return ;;
        esac
        "$BASH" -n -c -- "$1"
      }
      if [[ ${OPENCODE-} && ${BASH_EXECUTION_STRING-} ]]; then
        unset BASH_ENV
        agentcli_asked "$BASH_EXECUTION_STRING" || {
          echo 'REFUSAL A command line must be valid and begin with a program, such as: true; REST' >&2
          exit 126
        }
      fi
      unset -f agentcli_asked
      """
          .replace("REFUSAL", REFUSAL);

  /** With any of these, Bash may skip the start-up file. */
  private static final List<String> SKIPPING =
      List.of("SSH_CLIENT", "SSH2_CLIENT", "POSIXLY_CORRECT", "POSIX_PEDANTIC", "SHELLOPTS");

  private ShellGuard() {}

  /** Sets the guard up, or returns false if there is no Bash to keep it. */
  static boolean apply(RunConfig config, Command.Builder command, Probes probes) {
    Optional<Path> bash =
        Stream.of(probes.environment().getOrDefault("PATH", "").split(":"))
            .filter(folder -> folder.startsWith("/") && File.separatorChar == '/')
            .map(folder -> Path.of(folder, "bash"))
            .filter(file -> probes.realPath(file).isPresent())
            .findFirst();
    if (bash.isPresent()) {
      config.merge(Json.object("shell", bash.get()));
      command.privateFile("guard.bash", SCRIPT).variable("BASH_ENV", Command.pathOf("guard.bash"));
      SKIPPING.forEach(command::unsetVariable);
    }
    return bash.isPresent();
  }
}
