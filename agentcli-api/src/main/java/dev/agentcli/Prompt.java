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
  private record Origin(Session session, boolean fork, @Nullable String before) {}

  private final String text;
  private final @Nullable String command;
  private final @Nullable Origin origin;
  private final boolean planning;
  private final @Nullable Json schema;
  private final List<Attachment> attachments;

  private Prompt(
      String text,
      @Nullable String command,
      @Nullable Origin origin,
      boolean planning,
      @Nullable Json schema,
      List<Attachment> attachments) {
    this.text = text;
    this.command = command;
    this.origin = origin;
    this.planning = planning;
    this.schema = schema;
    this.attachments = attachments;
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
    return new Prompt(text, null, null, false, null, List.of());
  }

  /**
   * Runs one of {@link Conversation#commands()}. A name that the CLI does not list fails the turn.
   *
   * @param arguments its text, or ""
   */
  public static Prompt command(String name, String arguments) {
    if (!name.matches("[^\\s/\\p{Cc}][^\\s\\p{Cc}]*")) {
      throw new RequestRefusedException(
          "A command's name is one word with no slash before it, not " + Json.of(name));
    }
    return new Prompt(requireNonNull(arguments, "arguments"), name, null, false, null, List.of());
  }

  /** The same text, as the next turn of the session. */
  public Prompt resuming(Session session) {
    return in(session, false, null);
  }

  /** The same text, in a new session that starts with a copy of this one's history. */
  public Prompt forking(Session session) {
    return in(session, true, null);
  }

  /** As {@link #forking(Session)}, with the history before this {@link Event.UserMessage} of it. */
  public Prompt forking(Session session, String beforeMessage) {
    if (!beforeMessage.matches("\\w[\\w.:-]{0,511}")) {
      throw new RequestRefusedException("That is not the id of a message in a history");
    }
    return in(session, true, beforeMessage);
  }

  private Prompt in(Session session, boolean fork, @Nullable String before) {
    Origin from = new Origin(requireNonNull(session, "session"), fork, before);
    return new Prompt(text, command, from, planning, schema, attachments);
  }

  /**
   * The same prompt, answered with a plan. The turn runs at {@code READ_ONLY}, with no named
   * command and no approval, whatever the agent's level.
   */
  public Prompt planning() {
    return new Prompt(text, command, origin, true, schema, attachments);
  }

  /**
   * The same prompt, whose answer must be JSON that this JSON Schema accepts; see {@link
   * TurnResult#json()}. A turn refuses a schema that is invalid or refers to another document.
   */
  public Prompt withSchema(Json schema) {
    if (!schema.isObject()) {
      throw new RequestRefusedException("The schema is not a JSON object");
    }
    return new Prompt(text, command, origin, planning, schema, attachments);
  }

  /** The same prompt with one more attachment. */
  public Prompt with(Attachment attachment) {
    List<Attachment> all = Stream.concat(attachments.stream(), Stream.of(attachment)).toList();
    return new Prompt(text, command, origin, planning, schema, all);
  }

  /** The command to run, whose arguments are the {@link #text()}. */
  public Optional<String> command() {
    return Optional.ofNullable(command);
  }

  public Optional<String> forkBefore() {
    return Optional.ofNullable(origin).map(Origin::before);
  }

  public boolean isPlanning() {
    return planning;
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
    return Optional.ofNullable(origin).map(Origin::session);
  }

  public boolean isFork() {
    return origin != null && origin.fork;
  }

  /** The portable form, for an audit. Unlike {@link #toString()}, it has the text. */
  public Json toJson() {
    return JsonForm.of(this);
  }

  @Override
  public String toString() {
    String from =
        origin == null ? "" : (origin.fork ? ", forking " : ", resuming ") + origin.session.id();
    return "Prompt[" + text.length() + " characters" + from + "]";
  }
}
