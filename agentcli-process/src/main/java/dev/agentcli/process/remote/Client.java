package dev.agentcli.process.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Headroom;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.os.Spawner;
import dev.agentcli.process.posix.JdkChild;
import dev.agentcli.process.posix.NativeSpawner;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * A process of the user's ssh, docker or podman. It is not contained, because it must outlive a
 * killed JVM to remove its container. It ends when its input does.
 */
final class Client {
  private static final List<String> PLACES =
      List.of(
          "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/opt/podman/bin", "~/.docker/bin");
  private static final int KEPT_OF_STDERR = 2000;
  private static final Duration SHORT_COMMAND = Duration.ofSeconds(30);

  private final Child child;
  private final CompletableFuture<Void> stderrEnded = new CompletableFuture<>();
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
  private volatile String stderr = "";

  private Client(Child child) {
    this.child = child;
  }

  /** The given program, or the first of these names that is installed. */
  static Path find(Optional<Path> given, String... names) {
    if (Platform.WINDOWS) {
      throw new AgentException("Containers and SSH need a JVM on Linux or macOS. Use WSL 2");
    }
    return given
        .or(
            () ->
                ProcessLauncher.local()
                    .find(List.of(names), PLACES, Machine.local().environment())
                    .executable())
        .filter(Files::isExecutable)
        .orElseThrow(
            () ->
                new AgentException(
                    "%s is not installed. Install it, or give its path with client(path)"
                        .formatted(given.map(PathText::of).orElse(String.join(" or ", names)))));
  }

  static Client start(Path program, List<String> arguments) throws IOException {
    Client client =
        new Client(
            spawner()
                .spawn(
                    new Invocation(
                        program, arguments, PathText.absolute(Path.of("")), System.getenv())));
    try {
      Background.thread("link-stderr", client::readStderr).start();
      return client;
    } catch (OutOfMemoryError noThread) {
      client.child.discard();
      throw new IOException(noThread.getMessage(), noThread);
    }
  }

  /** With JNA it has a session of its own, so that Ctrl-C does not cut the link. */
  private static Spawner spawner() {
    try {
      return Headroom.forJna() ? NativeSpawner.load() : JdkChild::spawn;
    } catch (LinkageError noJna) {
      return JdkChild::spawn;
    }
  }

  /** What a short command printed, and whether it succeeded. */
  record Output(boolean succeeded, String text) {}

  static Output run(Path program, List<String> arguments) throws IOException {
    Client client = start(program, arguments);
    client.endWithin(SHORT_COMMAND);
    client.stdin().close();
    try (InputStream stdout = client.stdout()) {
      String text = new String(stdout.readNBytes(KEPT_OF_STDERR), UTF_8);
      return new Output(client.succeeded(), text + client.stderr());
    }
  }

  private void readStderr() {
    byte[] bytes = new byte[KEPT_OF_STDERR];
    try (InputStream in = child.pipes().stderr().input()) {
      for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
        String all = stderr + new String(bytes, 0, count, UTF_8);
        stderr = all.substring(Math.max(0, all.length() - KEPT_OF_STDERR));
      }
    } catch (IOException closed) {
      // What came before is kept.
    }
    stderrEnded.complete(null);
  }

  OutputStream stdin() {
    return child.pipes().stdin().output();
  }

  InputStream stdout() {
    return child.pipes().stdout().input();
  }

  /** Its last words, once it is ending. */
  String stderr() {
    Background.await(stderrEnded, Duration.ofSeconds(1));
    return stderr.strip();
  }

  /** Watches for its exit, and kills it if that does not come in time. */
  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on.
  void endWithin(Duration limit) {
    Future<?> late = Background.after(limit, child::kill);
    child
        .watch()
        .thenAccept(
            status -> {
              late.cancel(false);
              child.pipes().finish();
              exit.complete(status);
            });
  }

  /** Waits for the exit, after {@link #endWithin}. */
  boolean succeeded() {
    return Background.await(exit, SHORT_COMMAND.multipliedBy(2)) && exit.join().isSuccess();
  }
}
