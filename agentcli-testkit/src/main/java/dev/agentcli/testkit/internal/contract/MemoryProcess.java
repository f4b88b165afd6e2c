package dev.agentcli.testkit.internal.contract;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.Terminal;
import dev.agentcli.testkit.internal.Threads;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A transcript played on a thread, in place of a process. */
final class MemoryProcess extends Terminal implements RunningProcess {
  private static final int SIGKILL = 9;

  final Command command;

  private final Pipe stdout;
  private final Pipe stderr;
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
  private final Thread player;

  /** No read of its outputs gives more than {@code readSize} bytes. */
  MemoryProcess(Command command, Transcript transcript, int readSize) {
    this.command = command;
    stdout = new Pipe(readSize);
    stderr = new Pipe(readSize);
    player = Threads.named("replay").newThread(() -> play(transcript));
  }

  MemoryProcess start() {
    player.start();
    return this;
  }

  private void play(Transcript transcript) {
    ExitStatus status;
    try {
      status = ExitStatus.exited(transcript.play(this, false));
    } catch (InterruptedException e) {
      status = ExitStatus.signalled(SIGKILL);
    } catch (UnsupportedOperationException diverged) {
      status = ExitStatus.exited(1);
    }
    stdout.close();
    stderr.close();
    exit.complete(status);
  }

  @Override
  public List<String> arguments() {
    return command.arguments();
  }

  @Override
  public Path directory() {
    return command.directory().orElse(Path.of(Transcript.WORKSPACE));
  }

  @Override
  public void stdout(byte[] bytes) {
    stdout.write(bytes);
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public void stderr(byte[] bytes) {
    stderr.write(bytes);
  }

  @Override
  public InputStream stderr() {
    return stderr;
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
    player.interrupt();
    exit.join();
  }

  private static final class Pipe extends InputStream {
    private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
    private final int readSize;
    private boolean ended;

    Pipe(int readSize) {
      this.readSize = readSize;
    }

    synchronized void write(byte[] bytes) {
      if (bytes.length > 0) {
        chunks.add(ByteBuffer.wrap(bytes));
        notifyAll();
      }
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
      try {
        while (chunks.isEmpty() && !ended) {
          wait();
        }
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
      ByteBuffer chunk = chunks.peek();
      if (chunk == null) {
        return -1;
      }
      int count = Math.min(chunk.remaining(), Math.min(length, readSize));
      chunk.get(bytes, offset, count);
      if (!chunk.hasRemaining()) {
        chunks.remove();
      }
      return count;
    }

    @Override
    public synchronized void close() {
      ended = true;
      notifyAll();
    }
  }
}
