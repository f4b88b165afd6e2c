package dev.agentcli.internal.config;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which variables a CLI gets: the host's as in a terminal, less those that would mislead it. */
public record Environment(boolean clean, Map<String, String> variables, Set<String> unset) {
  /**
   * A stale directory, a redirected repository, and the marks of an agent that encloses the host.
   */
  private static final Pattern MISLEADING =
      Pattern.compile(
          "(OLD)?PWD"
              + "|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|PREFIX"
              + "|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|IMPLICIT_WORK_TREE)"
              + "|CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_PROJECT_DIR"
              + "|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|CHILD_SESSION|SSE_PORT|EXECPATH)"
              + "|CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX|SANDBOX_NETWORK_DISABLED)"
              + "|OPENCODE(_PID|_SESSION_ID|_RUN_ID|_PROCESS_ROLE)?|(AI_)?AGENT"
              + "|ANTIGRAVITY_(AGENT|CONVERSATION_ID)|GEMINI_CLI|COPILOT_CLI");

  private static final Pattern ESSENTIAL =
      Pattern.compile(
          "PATH|HOME|USER|LOGNAME|LANG|LC_\\w+|TZ|TMPDIR|TEMP|TMP|PATHEXT|COMSPEC|WINDIR|USERNAME"
              + "|USERPROFILE|SYSTEM(ROOT|DRIVE)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES)",
          Pattern.CASE_INSENSITIVE);

  /** The variables as the CLI will see them. */
  public Map<String, String> resolve(Machine machine) {
    Map<String, String> result = variablesOn(machine);
    result.putAll(machine.environment());
    result
        .keySet()
        .removeIf(
            name ->
                clean ? !ESSENTIAL.matcher(name).matches() : MISLEADING.matcher(name).matches());
    unset.forEach(result::remove);
    result.putAll(variables);
    return Collections.unmodifiableMap(result);
  }

  /**
   * The command in this environment, with its own changes last. Only differences are stated, so
   * that inherited values keep bytes which the JVM could not decode.
   */
  public Command applyTo(Command command, Machine machine) {
    Map<String, String> wanted = command.inheritsEnvironment() ? resolve(machine) : Map.of();
    Map<String, String> host =
        clean || !command.inheritsEnvironment() ? Map.of() : machine.environment();
    Command.Builder builder = command.toBuilder().inheritEnvironment(!host.isEmpty());
    host.keySet().stream()
        .filter(name -> !wanted.containsKey(name))
        .forEach(builder::unsetVariable);
    wanted.forEach(
        (name, value) -> {
          String changed =
              isPath(name, machine) ? SearchPath.of(value, command.program(), machine) : value;
          if (!changed.equals(host.get(name))) {
            builder.variable(name, changed);
          }
        });
    command.unsetVariables().forEach(builder::unsetVariable);
    command
        .variables()
        .forEach(
            (name, value) ->
                builder.variable(
                    name,
                    isPath(name, machine) && command.inheritsEnvironment()
                        ? SearchPath.of(value, command.program(), machine)
                        : value));
    Map<String, String> sent = variablesOn(machine);
    sent.putAll(wanted);
    command.unsetVariables().forEach(sent::remove);
    sent.putAll(command.variables());
    NoProxy.exemptions(sent).forEach(builder::variable);
    return builder.build();
  }

  private static Map<String, String> variablesOn(Machine machine) {
    return isWindows(machine) ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER) : new HashMap<>();
  }

  private static boolean isPath(String name, Machine machine) {
    return isWindows(machine) ? name.equalsIgnoreCase("PATH") : name.equals("PATH");
  }

  private static boolean isWindows(Machine machine) {
    return machine.system() == Machine.OperatingSystem.WINDOWS;
  }

  public Environment with(String name, String value) {
    Map<String, String> more = new HashMap<>(variables);
    more.put(name, value);
    return new Environment(clean, Map.copyOf(more), unset);
  }

  public Environment without(String name) {
    Map<String, String> fewer = new HashMap<>(variables);
    fewer.remove(name);
    return new Environment(
        clean,
        Map.copyOf(fewer),
        Stream.concat(unset.stream(), Stream.of(name)).collect(Collectors.toUnmodifiableSet()));
  }

  public Environment cleaned() {
    return new Environment(true, variables, unset);
  }

  @Override
  public String toString() {
    return "Environment" + variables.keySet();
  }
}
