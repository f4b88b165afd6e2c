package dev.agentcli.process.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.AgentException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A target of .ci/fuzz: what the far side sends is refused as broken, or is a frame that can be
 * written again. Each way to read a field gives a value or the same refusal.
 */
public final class FrameFuzzer {
  private FrameFuzzer() {}

  public static void fuzzerInitialize(String[] arguments) throws IOException {
    Files.write(
        Path.of(arguments[0], "hello"),
        Frame.encode("ok", 1, List.of("x86_64", "/tmp", "/home/größe", "NAME", "value")));
    Files.write(Path.of(arguments[0], "error"), Frame.encode("error", 2, List.of("No such file")));
    Files.write(Path.of(arguments[0], "ack"), Frame.encode("ack", -3, List.of(65536)));
  }

  public static void fuzzerTestOneInput(byte[] input) {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(input));
    try {
      while (true) {
        check(Frame.read(in));
      }
    } catch (IOException brokenOrEnded) {
      // The link is lost, with this reason.
    }
  }

  private static void check(Frame frame) {
    assertThat(read(Frame.encode(frame.word(), frame.id(), frame.fields())))
        .usingRecursiveComparison()
        .isEqualTo(frame);
    orRefused(() -> FarSystem.of(frame));
    for (int i = 0; i <= frame.fields().size(); i++) {
      int field = i;
      orRefused(() -> frame.text(field));
      orRefused(() -> frame.number(field));
      orRefused(() -> frame.path(field));
    }
  }

  private static Frame read(byte[] bytes) {
    try {
      return Frame.read(new DataInputStream(new ByteArrayInputStream(bytes)));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static void orRefused(Runnable reading) {
    try {
      reading.run();
    } catch (AgentException refused) {
      assertThat(refused).hasMessageContaining("broken message");
    }
  }
}
