package dev.agentcli.testkit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A process in memory, for tests and benchmarks of the turn loop that start no program. */
public final class MemoryProcess extends Terminal implements RunningProcess {
  private static final int SIGTERM = 15;

  /** What the process does. It is interrupted when the process is stopped. */
  public interface Program {
    /** Gives the exit code. */
    int run(MemoryProcess process) throws InterruptedException;
  }

  private final Command command;
  private final Pipe stdout;
  private final Pipe stderr;
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
  private Optional<Path> privateFolder = Optional.empty();
  private volatile @Nullable Thread thread;

  /** It is silent until {@link #running} or {@link #printing} gives it something to do. */
  public MemoryProcess(Command command) {
    this(command, Integer.MAX_VALUE);
  }

  /** No read of its outputs gives more than {@code readSize} bytes. */
  public MemoryProcess(Command command, int readSize) {
    this.command = command;
    stdout = new Pipe(readSize);
    stderr = new Pipe(readSize);
  }

  /** Writes the command's private files into this folder, which is the caller's to delete. */
  public MemoryProcess keepingFilesIn(Path folder) throws IOException {
    for (Map.Entry<String, String> file : command.privateFiles().entrySet()) {
      Files.createDirectories(PathText.resolve(folder, file.getKey()).getParent());
      Files.writeString(PathText.resolve(folder, file.getKey()), file.getValue());
    }
    privateFolder = Optional.of(folder);
    return this;
  }

  /** Runs the program on a thread of its own. */
  public MemoryProcess running(Program program) {
    thread =
        Threads.start(
            "process",
            () -> {
              try {
                end(ExitStatus.exited(program.run(this)));
              } catch (InterruptedException e) {
                // It was stopped.
              } finally {
                end(ExitStatus.signalled(SIGTERM));
              }
            });
    return this;
  }

  /** Has these as its whole outputs, which need not fit in memory. It stays alive after them. */
  public MemoryProcess printing(InputStream out, InputStream err) {
    stdout.add(out);
    stderr.add(err);
    stdout.close();
    stderr.close();
    return this;
  }

  /** Prints this first, and what it prints next only once a line of stdin has had the cue. */
  public MemoryProcess greeting(String first, String cue) {
    stdout(first.getBytes(UTF_8));
    stdout.add(
        new InputStream() {
          @Override
          public int read() throws IOException {
            return read(new byte[1], 0, 1);
          }

          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            try {
              Optional<String> line;
              do {
                line = readLine(onExit());
              } while (line.isPresent() && !line.get().contains(cue));
              return -1;
            } catch (InterruptedException e) {
              throw new IOException(e);
            }
          }
        });
    return this;
  }

  /** Exits once its stdout has been read to the end. */
  public MemoryProcess thenExiting(int code) {
    var unused = stdout.drained.thenRun(() -> end(ExitStatus.exited(code)));
    return this;
  }

  /** Ends the process now. What it has printed can still be read. */
  public void end(ExitStatus status) {
    stdout.close();
    stderr.close();
    exit.complete(status);
  }

  public Command command() {
    return command;
  }

  @Override
  public List<String> arguments() {
    return command.arguments();
  }

  @Override
  public Path directory() {
    return command.directory().orElse(command.program().resolveSibling(""));
  }

  @Override
  public void stdout(byte[] bytes) {
    stdout.add(new ByteArrayInputStream(bytes));
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public void stderr(byte[] bytes) {
    stderr.add(new ByteArrayInputStream(bytes));
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public Optional<Path> privateFolder() {
    return privateFolder;
  }

  @Override
  public Optional<Path> privateFile(String name) {
    return privateFolder
        .filter(folder -> command.privateFiles().containsKey(name))
        .map(folder -> PathText.resolve(folder, name));
  }

  @Override
  public long pid() {
    return 0;
  }

  @Override
  public OutputStream stdin() {
    return stdin;
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return exit;
  }

  @Override
  public Cleanup stop(Duration grace) {
    close();
    return Cleanup.confirmed();
  }

  @Override
  public void close() {
    Thread program = thread;
    if (program == null) {
      end(ExitStatus.signalled(SIGTERM));
    } else {
      // A program that has no more to wait for still gets to its own end.
      program.interrupt();
      exit.join();
    }
  }

  /** Parts that one thread reads, one after another. */
  private static final class Pipe extends InputStream {
    final CompletableFuture<Void> drained = new CompletableFuture<>();

    private final Deque<InputStream> parts = new ArrayDeque<>();
    private final int readSize;
    private @Nullable InputStream part = InputStream.nullInputStream();
    private boolean ended;

    Pipe(int readSize) {
      this.readSize = readSize;
    }

    synchronized void add(InputStream more) {
      if (!ended) {
        parts.add(more);
        notifyAll();
      }
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      for (; part != null; part = next()) {
        int count = part.read(bytes, offset, Math.min(length, readSize));
        if (count >= 0) {
          return count;
        }
      }
      drained.complete(null);
      return -1;
    }

    private synchronized @Nullable InputStream next() throws InterruptedIOException {
      try {
        while (parts.isEmpty() && !ended) {
          wait();
        }
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
      return parts.poll();
    }

    @Override
    public synchronized void close() {
      ended = true;
      notifyAll();
    }
  }
}
