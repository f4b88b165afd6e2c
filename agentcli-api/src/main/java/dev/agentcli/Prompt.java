package dev.agentcli;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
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
  private final @Nullable Json schema;
  private final List<Attachment> attachments;

  private Prompt(
      String text,
      @Nullable Session session,
      boolean fork,
      @Nullable Json schema,
      List<Attachment> attachments) {
    this.schema = schema;
    this.attachments = attachments;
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
    return new Prompt(text, null, false, null, List.of());
  }

  /** The same text, as the next turn of the session. */
  public Prompt resuming(Session session) {
    return new Prompt(text, requireNonNull(session, "session"), false, schema, attachments);
  }

  /** The same text, in a new session that starts with a copy of this one's history. */
  public Prompt forking(Session session) {
    return new Prompt(text, requireNonNull(session, "session"), true, schema, attachments);
  }

  /**
   * The same prompt, whose answer must be JSON that this JSON Schema accepts; see {@link
   * TurnResult#json()}. A turn refuses a schema that is invalid or refers to another document.
   */
  public Prompt withSchema(Json schema) {
    if (!schema.isObject()) {
      throw new RequestRefusedException("The schema is not a JSON object");
    }
    return new Prompt(text, session, fork, schema, attachments);
  }

  /** The same prompt with one more attachment. */
  public Prompt with(Attachment attachment) {
    return new Prompt(
        text,
        session,
        fork,
        schema,
        Stream.concat(attachments.stream(), Stream.of(attachment)).toList());
  }

  public Optional<Json> schema() {
    return Optional.ofNullable(schema);
  }

  public List<Attachment> attachments() {
    return attachments;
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

  /** The portable form, for an audit. Unlike {@link #toString()}, it has the text. */
  public Json toJson() {
    return JsonForm.of(this);
  }

  @Override
  public String toString() {
    String origin = session == null ? "" : (fork ? ", forking " : ", resuming ") + session.id();
    return "Prompt[" + text.length() + " characters" + origin + "]";
  }
}
