package dev.agentcli.testkit.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The script and the class must act alike, since a system has only one of them. */
@DisabledOnOs(OS.WINDOWS)
class RelayTest {
  static Stream<Optional<Path>> perls() {
    return Stream.of(Executable.PERL, Optional.<Path>empty()).distinct();
  }

  @ParameterizedTest
  @MethodSource("perls")
  void carriesOutEveryOrder(Optional<Path> perl, @TempDir Path directory) throws Exception {
    BlockingQueue<Connection> arrivals = new LinkedBlockingQueue<>();
    RelayServer.Endpoint endpoint =
        RelayServer.shared().open("cli", perl, arrived -> () -> arrivals.add(arrived));
    Path link = Files.createSymbolicLink(directory.resolve("link"), directory);
    Map<String, String> variables =
        Map.of("PERL5OPT", "-Mabsent", "JAVA_TOOL_OPTIONS", "-absent", "LC_ALL", "xx", "A", "");
    ProcessBuilder builder =
        new ProcessBuilder(endpoint.executable().toString(), "-e", "", "a 'b'\n")
            .directory(link.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    builder.environment().put("PWD", link.toString());
    Process process = builder.start();
    try {
      Connection relay = arrivals.take();
      assertThat(relay.arguments()).isEqualTo(List.of("-e", "", "a 'b'\n"));
      assertThat(relay.environment()).containsAllEntriesOf(variables);
      assertThat(relay.directory()).isEqualTo(directory.toRealPath());
      assertThat(relay.pid()).isEqualTo(process.pid());

      byte[] overAPipe = "\u00e9\0\r\n".repeat(100_000).getBytes(UTF_8);
      CompletableFuture<Void> sent = CompletableFuture.runAsync(() -> relay.stdout(overAPipe));
      assertThat(process.getInputStream().read()).isEqualTo(0xc3);
      process.getOutputStream().write("while stdout is full\n".getBytes(UTF_8));
      process.getOutputStream().close();
      assertThat(relay.readAll()).isEqualTo("while stdout is full\n");
      assertThat(process.getInputStream().readNBytes(overAPipe.length - 1))
          .isEqualTo(Arrays.copyOfRange(overAPipe, 1, overAPipe.length));
      sent.join();

      relay.startDaemon();
      Connection daemon = arrivals.take();
      assertThat(daemon.isDaemon()).isTrue();
      daemon.errorln("daemon");
      assertThat(process.getErrorStream().readNBytes(7)).asString(UTF_8).isEqualTo("daemon\n");
      daemon.exit(0);

      relay.ignoreSigterm();
      relay.sync();
      process.toHandle().destroy();
      relay.sync();
      relay.exit(200);
      assertThat(process.waitFor()).isEqualTo(200);
    } finally {
      process.destroyForcibly();
      RelayServer.shared().close(endpoint);
    }
  }
}
