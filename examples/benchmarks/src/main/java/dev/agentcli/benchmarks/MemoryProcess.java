package dev.agentcli.benchmarks;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A process that prints given bytes, and exits when they have been read. */
record MemoryProcess(InputStream stdout, InputStream stderr, CompletableFuture<ExitStatus> onExit)
    implements RunningProcess {
  static MemoryProcess printing(byte[] stdout, byte[] stderr, int exitCode) {
    CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
    InputStream untilExit =
        new ByteArrayInputStream(stdout) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) {
            int count = super.read(bytes, offset, length);
            if (count < 0) {
              exit.complete(ExitStatus.exited(exitCode));
            }
            return count;
          }
        };
    return new MemoryProcess(untilExit, new ByteArrayInputStream(stderr), exit);
  }

  @Override
  public long pid() {
    return 0;
  }

  @Override
  public OutputStream stdin() {
    return OutputStream.nullOutputStream();
  }

  @Override
  public Cleanup stop(Duration grace) {
    onExit.complete(ExitStatus.signalled(15));
    return Cleanup.confirmed();
  }

  @Override
  public void close() {}
}
