package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A file to send with a prompt: a PNG, JPEG, GIF or WebP image, a PDF, or UTF-8 text. Immutable.
 * Its content decides which, not its name.
 */
public final class Attachment {
  private static final int MAX_BYTES = 20 << 20;
  private static final Map<String, Pattern> SIGNATURES =
      Map.of(
          "image/png", Pattern.compile("\\x89PNG\\r\\n"),
          "image/jpeg", Pattern.compile("\\xff\\xd8\\xff"),
          "image/gif", Pattern.compile("GIF8[79]a"),
          "image/webp", Pattern.compile("(?s)RIFF....WEBP"),
          "application/pdf", Pattern.compile("%PDF-"));

  private final String name;
  private final String mediaType;
  private final byte[] bytes;

  private Attachment(String name, byte[] bytes) {
    if (bytes.length > MAX_BYTES) {
      throw new RequestRefusedException("The attachment " + name + " is larger than 20 MiB");
    }
    this.name = name;
    this.bytes = bytes;
    String start = new String(bytes, 0, Math.min(bytes.length, 12), StandardCharsets.ISO_8859_1);
    mediaType =
        SIGNATURES.entrySet().stream()
            .filter(type -> type.getValue().matcher(start).lookingAt())
            .map(Map.Entry::getKey)
            .findFirst()
            .orElse("text/plain");
    if (isText() && !isUtf8Text(bytes)) {
      throw new RequestRefusedException(
          "The attachment "
              + name
              + " is not a PNG, JPEG, GIF or WebP image, a PDF, or UTF-8 text");
    }
    Optional<String> damage = FileStructure.damage(mediaType, bytes);
    if (damage.isPresent()) {
      throw new RequestRefusedException(
          "The attachment %s is a damaged %s file: %s".formatted(name, mediaType, damage.get()));
    }
  }

  /**
   * Reads a file now.
   *
   * @throws RequestRefusedException if it is missing, over 20 MiB, damaged or of another kind
   */
  public static Attachment of(Path file) {
    if (!Files.isRegularFile(PathText.absolute(file))) {
      throw new RequestRefusedException("There is no file to attach at " + PathText.of(file));
    }
    try (InputStream in = Files.newInputStream(PathText.absolute(file))) {
      return new Attachment(PathText.of(file.getFileName()), in.readNBytes(MAX_BYTES + 1));
    } catch (IOException e) {
      throw new RequestRefusedException(
          "Cannot read the attachment " + PathText.of(file) + ": " + e);
    }
  }

  /** As {@link #of(Path)}, from a copy of these bytes. */
  public static Attachment of(String name, byte[] bytes) {
    return new Attachment(name, bytes.clone());
  }

  private static boolean isUtf8Text(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).chars().noneMatch(c -> c == 0);
    } catch (CharacterCodingException e) {
      return false;
    }
  }

  public String name() {
    return name;
  }

  public String mediaType() {
    return mediaType;
  }

  public boolean isText() {
    return mediaType.startsWith("text/");
  }

  public boolean isImage() {
    return mediaType.startsWith("image/");
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  /** The bytes as the wire protocols want them. */
  public String base64() {
    return Base64.getEncoder().encodeToString(bytes);
  }

  @Override
  public String toString() {
    return "Attachment[" + name + ", " + mediaType + ", " + bytes.length + " bytes]";
  }
}
