package dev.agentcli.testkit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** What a process has been sent, for one reader that waits for it. */
public final class Stdin extends OutputStream {
  private final ByteArrayOutputStream all = new ByteArrayOutputStream();
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final Queue<String> lines = new ArrayDeque<>();
  private boolean ended;

  Stdin() {}

  @Override
  public void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    all.write(bytes, offset, length);
    int start = offset;
    for (int at = offset; at < offset + length; at++) {
      if (bytes[at] == '\n') {
        line.write(bytes, start, at - start);
        endLine();
        start = at + 1;
      }
    }
    line.write(bytes, start, offset + length - start);
    notifyAll();
  }

  @Override
  public synchronized void close() {
    if (line.size() > 0) {
      endLine();
    }
    ended = true;
    notifyAll();
  }

  private void endLine() {
    lines.add(line.toString(UTF_8));
    line.reset();
  }

  private synchronized void wake() {
    notifyAll();
  }

  synchronized Optional<String> readLine(CompletableFuture<?> unless) throws InterruptedException {
    var unused = unless.thenRun(this::wake);
    while (lines.isEmpty() && !ended && !unless.isDone()) {
      wait();
    }
    return Optional.ofNullable(lines.poll());
  }

  synchronized String readAll() throws InterruptedException {
    while (!ended) {
      wait();
    }
    return soFar();
  }

  synchronized String soFar() {
    return all.toString(UTF_8);
  }
}
