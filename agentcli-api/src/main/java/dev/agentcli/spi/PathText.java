package dev.agentcli.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.RequestRefusedException;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * Converts between paths and the text by which a CLI names them, whatever the JVM's locale.
 *
 * <p>CLIs take file names for UTF-8. The JVM takes them for the locale's encoding, which is ASCII
 * under systemd or cron: there {@link Path#toString} damages an accented name, and {@link Path#of}
 * and {@link Path#resolve(String)} reject it. Use this class for every name that is not a constant.
 */
public final class PathText {
  private static final boolean JVM_AGREES =
      File.separatorChar == '\\' || "UTF-8".equals(System.getProperty("sun.jnu.encoding"));
  private static final HexFormat ESCAPES = HexFormat.of().withPrefix("%");

  private PathText() {}

  /** In place of {@link Path#toString}. Bytes that are not UTF-8 become U+FFFD. */
  public static String of(Path path) {
    String text = path.toString();
    if (JVM_AGREES || isAscii(text) || !path.getFileSystem().equals(FileSystems.getDefault())) {
      return text;
    }
    // A path keeps its bytes, and only its URI shows them. That of a directory ends in a slash.
    String absolute = Path.of("/").resolve(path).toUri().getPath();
    return absolute.substring(
        path.isAbsolute() ? 0 : 1, absolute.length() - (absolute.endsWith("/") ? 1 : 0));
  }

  /**
   * As {@link #of}, for a rule that would guard nothing if it named another path.
   *
   * @throws RequestRefusedException if the name is not UTF-8, so that no text stands for it
   */
  public static String exact(Path path) {
    String text = of(path);
    if (text.indexOf('\uFFFD') >= 0 && !parse(text).equals(path)) {
      throw new RequestRefusedException(
          "The name " + text + " is not valid UTF-8, so it cannot be given to the CLI. Rename it");
    }
    return text;
  }

  /** The last name of a path, or nothing for a root. */
  public static String name(Path path) {
    Path name = path.getFileName();
    return name == null ? "" : of(name);
  }

  /**
   * In place of {@link Path#of}.
   *
   * @throws InvalidPathException if the text is no path on this system
   */
  public static Path parse(String text) {
    if (JVM_AGREES || isAscii(text)) {
      return Path.of(text);
    }
    if (text.indexOf('\0') >= 0 || !UTF_8.newEncoder().canEncode(text)) {
      throw new InvalidPathException(text, "It holds a NUL or half of a character");
    }
    StringBuilder uri = new StringBuilder("file://");
    for (String name : text.split("/", -1)) {
      if (!name.isEmpty()) {
        uri.append('/').append(ESCAPES.formatHex(name.getBytes(UTF_8)));
      }
    }
    Path absolute = Path.of(URI.create(uri.toString()));
    return text.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
  }

  /**
   * In place of {@link Path#resolve(String)}.
   *
   * @throws InvalidPathException if the text is no path on this system
   */
  public static Path resolve(Path directory, String text) {
    return directory.resolve(parse(text));
  }

  /** In place of {@link Path#toAbsolutePath}, which takes the JVM's own directory from text. */
  public static Path absolute(Path path) {
    if (JVM_AGREES || path.isAbsolute() || System.getProperty("user.dir").indexOf('\uFFFD') < 0) {
      return path.toAbsolutePath();
    }
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/cwd")).resolve(path);
    } catch (IOException notLinux) {
      return path.toAbsolutePath();
    }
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
