package dev.agentcli.process.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import dev.agentcli.process.os.Invocation;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** An invocation as the bytes that a POSIX system takes, whatever the JVM's locale. */
public final class NativeText {
  private NativeText() {}

  /** A path keeps the bytes that it was made from, and only its URI shows them. */
  public static byte[] of(Path path) {
    if (isAscii(path.toString())) {
      return path.toString().getBytes(UTF_8);
    }
    String absolute = Path.of("/").resolve(path).toUri().getRawPath().replaceFirst("/$", "");
    String escaped = absolute.substring(path.isAbsolute() ? 0 : 1).replace("+", "%2B");
    return URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
  }

  /** The path with exactly these bytes. */
  public static Path path(byte[] bytes) {
    String text = new String(bytes, ISO_8859_1);
    if (isAscii(text)) {
      return Path.of(text);
    }
    String escaped = HexFormat.of().withPrefix("%").formatHex(bytes).replace("%2f", "/");
    Path absolute = Path.of(URI.create("file://" + ("/" + escaped).replaceAll("/+", "/")));
    return text.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
  }

  /** The program, then its arguments. */
  public static List<byte[]> arguments(Invocation invocation) {
    List<byte[]> all = new ArrayList<>(List.of(of(invocation.program())));
    invocation.arguments().forEach(argument -> all.add(argument.getBytes(UTF_8)));
    return all;
  }

  /** Each variable as NAME=VALUE. */
  public static List<byte[]> environment(Libc libc, Invocation invocation) {
    List<byte[]> all = new ArrayList<>();
    invocation
        .environment()
        .forEach(
            (name, value) -> {
              ByteArrayOutputStream entry = new ByteArrayOutputStream();
              entry.writeBytes((name + "=").getBytes(UTF_8));
              entry.writeBytes(value(libc, name, value));
              all.add(entry.toByteArray());
            });
    return all;
  }

  /** The JVM decoded its environment by its locale, which may have damaged an inherited value. */
  private static byte[] value(Libc libc, String name, String value) {
    Pointer original =
        !isAscii(value) && value.equals(System.getenv(name)) ? libc.getenv(name) : null;
    return original == null
        ? value.getBytes(UTF_8)
        : original.getByteArray(0, (int) original.indexOf(0, (byte) 0));
  }

  static byte[] terminated(byte[] text) {
    return Arrays.copyOf(text, text.length + 1);
  }

  /** A C array of C strings, with its null at the end, in one block. */
  static Memory array(List<byte[]> texts) {
    long next = (texts.size() + 1L) * Long.BYTES;
    Memory block = new Memory(next + texts.stream().mapToLong(text -> text.length + 1L).sum());
    block.clear();
    for (int i = 0; i < texts.size(); i++) {
      byte[] text = texts.get(i);
      block.setLong((long) i * Long.BYTES, Pointer.nativeValue(block) + next);
      block.write(next, text, 0, text.length);
      next += text.length + 1L;
    }
    return block;
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 127) {
        return false;
      }
    }
    return true;
  }
}
