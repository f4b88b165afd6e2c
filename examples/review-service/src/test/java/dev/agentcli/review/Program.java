package dev.agentcli.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server that a test starts, with a home folder of its own and none of this machine's variables.
 */
final class Program implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  final Process process;
  private final Path log;

  Program(Path home, Map<String, String> variables, List<String> command) throws IOException {
    log = Files.createTempFile(home, "output", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    builder
        .environment()
        .putAll(Map.of("HOME", home.toString(), "PATH", "/usr/bin:/bin", "LANG", "C.UTF-8"));
    process = builder.start();
  }

  String output() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  /** Waits for the line in which it names its port. */
  URI awaitAddress(String beforePort) throws IOException {
    Pattern line = Pattern.compile(beforePort + "(\\d+)\\D");
    await().atMost(PATIENCE).until(() -> line.matcher(output()).find() || !process.isAlive());
    Matcher port = line.matcher(output());
    assertThat(port.find()).as(output()).isTrue();
    return URI.create("http://127.0.0.1:" + port.group(1));
  }

  int awaitExit() throws IOException, InterruptedException {
    assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)).as(output()).isTrue();
    return process.exitValue();
  }

  /** The watchdog ends just after the JVM. One that has ended has no command, reaped or not. */
  static void awaitEnd(List<ProcessHandle> processes) {
    await()
        .atMost(PATIENCE)
        .until(() -> processes.stream().allMatch(process -> process.info().command().isEmpty()));
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join().destroyForcibly();
  }
}
