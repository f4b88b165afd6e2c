package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** A process in memory that a test plays by hand, and the launcher and engine that lead to it. */
final class Puppet implements RunningProcess {
  /** Hands each launch to the test. */
  static final class Launcher implements ProcessLauncher {
    final BlockingQueue<Puppet> launched = new LinkedBlockingQueue<>();
    volatile Consumer<Puppet> whenLaunching = puppet -> {};

    @Override
    public RunningProcess launch(Command command) {
      Puppet puppet = new Puppet(command);
      whenLaunching.accept(puppet);
      launched.add(puppet);
      return puppet;
    }

    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return new Lookup(Optional.of(Path.of("bin", names.get(0)).toAbsolutePath()), List.of());
    }

    Puppet next() throws InterruptedException {
      return launched.take();
    }
  }

  static {
    // Loading Jackson must not use up a test's short deadline.
    Json.parse(Json.object("a", List.of(1)).toString());
  }

  final Command command;
  final Pipe stdout = new Pipe();
  final Pipe stderr = new Pipe();

  /** Each text that was sent, in order. */
  final BlockingQueue<String> received = new LinkedBlockingQueue<>();

  final CountDownLatch stopped = new CountDownLatch(1);
  volatile Set<Long> living = Set.of(42L);
  volatile boolean exitsAtEndOfInput;
  volatile Cleanup cleanup = Cleanup.confirmed();
  volatile Runnable whenAskedToStop = () -> {};
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();

  private volatile boolean killed;

  private Puppet(Command command) {
    this.command = command;
  }

  static JsonLinesEngine.Builder engine() {
    return JsonLinesEngine.builder("acme")
        .args("run")
        .access(Access.READ_ONLY, "--no-write")
        .access(Access.WORKSPACE_WRITE)
        .model("--model")
        .extraDirectory("--also=")
        .resume("--session")
        .on("start", (json, out) -> out.session(json.string("id")))
        .on("text", (json, out) -> out.message(json.string("text")))
        .on("done", (json, out) -> out.completed());
  }

  Puppet prints(String type, Object... fields) {
    stdout.write(Json.object(fields).with("type", type) + "\n");
    return this;
  }

  /** Prints 16 MB of messages, which is more than a CLI may get ahead of its reader. */
  Puppet floods() {
    return floods(1600);
  }

  Puppet floods(int messages) {
    for (int i = 0; i < messages; i++) {
      prints("text", "text", i + " " + "x".repeat(10_000));
    }
    return this;
  }

  /** Stops reading at once. Its exit is noticed a moment later. */
  void isKilled() {
    killed = true;
    exits(137);
  }

  void finishes() {
    prints("done").exits(0);
  }

  /** Exits once its output has been read, as a process that writes to a full pipe would. */
  void exits(int code) {
    stdout.whenEmpty(() -> exit.complete(ExitStatus.exited(code)));
  }

  @Override
  public long pid() {
    return 42;
  }

  @Override
  public Optional<Set<Long>> living() {
    return Optional.of(living);
  }

  @Override
  public OutputStream stdin() {
    return new ByteArrayOutputStream() {
      @Override
      public void flush() throws IOException {
        if (killed) {
          throw new IOException("Broken pipe");
        }
        received.add(toString(UTF_8));
        reset();
      }

      @Override
      public void close() {
        if (exitsAtEndOfInput) {
          exits(0);
        }
      }
    };
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return exit;
  }

  @Override
  public Cleanup stop(Duration grace) {
    whenAskedToStop.run();
    exit.complete(ExitStatus.signalled(15));
    close();
    stopped.countDown();
    return cleanup;
  }

  @Override
  public void close() {
    stdout.close();
    stderr.close();
  }

  /** Gives one write for each read. */
  static final class Pipe extends InputStream {
    private static final Object END = new Object();
    private final BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
    private ByteArrayInputStream current = new ByteArrayInputStream(new byte[0]);

    void write(String text) {
      queue.add(text.getBytes(UTF_8));
    }

    void whenEmpty(Runnable action) {
      queue.add(action);
    }

    int unread() {
      return queue.size();
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      try {
        while (current.available() == 0) {
          Object next = queue.take();
          if (next == END) {
            return -1;
          } else if (next instanceof byte[] bytes) {
            current = new ByteArrayInputStream(bytes);
          } else {
            ((Runnable) next).run();
          }
        }
        return current.read(into, offset, length);
      } catch (InterruptedException e) {
        throw new IOException(e);
      }
    }

    @Override
    public int read() {
      throw new UnsupportedOperationException("The loop reads in chunks");
    }

    @Override
    public void close() {
      queue.add(END);
    }
  }
}
