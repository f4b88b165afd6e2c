package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.spi.Protocol;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A target of .ci/fuzz: whatever the sizes of the reads, the lines are those of a plain split, and
 * each can be read. The first byte gives the size of a read, and 0xFF stands for a long run.
 */
public final class FramerFuzzer {
  private static final int LIMIT = 2000;

  private FramerFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    if (input.length == 0) {
      return;
    }
    int readSize = 1 + input[0] * input[0];
    String text =
        new String(input, 1, input.length - 1, ISO_8859_1).replace("\u00FF", "x".repeat(333));
    Lines lines = new Lines();
    Framer framer = new Framer(LIMIT, lines);
    for (int from = 0; from < text.length(); from += readSize) {
      String read = text.substring(from, Math.min(text.length(), from + readSize));
      // What lies past the count is left over from an earlier read.
      framer.feed((read + "\nstale\n").getBytes(ISO_8859_1), read.length());
    }
    framer.flush();

    assertThat(lines.seen.stream().filter(line -> !line.isEmpty()).toList())
        .isEqualTo(
            Stream.of(text.split("\n", -1))
                .filter(line -> !line.isEmpty())
                .map(line -> line.length() > LIMIT ? line.length() + line.substring(0, 1024) : line)
                .toList());
  }

  private static final class Lines implements Framer.Sink, RecordReader.Sink {
    final List<String> seen = new ArrayList<>();

    @Override
    public void line(byte[] bytes, int offset, int length) {
      seen.add(new String(bytes, offset, length, ISO_8859_1));
      new RecordReader(new Secrets(""), this).line(bytes, offset, length);
    }

    @Override
    public void oversized(byte[] start, long length) {
      seen.add(length + new String(start, ISO_8859_1));
      new RecordReader(new Secrets(""), this).oversized(start, length);
    }

    @Override
    public void record(Json record, int bytes) {
      assertThat(Json.parse(record.toString()).isObject()).isTrue();
    }

    @Override
    public void lost(Protocol.Loss loss, String warning) {
      assertThat(loss.start()).startsWith("{");
    }

    @Override
    public void noise(String line, String warning) {
      assertThat(warning).hasSizeLessThan(300);
    }
  }
}
