package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Optional;

/**
 * A conversation that an engine can resume. Immutable. Store it as {@link #token()}.
 *
 * <p>It belongs to one engine, and its transcript stays on the machine that ran it.
 *
 * @param id the engine's own id
 * @param directory where it ran; absent if made from a bare id
 * @param usage the totals of its turns so far, as far as they are known
 */
public record Session(String engine, String id, Optional<Path> directory, Usage usage) {
  /**
   * Checks the names.
   *
   * @throws IllegalArgumentException if the id is blank, too long, or could be taken for a flag, or
   *     if either name holds half of a character, which a token cannot store
   */
  public Session {
    if (id.isBlank()
        || id.length() > 512
        || id.startsWith("-")
        || id.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "A session id has 1 to 512 printable characters and does not start with '-'");
    }
    if (!UTF_8.newEncoder().canEncode(engine + " " + id)) {
      throw new IllegalArgumentException("A session's engine or id holds half of a character");
    }
  }

  /** A session known only by the engine's id, such as one started in a terminal. */
  public static Session of(String engine, String id) {
    return new Session(engine, id, Optional.empty(), Usage.UNKNOWN);
  }

  /**
   * Reads a {@link #token()} of this or any earlier release. Space around it is ignored.
   *
   * @throws IllegalArgumentException if it is no token, or one from a later release
   */
  public static Session parse(String token) {
    return SessionToken.read(token);
  }

  /** The stored form: one URL-safe word. It holds no prompt and no secret, and is not signed. */
  public String token() {
    return SessionToken.write(this);
  }
}
