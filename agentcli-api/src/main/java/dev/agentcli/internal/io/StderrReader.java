package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Turns stderr into clean lines, and keeps the last of them for a failure. */
public final class StderrReader implements Framer.Sink {
  public static final int MAX_LINE = 4 << 20;
  private static final int TAIL = 8192;

  private final UnaryOperator<String> redactor;
  private final Consumer<String> lines;
  private final Consumer<String> warnings;
  private final StringBuilder tail = new StringBuilder();

  public StderrReader(
      UnaryOperator<String> redactor, Consumer<String> lines, Consumer<String> warnings) {
    this.redactor = redactor;
    this.lines = lines;
    this.warnings = warnings;
  }

  @Override
  public void line(byte[] bytes, int offset, int length) {
    String line =
        redactor.apply(
            Text.withoutEscapes(new String(bytes, offset, length, UTF_8)).stripTrailing());
    if (!line.isEmpty()) {
      keep(line);
      lines.accept(line);
    }
  }

  @Override
  public void oversized(byte[] start, long length) {
    line(start, 0, start.length);
    warnings.accept("Cut a stderr line of " + length + " bytes");
  }

  private synchronized void keep(String line) {
    tail.append(Text.tail(line, TAIL)).append('\n');
    if (tail.length() > 4 * TAIL) {
      tail.delete(0, tail.length() - 2 * TAIL);
    }
  }

  /** The end of what came since the last call. */
  public synchronized String takeTail() {
    String text = Text.tail(tail, TAIL).strip();
    tail.setLength(0);
    return text;
  }
}
