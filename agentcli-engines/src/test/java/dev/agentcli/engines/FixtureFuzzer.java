package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.testkit.internal.record.Recording;

/** A target of .ci/fuzz: a text is refused as a fixture, or is written as one that reads alike. */
public final class FixtureFuzzer {
  private FixtureFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    Recording recording;
    try {
      recording = Recording.parse("The input", new String(input, UTF_8));
    } catch (IllegalArgumentException refused) {
      assertThat(refused).hasMessageStartingWith("The input");
      return;
    }
    String written = recording.format();
    assertThat(Recording.parse("The output", written).format()).isEqualTo(written);
  }
}
