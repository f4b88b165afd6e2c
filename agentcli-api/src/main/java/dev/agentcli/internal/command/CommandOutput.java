package dev.agentcli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.internal.io.Pump;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.io.Text;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;

/** A command's output: passed on as it comes, and kept at both ends for the model. */
final class CommandOutput {
  /** Takes each piece, and may hold the command back. */
  interface Listener {
    void piece(String text) throws InterruptedException;
  }

  /** Some CLIs put a longer result in a file that the model cannot read. */
  private static final int HEAD = 6_000;

  private static final int TAIL = 10_000;
  private static final long MAX_LIVE = 8 << 20;

  private final Secrets secrets;
  private final Listener listener;
  private final StringBuilder head = new StringBuilder();
  private final StringBuilder tail = new StringBuilder();
  private long length;

  CommandOutput(Secrets secrets, Listener listener) {
    this.secrets = secrets;
    this.listener = listener;
  }

  /** For one of the pipes. A read may end inside a character or a secret. */
  Pump.Sink sink() {
    return new Pump.Sink() {
      private final CharsetDecoder decoder =
          UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
      private ByteBuffer rest = ByteBuffer.allocate(0);
      private String held = "";

      @Override
      public void bytes(byte[] bytes, int count) throws InterruptedException {
        rest = ByteBuffer.allocate(rest.remaining() + count).put(rest).put(bytes, 0, count).flip();
        CharBuffer chars = CharBuffer.allocate(rest.remaining());
        decoder.decode(rest, chars, false);
        String text = held + chars.flip();
        int safe = secrets.safeLength(text);
        held = text.substring(safe);
        add(text.substring(0, safe));
      }

      @Override
      public void end() throws InterruptedException {
        add(held + UTF_8.decode(rest));
      }
    };
  }

  void add(String given) throws InterruptedException {
    // Masked before it is cut. The model gets the same, so a secret stays out of its transcript.
    String text = secrets.mask(given);
    long before = keep(text);
    if (before <= MAX_LIVE && !text.isEmpty()) {
      boolean last = before + text.length() > MAX_LIVE;
      listener.piece(last ? text + "\n[The rest of the output is not passed on]\n" : text);
    }
  }

  private synchronized long keep(String text) {
    int room = Math.min(text.length(), HEAD - head.length());
    head.append(text, 0, room);
    tail.append(text, room, text.length());
    tail.delete(0, Math.max(0, tail.length() - TAIL));
    length += text.length();
    return length - text.length();
  }

  synchronized String bothEnds() {
    long omitted = length - head.length() - tail.length();
    String gap = omitted == 0 ? "" : "\n[" + omitted + " characters left out]\n";
    return Text.wellFormed(Text.withoutEscapes(head + gap + tail));
  }
}
