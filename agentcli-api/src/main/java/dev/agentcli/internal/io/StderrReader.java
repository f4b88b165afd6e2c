package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.Consumer;

/** Turns stderr into clean lines, and keeps the last of them for a failure. */
public final class StderrReader implements Framer.Sink {
  public static final int MAX_LINE = 4 << 20;
  private static final int TAIL = 8192;

  private final Secrets secrets;
  private final Consumer<String> lines;
  private final Consumer<String> warnings;
  private final StringBuilder tail = new StringBuilder();

  public StderrReader(Secrets secrets, Consumer<String> lines, Consumer<String> warnings) {
    this.secrets = secrets;
    this.lines = lines;
    this.warnings = warnings;
  }

  @Override
  public void line(byte[] bytes, int offset, int length) {
    pass(secrets.mask(Text.withoutEscapes(new String(bytes, offset, length, UTF_8))));
  }

  private void pass(String masked) {
    String line = masked.stripTrailing();
    if (!line.isEmpty()) {
      keep(line);
      lines.accept(line);
    }
  }

  @Override
  public void oversized(byte[] start, long length) {
    pass(secrets.maskStart(Text.withoutEscapes(new String(start, UTF_8))));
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
