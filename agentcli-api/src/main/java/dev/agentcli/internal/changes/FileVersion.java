package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What was at a path at one moment: a file, a link or neither. */
final class FileVersion {
  /** Git's modes. */
  static final String PLAIN = "100644";

  static final String EXECUTABLE = "100755";
  static final String LINK = "120000";

  static final int MAX_BYTES = 32 << 20;
  static final FileVersion ABSENT = new FileVersion("", "", new byte[0], null);

  private static final Class<? extends BasicFileAttributes> ATTRIBUTES =
      File.separatorChar == '\\' ? BasicFileAttributes.class : PosixFileAttributes.class;

  final String mode;

  /** Equal for equal contents: their hash, or for a file that was not read its size and time. */
  final String fingerprint;

  private final byte @Nullable [] content;
  private final @Nullable Set<PosixFilePermission> permissions;

  private FileVersion(
      String mode,
      String fingerprint,
      byte @Nullable [] content,
      @Nullable Set<PosixFilePermission> permissions) {
    this.mode = mode;
    this.fingerprint = fingerprint;
    this.content = content;
    this.permissions = permissions;
  }

  static FileVersion of(String mode, byte[] content) {
    return new FileVersion(mode, hash(content), content, null);
  }

  /** A version whose content is not known. */
  static FileVersion unknown(String mode, String fingerprint) {
    return new FileVersion(mode, fingerprint, null, null);
  }

  /** Follows no link, also not among the folders, so nothing outside the directories is read. */
  static FileVersion at(Path file) throws IOException {
    Path folder = Objects.requireNonNull(file.getParent());
    if (!Files.exists(file, NOFOLLOW_LINKS) || !isRealFolder(folder)) {
      return ABSENT;
    }
    BasicFileAttributes found = Files.readAttributes(file, ATTRIBUTES, NOFOLLOW_LINKS);
    if (found.isSymbolicLink()) {
      return of(LINK, PathText.of(Files.readSymbolicLink(file)).getBytes(UTF_8));
    } else if (!found.isRegularFile()) {
      return ABSENT;
    }
    Set<PosixFilePermission> permissions =
        found instanceof PosixFileAttributes posix ? posix.permissions() : null;
    String mode =
        permissions != null && permissions.contains(PosixFilePermission.OWNER_EXECUTE)
            ? EXECUTABLE
            : PLAIN;
    FileVersion unread = unknown(mode, found.size() + " " + found.lastModifiedTime());
    try {
      if (found.size() > MAX_BYTES) {
        return unread;
      }
      byte[] content = Files.readAllBytes(file);
      return new FileVersion(mode, hash(content), content, permissions);
    } catch (AccessDeniedException e) {
      return unread;
    }
  }

  static boolean isRealFolder(Path folder) throws IOException {
    return Files.isDirectory(folder)
        && folder.toRealPath().equals(folder.toRealPath(NOFOLLOW_LINKS));
  }

  private static String hash(byte[] content) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  boolean exists() {
    return !mode.isEmpty();
  }

  boolean isSameAs(FileVersion other) {
    return mode.equals(other.mode) && fingerprint.equals(other.fingerprint);
  }

  Optional<byte[]> content() {
    return Optional.ofNullable(content);
  }

  /** How much memory the content takes. */
  int size() {
    return content == null ? 0 : content.length;
  }

  /** Absent for a version from git, which knows only the executable bit. */
  Optional<Set<PosixFilePermission>> permissions() {
    return Optional.ofNullable(permissions);
  }

  FileVersion withContent(byte @Nullable [] other) {
    return exists() ? new FileVersion(mode, fingerprint, other, permissions) : this;
  }
}
