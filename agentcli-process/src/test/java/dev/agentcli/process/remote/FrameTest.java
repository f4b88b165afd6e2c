package dev.agentcli.process.remote;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.AgentException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A broken message from the far side is called that. */
class FrameTest {
  private static Frame read(byte[] bytes) throws IOException {
    return Frame.read(new DataInputStream(new ByteArrayInputStream(bytes)));
  }

  /** With no word, half a length, no id, and an id that is no number. */
  @ParameterizedTest
  @ValueSource(
      strings = {"00000000", "000000020000", "000000050000000161", "0000000a00000001610000000161"})
  void aFrameThatIsNotWholeLosesTheLinkWithItsReason(String hex) {
    assertThatThrownBy(() -> read(HexFormat.of().parseHex(hex)))
        .isInstanceOf(IOException.class)
        .hasMessage("it sent a broken message");
  }

  @Test
  void aFieldThatIsAbsentOrMalformedIsRefused() throws IOException {
    Frame frame = read(Frame.encode("ok", 1, List.of("a\0b")));

    for (ThrowingCallable reading :
        List.<ThrowingCallable>of(
            () -> frame.text(1), () -> frame.number(0), () -> frame.path(0))) {
      assertThatThrownBy(reading)
          .isInstanceOf(AgentException.class)
          .hasMessageContaining("broken message");
    }
  }
}
