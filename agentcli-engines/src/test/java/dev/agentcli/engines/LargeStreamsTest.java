package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Memory stays bounded. Each case runs in a JVM with the heap that it must fit. */
class LargeStreamsTest {
  @ParameterizedTest
  @CsvSource({"128m, stream, 1000", "256m, record, 30", "256m, record, 100"})
  void fitsItsHeap(String heap, String shape, int megabytes) throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-cp",
                System.getProperty("java.class.path"),
                LargeStreamsTest.class.getName(),
                shape,
                "" + megabytes)
            .redirectErrorStream(true)
            .start();
    assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8))
        .isEqualToIgnoringWhitespace("passed");
  }

  public static void main(String[] arguments) {
    int megabytes = Integer.parseInt(arguments[1]);
    if (arguments[0].equals("stream")) {
      longStream(Wire.CLAUDE, megabytes);
      Stream.of(Wire.CODEX, Wire.OPENCODE_2, Wire.ANTIGRAVITY)
          .forEach(wire -> longStream(wire, megabytes / 5));
    } else {
      Stream.of(Wire.values()).forEach(wire -> longRecord(wire, megabytes));
    }
    System.out.println("passed");
  }

  /** Tool calls and messages of 10 KB each, over and over, and then a good run. */
  private static void longStream(Wire wire, int megabytes) {
    String body = String.join("", wire.records().subList(1, wire.answerIndex() + 1));
    byte[] round =
        body.replace("OUTPUT", "o".repeat(10_000))
            .replace(Wire.ANSWER, "a".repeat(10_000))
            .getBytes(UTF_8);
    int rounds = megabytes * 50;
    AtomicLong tools = new AtomicLong();

    TurnResult result =
        new Replay(wire, () -> around("", round, rounds, wire.goodRun()))
            .agent()
            .build()
            .run(
                Prompt.of("question"),
                event -> tools.addAndGet(event instanceof Event.ToolFinished ? 1 : 0));

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    assertThat(tools).hasValue(rounds + 1L);
  }

  private static void longRecord(Wire wire, int megabytes) {
    List<String> halves = List.of(wire.goodRun().split("OUTPUT"));
    Replay replay =
        new Replay(
            wire,
            () ->
                around(
                    halves.get(0),
                    "o".repeat(1_000_000).getBytes(UTF_8),
                    megabytes,
                    halves.get(1)));

    TurnResult result = replay.run();

    assertThat(result.text()).isEqualTo(Wire.ANSWER);
    if (megabytes < 64) {
      assertThat(replay.events(Event.ToolFinished.class).get(0).output().length())
          .isEqualTo(megabytes * 1_000_000);
    } else {
      assertThat(result.warnings())
          .singleElement()
          .asString()
          .contains("Skipped a record of 100000");
    }
  }

  private static InputStream around(String before, byte[] middle, int times, String after) {
    List<byte[]> parts = new ArrayList<>(Collections.nCopies(times, middle));
    parts.add(0, before.getBytes(UTF_8));
    parts.add(after.getBytes(UTF_8));
    return new SequenceInputStream(
        Collections.enumeration(parts.stream().map(ByteArrayInputStream::new).toList()));
  }
}
