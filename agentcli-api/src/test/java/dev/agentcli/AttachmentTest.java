package dev.agentcli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AttachmentTest {
  /** One pixel. */
  static final byte[] PNG =
      Base64.getDecoder()
          .decode(
              "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==");

  static Stream<Attachment> files() {
    return Stream.of(
        Attachment.of("image/png", PNG),
        decoded(
            "image/jpeg",
            "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/2wBDAQkJCQwLDBgNDRgyIRwhMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjL/wgARCAACAAIDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/xAAVAQEBAAAAAAAAAAAAAAAAAAAFBv/aAAwDAQACEAMQAAABigy4/8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQABBQJ//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPwF//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAgEBPwF//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQAGPwJ//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQABPyF//9oADAMBAAIAAwAAABAH/8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPxB//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAgEBPxB//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQABPxB//9k="),
        decoded("image/gif", "R0lGODdhAQABAIEAAP8AAAAAAAAAAAAAACwAAAAAAQABAAAIBAABBAQAOw=="),
        decoded(
            "image/webp",
            "UklGRjwAAABXRUJQVlA4IDAAAADQAQCdASoCAAIAAUAmJaACdLoB+AADsAD+8ut//NgVzXPv9//S4P0uD9Lg/9KQAAA="),
        decoded("image/webp", "UklGRhwAAABXRUJQVlA4TA8AAAAvAUAAAAcQ/Y/+ByKi/wEA"),
        Attachment.of(
            "application/pdf",
            "%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\nxref\n0 0\ntrailer<</Root 1 0 R>>\nstartxref\r\n40\r\n%%EOF"
                .getBytes(ISO_8859_1)));
  }

  private static Attachment decoded(String name, String base64) {
    return Attachment.of(name, Base64.getDecoder().decode(base64));
  }

  @ParameterizedTest
  @MethodSource("files")
  void aFileCutAnywhereIsRefusedAndPaddingIsNoDamage(Attachment file) {
    byte[] bytes = file.bytes();
    assertThat(Attachment.of("padded", Arrays.copyOf(bytes, bytes.length + 5000)).mediaType())
        .isEqualTo(file.name());
    for (int length = 12; length < bytes.length; length++) {
      byte[] cut = Arrays.copyOf(bytes, length);
      assertThatThrownBy(() -> Attachment.of("page", cut))
          .isInstanceOf(RequestRefusedException.class)
          .hasMessage("The attachment page is a damaged %s file: it is cut short", file.name());
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void changedBytesGiveARefusalAndNoOtherException(Attachment file) {
    Random random = new Random(1);
    assertThat(
            Stream.generate(file::bytes)
                .limit(2000)
                .map(
                    bytes -> {
                      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
                      return catchThrowable(() -> Attachment.of("page", bytes));
                    })
                .filter(thrown -> thrown != null))
        .isNotEmpty()
        .hasOnlyElementsOfType(RequestRefusedException.class);
  }

  @Test
  void aChangedPixelOfAPngIsFoundByItsChecksum() {
    byte[] bytes = PNG.clone();
    bytes[45] ^= 1;
    assertThatThrownBy(() -> Attachment.of("page", bytes))
        .hasMessageEndingWith("the checksum of its IDAT chunk is wrong");
  }
}
