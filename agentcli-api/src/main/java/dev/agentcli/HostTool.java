package dev.agentcli;

import static java.util.Objects.requireNonNull;

import dev.agentcli.internal.answer.AnswerClasses;
import dev.agentcli.internal.answer.AnswerSchema;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Code of the host's that the model may call, at any access level and without approval. Immutable.
 *
 * <pre>{@code
 * record Lookup(String id) {}
 *
 * builder.tool(HostTool.of("find_ticket", "Finds a ticket by its id", Lookup.class, in -> tickets.find(in.id())));
 * }</pre>
 *
 * <p>Each call has a thread of its own, so calls may run side by side. The thread is interrupted if
 * the turn ends first. The model gets a returned string as text, an {@link Attachment} as an image
 * or text, and any other value as JSON. It gets invalid input, and the message of anything thrown,
 * as a tool error.
 */
public final class HostTool {
  /** A tool's code. */
  @FunctionalInterface
  public interface Handler<T> {
    @Nullable Object call(T input) throws Exception;
  }

  /** A tool's code that needs to know the turn that calls it. It must not wait for the result. */
  @FunctionalInterface
  public interface TurnHandler<T> {
    @Nullable Object call(T input, Turn turn) throws Exception;
  }

  /** Makes a method a tool; see {@link HostTool#allOf}. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  public @interface Method {
    /** What the tool does, for the model. */
    String value();

    /** The tool's name. Default: the method's. */
    String name() default "";
  }

  /** Names and describes a parameter of a {@link Method}. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.PARAMETER)
  public @interface Parameter {
    /** Default: the parameter's own, which needs {@code javac -parameters}. */
    String name() default "";

    String description() default "";
  }

  private final String name;
  private final String description;
  private final AnswerSchema input;
  private final TurnHandler<AnswerSchema.Answer> handler;

  private HostTool(
      String name,
      String description,
      AnswerSchema input,
      TurnHandler<AnswerSchema.Answer> handler) {
    // A provider takes 64 characters, and a CLI puts up to 16 before the name.
    if (!name.matches("[A-Za-z][\\w-]{0,47}")) {
      throw new IllegalArgumentException(
          "A tool's name is a letter and up to 47 letters, digits, dashes and underscores, not "
              + Json.of(name));
    } else if (description.isBlank()) {
      throw new IllegalArgumentException("The tool " + name + " needs a description");
    }
    this.name = name;
    this.description = description;
    this.input = input;
    this.handler = handler;
  }

  /**
   * A tool whose input is a record or a bean, as for a typed answer.
   *
   * @throws RequestRefusedException if Jackson cannot read the class
   */
  public static <T> HostTool of(
      String name, String description, Class<T> input, Handler<T> handler) {
    requireNonNull(handler, "handler");
    return of(name, description, input, (value, turn) -> handler.call(value));
  }

  /** As {@link #of(String, String, Class, Handler)}, for code that needs its turn. */
  @SuppressWarnings("unchecked") // Class.cast rejects the box of a primitive.
  public static <T> HostTool of(
      String name, String description, Class<T> input, TurnHandler<T> handler) {
    requireNonNull(handler, "handler");
    return new HostTool(
        name,
        description,
        AnswerClasses.schemaOf(input),
        (read, turn) -> handler.call((T) requireNonNull(read.value()), turn));
  }

  /**
   * A tool whose input is any JSON that this JSON Schema accepts.
   *
   * @throws RequestRefusedException if the schema is invalid or refers to another document
   */
  public static HostTool of(String name, String description, Json schema, Handler<Json> handler) {
    requireNonNull(handler, "handler");
    return of(name, description, schema, (value, turn) -> handler.call(value));
  }

  /** As {@link #of(String, String, Json, Handler)}, for code that needs its turn. */
  public static HostTool of(
      String name, String description, Json schema, TurnHandler<Json> handler) {
    requireNonNull(handler, "handler");
    if (!schema.isObject()) {
      throw new RequestRefusedException("The schema of the tool " + name + " is not a JSON object");
    }
    return new HostTool(
        name,
        description,
        new AnswerSchema(schema, null),
        (read, turn) -> handler.call(read.json(), turn));
  }

  /**
   * A tool for each {@link Method} of the object, in order of name. A parameter of the type {@link
   * Turn} gets the turn, and the others are the properties of the input.
   *
   * @throws IllegalArgumentException if there is no such method, or one cannot be called
   */
  public static List<HostTool> allOf(Object target) {
    return ToolMethods.of(target);
  }

  public String name() {
    return name;
  }

  public String description() {
    return description;
  }

  /** The JSON Schema that the model is given. An input that is no object is its {@code value}. */
  public Json schema() {
    return input.forEngine();
  }

  /**
   * Checks the input and runs the tool's code on this thread, as a turn does.
   *
   * @throws IllegalArgumentException if the input does not match the schema
   */
  public @Nullable Object call(Json arguments, Turn turn) throws Exception {
    AnswerSchema.Answer read;
    try {
      read = input.check(arguments, "input");
    } catch (AnswerSchema.Invalid e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    return handler.call(read, turn);
  }

  @Override
  public String toString() {
    return "HostTool[" + name + "]";
  }
}
