package dev.agentcli.testkit.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Consumer;

/** Writes any amount of text in bounded memory. */
public final class Filler {
  private static final int BLOCK = 1 << 16;

  private Filler() {}

  /** Writes exactly this many bytes of the repeated ASCII text. */
  public static void write(long bytes, String unit, Consumer<byte[]> out) {
    byte[] block = unit.repeat(BLOCK / unit.length()).getBytes(UTF_8);
    for (long left = bytes; left > 0; left -= block.length) {
      out.accept(left >= block.length ? block : Arrays.copyOf(block, (int) left));
    }
  }
}
