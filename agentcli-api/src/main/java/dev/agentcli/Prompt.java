package dev.agentcli;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What to ask, and in which session. Immutable.
 *
 * <p>The text reaches the model as typed: {@code /clear}, {@code @file} and {@code --help} are not
 * commands. It never appears in arguments, logs, exceptions or {@link #toString()}.
 */
public final class Prompt {
  private final String text;
  private final @Nullable Session session;
  private final boolean fork;

  private Prompt(String text, @Nullable Session session, boolean fork) {
    this.text = text;
    this.session = session;
    this.fork = fork;
  }

  /**
   * A prompt that starts a new session.
   *
   * @throws RequestRefusedException if the text is blank
   */
  public static Prompt of(String text) {
    if (text.isBlank()) {
      throw new RequestRefusedException("The prompt is blank. Give the agent something to do");
    }
    return new Prompt(text, null, false);
  }

  /** The same text, as the next turn of the session. */
  public Prompt resuming(Session session) {
    return new Prompt(text, requireNonNull(session, "session"), false);
  }

  /** The same text, in a new session that starts with a copy of this one's history. */
  public Prompt forking(Session session) {
    return new Prompt(text, requireNonNull(session, "session"), true);
  }

  public String text() {
    return text;
  }

  /** The session to resume or fork. */
  public Optional<Session> session() {
    return Optional.ofNullable(session);
  }

  public boolean isFork() {
    return fork;
  }

  @Override
  public String toString() {
    String origin = session == null ? "" : (fork ? ", forking " : ", resuming ") + session.id();
    return "Prompt[" + text.length() + " characters" + origin + "]";
  }
}
