package dev.agentcli.internal.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.spi.Protocol;
import java.util.regex.Pattern;

/** Sorts the lines of stdout into records, lost records and noise. */
public final class RecordReader implements Framer.Sink {
  /** Gets each line that is not blank. */
  public interface Sink {
    void record(Json record, int bytes);

    /** Something that began as a record. */
    void lost(Protocol.Loss loss, String warning);

    /** Something that never was one, such as a log line. */
    void noise(String line, String warning);
  }

  private static final String BOM = "\u00EF\u00BB\u00BF";
  private static final Pattern RECORD_START = Pattern.compile("\\{\\s*\"");
  private static final int START = 512;

  private final Sink sink;
  private final Secrets secrets;

  public RecordReader(Secrets secrets, Sink sink) {
    this.secrets = secrets;
    this.sink = sink;
  }

  @Override
  public void line(byte[] bytes, int offset, int length) {
    int skipped = length > 0 && bytes[offset] == '{' ? 0 : prefix(bytes, offset, length);
    int from = offset + skipped;
    int size = length - skipped;
    Json record = size > 0 && bytes[from] == '{' ? Json.parse(bytes, from, size) : Json.MISSING;
    if (record.isObject()) {
      sink.record(record, length);
      return;
    }
    String text = secrets.mask(Text.withoutEscapes(new String(bytes, from, size, UTF_8)).strip());
    if (RECORD_START.matcher(text).lookingAt()) {
      sink.lost(
          new Protocol.Loss(Text.head(secrets.maskStart(text), START), length),
          "Skipped a broken record of " + length + " bytes");
    } else if (!text.isEmpty()) {
      sink.noise(text, "Skipped a line that is no record: " + Text.head(text, 200));
    }
  }

  @Override
  public void oversized(byte[] start, long length) {
    int from = prefix(start, 0, start.length);
    String text = secrets.maskStart(new String(start, from, start.length - from, UTF_8));
    String warning =
        "Skipped a record of " + length + " bytes, which is over the limit (maxRecordBytes)";
    if (RECORD_START.matcher(text).lookingAt()) {
      sink.lost(new Protocol.Loss(Text.head(text, START), length), warning);
    } else {
      sink.noise(text, warning);
    }
  }

  /** How many bytes of BOM, space and terminal escapes come first. */
  private static int prefix(byte[] bytes, int offset, int length) {
    String start = new String(bytes, offset, Math.min(length, 4096), ISO_8859_1);
    int index = 0;
    while (index < start.length()) {
      int step = Text.escapeLength(start, index);
      if (start.startsWith(BOM, index)) {
        step = BOM.length();
      } else if (Character.isWhitespace(start.charAt(index))) {
        step = 1;
      }
      if (step == 0) {
        break;
      }
      index += step;
    }
    return index;
  }
}
