package dev.agentcli.process.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.process.posix.NativeText;
import dev.agentcli.spi.PathText;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One message of a link; supervisor.pl describes them. */
record Frame(String word, long id, List<byte[]> fields) {
  private static final int LARGEST = 64 << 20;
  private static final int MOST_FIELDS = 1 << 20;

  /** A field is bytes, a path, or anything else as its text. */
  static byte[] encode(String word, long id, List<?> fields) {
    List<byte[]> all = new ArrayList<>(List.of(bytes(word), bytes(id)));
    fields.forEach(field -> all.add(bytes(field)));
    int length = all.stream().mapToInt(field -> Integer.BYTES + field.length).sum();
    byte[] bytes = new byte[Integer.BYTES + length];
    ByteBuffer frame = ByteBuffer.wrap(bytes).putInt(length);
    all.forEach(field -> frame.putInt(field.length).put(field));
    return bytes;
  }

  private static byte[] bytes(Object field) {
    if (field instanceof byte[] bytes) {
      return bytes;
    }
    return field instanceof Path path ? NativeText.of(path) : field.toString().getBytes(UTF_8);
  }

  static Frame read(DataInputStream in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > LARGEST) {
      throw new IOException("it sent a message of more than " + (LARGEST >> 20) + " MiB");
    }
    ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(length));
    if (frame.remaining() < length) {
      throw new EOFException();
    }
    List<byte[]> all = new ArrayList<>();
    while (frame.hasRemaining()) {
      int size = frame.getInt();
      if (size < 0 || size > frame.remaining() || all.size() == MOST_FIELDS) {
        throw new IOException("it sent a broken message");
      }
      byte[] field = new byte[size];
      frame.get(field);
      all.add(field);
    }
    return new Frame(
        new String(all.get(0), UTF_8),
        Long.parseLong(new String(all.get(1), UTF_8)),
        all.subList(2, all.size()));
  }

  boolean isError() {
    return word.equals("error");
  }

  /** This answer, unless it is the system's reason for a failure. */
  Frame orThrow(Object subject) throws IOException {
    if (isError()) {
      String name = subject instanceof Path path ? PathText.of(path) : subject.toString();
      throw new IOException(name + ": " + text(0).strip());
    }
    return this;
  }

  String text(int field) {
    return new String(fields.get(field), UTF_8);
  }

  long number(int field) {
    return Long.parseLong(text(field));
  }

  Path path(int field) {
    return NativeText.path(fields.get(field));
  }
}
