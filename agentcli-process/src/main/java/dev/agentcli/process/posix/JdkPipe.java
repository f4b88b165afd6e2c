package dev.agentcli.process.posix;

import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Pipe;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;

/** A stream of a {@link Process}. Nothing frees a blocked read, so only waiting bytes are read. */
final class JdkPipe extends Pipe {
  private static final long SHORTEST_PAUSE_NANOS = 50_000;
  private static final long LONGEST_PAUSE_NANOS = 20_000_000;

  private final Process process;
  private final InputStream input;
  private final OutputStream output;
  private long pauseNanos = SHORTEST_PAUSE_NANOS;

  JdkPipe(Process process, InputStream input, OutputStream output) {
    this.process = process;
    this.input = input;
    this.output = output;
  }

  @Override
  protected int readSome(byte[] bytes, int offset, int length, boolean mayWait) throws IOException {
    boolean ended = !process.isAlive();
    int waiting = input.available();
    if (waiting > 0) {
      pauseNanos = SHORTEST_PAUSE_NANOS;
      return input.read(bytes, offset, Math.min(length, waiting));
    }
    if (mayWait && !ended) {
      Background.pause(Duration.ofNanos(pauseNanos));
      pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
    }
    return ended ? -1 : 0;
  }

  @Override
  protected int writeSome(byte[] bytes, int offset, int length) throws IOException {
    output.write(bytes, offset, length);
    output.flush();
    return length;
  }

  @Override
  protected void release() {
    try (input;
        output) {
      output.flush();
    } catch (IOException brokenPipe) {
      // The write that left these bytes behind has already failed.
    }
  }
}
