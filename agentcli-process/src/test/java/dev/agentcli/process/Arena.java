package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The test JVM's own PID namespace, in which every new process is the test's to account for. */
final class Arena {
  static final List<String> AS_NOBODY =
      List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");

  private final Path folder;
  private final Path script;
  private final List<Path> hoppers = new ArrayList<>();

  Arena(Path folder) throws Exception {
    assertThat(Files.readString(Path.of("/proc/1/cmdline")))
        .as("run by .ci/containment")
        .contains("isolate");
    assertThat(System.getProperty("user.name")).isEqualTo("root");
    this.folder = HostJvm.openToAll(folder);
    script = folder.resolve("escapees.sh");
    try (InputStream text = Arena.class.getResourceAsStream("escapees.sh")) {
      Files.copy(text, script);
    }
    // What a failed test has left must not fail the next. This JVM's watchdogs retire by
    // themselves.
    Set<Long> children =
        ProcessHandle.current().children().map(ProcessHandle::pid).collect(Collectors.toSet());
    processes().stream()
        .filter(pid -> !children.contains(pid))
        .forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
    Observe.until("earlier tests have left nothing", () -> processes().isEmpty());
  }

  /** One prepared run of an escapee. */
  record Escapee(Command command, Path folder) {
    void awaitEscape() throws Exception {
      Observe.until(command + " has escaped", () -> Files.exists(folder.resolve("ready")));
    }
  }

  Escapee escapee(String name) throws IOException {
    Path own = HostJvm.openToAll(Files.createTempDirectory(folder, name));
    if (name.equals("hopper")) {
      hoppers.add(own.resolve("alive"));
    }
    return new Escapee(
        Command.builder(Path.of("/bin/sh"))
            .arguments(script.toString(), name, own.toString())
            .build(),
        own);
  }

  /** Every live process but this JVM and the namespace's first. */
  Set<Long> processes() {
    return Observe.names(Path.of("/proc")).stream()
        .filter(name -> name.matches("\\d+"))
        .map(Long::valueOf)
        .filter(pid -> pid != 1 && pid != ProcessHandle.current().pid() && Observe.isAlive(pid))
        .collect(Collectors.toSet());
  }

  /** The processes that are neither expected nor a JVM's own watchdog or ps, and any hopper. */
  List<String> survivors(Set<Long> expected) throws Exception {
    List<String> survivors = new ArrayList<>();
    for (long pid : processes()) {
      String line = expected.contains(pid) ? "" : commandLine(pid);
      if (!expected.contains(pid) && !isTool(pid, line, expected) && Observe.isAlive(pid)) {
        survivors.add(pid + " " + line);
      }
    }
    if (hopperLives()) {
      survivors.add("a hopper");
    }
    return survivors;
  }

  private static boolean isTool(long pid, String line, Set<Long> expected) {
    long parent =
        ProcessHandle.of(pid).flatMap(ProcessHandle::parent).map(ProcessHandle::pid).orElse(0L);
    boolean ofAJvm = parent == ProcessHandle.current().pid() || expected.contains(parent);
    // While ps starts and ends, it shows the JVM's command line or none. A reaper reports, and then
    // ends.
    return ofAJvm
        && (line.matches("(?s)|.*agentcli-watchdog.*|/bin/ps .*|\\S*/java .*")
            || (line.startsWith("agentcli-holder") && isEnding(pid)));
  }

  /** Whether a reaper has closed its socket, which it does only as it exits. */
  private static boolean isEnding(long reaper) {
    return !Files.isSymbolicLink(Path.of("/proc/" + reaper + "/fd/3"));
  }

  boolean hopperLives() throws Exception {
    for (Path lock : List.copyOf(hoppers)) {
      if (new ProcessBuilder("flock", "-n", lock.toString(), "true").start().waitFor() != 0) {
        return true;
      }
      hoppers.remove(lock);
    }
    return false;
  }

  static String commandLine(long pid) {
    // In one read: Files takes the first byte apart, and a process that is ending has no second.
    try (InputStream in = Files.newInputStream(Path.of("/proc/" + pid + "/cmdline"))) {
      byte[] line = new byte[1 << 17];
      return new String(line, 0, Math.max(0, in.read(line)), ISO_8859_1).replace('\0', ' ');
    } catch (IOException gone) {
      return "";
    }
  }
}
