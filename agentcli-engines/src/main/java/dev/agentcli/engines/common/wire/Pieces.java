package dev.agentcli.engines.common.wire;

import dev.agentcli.Failure;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;

/** A message that arrives in pieces, put together in bounded memory. */
public final class Pieces {
  private static final int MAX_LENGTH = 16 << 20;

  private final StringBuilder earlier = new StringBuilder();
  private String last = "";
  private boolean whole = true;

  public void clear() {
    earlier.setLength(0);
    last = "";
    whole = true;
  }

  public void add(String piece) {
    if (earlier.length() + last.length() > MAX_LENGTH) {
      earlier.setLength(0);
      whole = false;
    } else {
      earlier.append(last);
    }
    last = piece;
  }

  /** Notes that a piece was lost. */
  public void lose() {
    whole = false;
  }

  public boolean isWhole() {
    return whole;
  }

  public String text() {
    return earlier.isEmpty() ? last : earlier + last;
  }

  /** The verdict on a turn that finished with this message. */
  public Verdict asAnswer(Out out) {
    if (!whole) {
      return Verdict.failed(
          Failure.Kind.PROTOCOL, "A part of the answer was lost or too long to keep");
    }
    String text = text();
    if (text.isEmpty()) {
      out.warning("The model finished without a message");
    }
    return Verdict.completed(text);
  }
}
