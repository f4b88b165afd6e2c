package dev.agentcli.testkit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A process seen from the inside. The thread that plays it is interrupted when the process is
 * ended, and writing then throws {@link UncheckedIOException}.
 */
public abstract class Terminal {
  protected final Stdin stdin = new Stdin();

  protected Terminal() {}

  public abstract List<String> arguments();

  public abstract Path directory();

  /** Where the private file of this name is, if the process was given one. */
  public abstract Optional<Path> privateFile(String name);

  public abstract void stdout(byte[] bytes);

  public abstract void stderr(byte[] bytes);

  public final void println(String line) {
    stdout((line + "\n").getBytes(UTF_8));
  }

  public final void errorln(String line) {
    stderr((line + "\n").getBytes(UTF_8));
  }

  /** The next line of stdin, or empty at its end. */
  public final Optional<String> readLine() throws InterruptedException {
    return stdin.readLine(new CompletableFuture<>());
  }

  /** As {@link #readLine()}, but also empty as soon as the future is done. */
  public final Optional<String> readLine(CompletableFuture<?> unless) throws InterruptedException {
    return stdin.readLine(unless);
  }

  /** Waits for the end of stdin, and gives all that came, lines already read included. */
  public final String readAll() throws InterruptedException {
    return stdin.readAll();
  }

  /** All of stdin that has come so far. */
  public final String received() {
    return stdin.soFar();
  }
}
