package dev.agentcli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;

/**
 * Finds what is wrong with an image or a PDF by following its structure to its end. A CLI replaces
 * a file that it cannot decode by a note, and the model then answers without having seen it.
 */
final class FileStructure {
  private static final String CUT_SHORT = "it is cut short";
  private static final Pattern PDF_END =
      Pattern.compile("(?s)startxref\\s+(\\d{1,10})\\s+%%EOF(?!.*(\\d obj|startxref))");
  private static final int PDF_TAIL = 4096;

  private static final class Damaged extends Exception {
    Damaged(String reason) {
      super(reason, null, false, false);
    }
  }

  private final ByteBuffer in;

  private FileStructure(byte[] bytes) {
    in = ByteBuffer.wrap(bytes);
  }

  /** Why these bytes, which start as this media type does, are no whole file of it. */
  static Optional<String> damage(String mediaType, byte[] bytes) {
    FileStructure file = new FileStructure(bytes);
    try {
      switch (mediaType) {
        case "image/png" -> file.png();
        case "image/jpeg" -> file.jpeg();
        case "image/gif" -> file.gif();
        case "image/webp" -> file.webp();
        case "application/pdf" -> file.pdf();
        default -> {}
      }
      return Optional.empty();
    } catch (BufferUnderflowException e) {
      return Optional.of(CUT_SHORT);
    } catch (Damaged e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  private void png() throws Damaged {
    require(in.getLong() == 0x89504e470d0a1a0aL, "its signature is wrong");
    boolean pixels = false;
    for (String chunk = ""; !chunk.equals("IEND"); ) {
      boolean first = chunk.isEmpty();
      long length = Integer.toUnsignedLong(in.getInt());
      int start = in.position();
      chunk = tag();
      require(chunk.matches("[A-Za-z]{4}"), "a chunk has no name");
      require(first == chunk.equals("IHDR"), "its header is out of place");
      ByteBuffer data = take(length);
      CRC32 sum = new CRC32();
      sum.update(in.array(), start, in.position() - start);
      // Decoders pass over a damaged chunk whose name starts in lower case.
      require(
          in.getInt() == (int) sum.getValue() || Character.isLowerCase(chunk.charAt(0)),
          "the checksum of its " + chunk + " chunk is wrong");
      require(!first || Math.min(data.getInt(), data.getInt()) > 0, "it has no size");
      pixels |= chunk.equals("IDAT") && length > 0;
    }
    require(pixels, "it holds no picture");
  }

  private void jpeg() throws Damaged {
    take(2);
    boolean frame = false;
    boolean pixels = false;
    for (int marker = jpegMarker(); marker != 0xd9; marker = jpegMarker()) {
      require(marker >= 0xc0 && marker != 0xd8, "its data holds an invalid marker");
      int length = Short.toUnsignedInt(in.getShort());
      require(length >= 2, "a segment has no length");
      take(length - 2);
      frame |= marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
      pixels |= frame && marker == 0xda;
    }
    require(pixels, "it holds no picture");
  }

  /** The next marker that starts a segment. Compressed data, its restarts and padding go before. */
  private int jpegMarker() {
    int previous = 0;
    int next = unsignedByte();
    while (previous != 0xff || next == 0 || next == 0xff || (next >= 0xd0 && next <= 0xd7)) {
      previous = next;
      next = unsignedByte();
    }
    return next;
  }

  private void gif() throws Damaged {
    take(10);
    int flags = unsignedByte();
    take(2 + gifPalette(flags));
    boolean pixels = false;
    for (int block = unsignedByte(); block != ';'; block = unsignedByte()) {
      require(block == ',' || block == '!', "it holds a block of no known kind");
      if (block == ',') {
        take(8);
        take(gifPalette(unsignedByte()));
        pixels = true;
      }
      take(1);
      for (int length = unsignedByte(); length > 0; length = unsignedByte()) {
        take(length);
      }
    }
    require(pixels, "it holds no picture");
  }

  private static long gifPalette(int flags) {
    return (flags & 0x80) == 0 ? 0 : 6L << (flags & 7);
  }

  private void webp() throws Damaged {
    in.order(ByteOrder.LITTLE_ENDIAN);
    take(4);
    long end = 8 + Integer.toUnsignedLong(in.getInt());
    require(end <= in.limit(), CUT_SHORT);
    take(4);
    boolean pixels = false;
    while (in.position() < end) {
      String chunk = tag();
      long length = Integer.toUnsignedLong(in.getInt());
      ByteBuffer data = take(length);
      take(Math.min(length % 2, in.remaining()));
      require(
          switch (chunk) {
            case "VP8 " -> (data.getLong() >> 16 & 0xffffff) == 0x9d012a;
            case "VP8L" -> data.get() == 0x2f;
            default -> true;
          },
          "its picture does not start as one");
      pixels |= chunk.matches("VP8[ L]|ANMF");
    }
    require(pixels, "it holds no picture");
  }

  private void pdf() throws Damaged {
    int end = in.limit();
    while (in.get(end - 1) == 0) {
      end--;
    }
    int start = Math.max(0, end - PDF_TAIL);
    Matcher last = PDF_END.matcher(new String(in.array(), start, end - start, ISO_8859_1));
    require(last.find(), CUT_SHORT);
    require(Long.parseLong(last.group(1)) < end, "a part of it is missing");
  }

  private ByteBuffer take(long length) throws Damaged {
    require(length <= in.remaining(), CUT_SHORT);
    ByteBuffer part = in.slice(in.position(), (int) length);
    in.position(in.position() + (int) length);
    return part;
  }

  private String tag() throws Damaged {
    return ISO_8859_1.decode(take(4)).toString();
  }

  private int unsignedByte() {
    return Byte.toUnsignedInt(in.get());
  }

  private static void require(boolean sound, String otherwise) throws Damaged {
    if (!sound) {
      throw new Damaged(otherwise);
    }
  }
}
