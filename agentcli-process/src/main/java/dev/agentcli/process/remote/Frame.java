package dev.agentcli.process.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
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
  private static final String BROKEN = "it sent a broken message";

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
      int size = frame.remaining() < Integer.BYTES ? -1 : frame.getInt();
      if (size < 0 || size > frame.remaining() || all.size() == MOST_FIELDS) {
        throw new IOException(BROKEN);
      }
      byte[] field = new byte[size];
      frame.get(field);
      all.add(field);
    }
    try {
      Frame whole = new Frame("", 0, all);
      return new Frame(whole.text(0), whole.number(1), all.subList(2, all.size()));
    } catch (AgentException e) {
      throw new IOException(BROKEN, e);
    }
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

  /** This and the like throw {@link AgentException} for a field that is absent or malformed. */
  byte[] data(int field) {
    if (field >= fields.size()) {
      throw broken();
    }
    return fields.get(field);
  }

  String text(int field) {
    return new String(data(field), UTF_8);
  }

  long number(int field) {
    try {
      return Long.parseLong(text(field));
    } catch (NumberFormatException e) {
      throw broken();
    }
  }

  Path path(int field) {
    try {
      return NativeText.path(data(field));
    } catch (IllegalArgumentException e) {
      throw broken();
    }
  }

  private static AgentException broken() {
    return new AgentException("The other machine sent a broken message");
  }
}
