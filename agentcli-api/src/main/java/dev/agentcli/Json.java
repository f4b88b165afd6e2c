package dev.agentcli;

import dev.agentcli.spi.PathText;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable JSON value whose accessors never throw: a field that is absent, null or of another
 * type reads as empty. CLIs change their records without notice, so this is how to read them.
 *
 * <pre>{@code
 * String text = record.get("message").string("text");
 * }</pre>
 */
public final class Json {
  /** The value of anything that is not there. */
  public static final Json MISSING = new Json(Constant.MISSING);

  static final Json NULL = new Json(Constant.NULL);
  static final Json TRUE = new Json(Constant.TRUE);
  static final Json FALSE = new Json(Constant.FALSE);

  private enum Constant {
    MISSING,
    NULL,
    TRUE,
    FALSE
  }

  /**
   * A constant, a string, {@link JsonFields}, an immutable list of values, or a number: a Long, a
   * BigInteger beyond that range, a Double or a BigDecimal. Jackson's own tree would have a JVM's
   * first turn load 400 more classes.
   */
  final Object value;

  Json(Object value) {
    this.value = value;
  }

  /** Reads one JSON value, or returns {@link #MISSING} if the text is not exactly that. */
  public static Json parse(String text) {
    return JsonText.read(text, false);
  }

  /** As {@link #parse(String)}, with the comments and trailing commas of configuration files. */
  public static Json parseRelaxed(String text) {
    return JsonText.read(text, true);
  }

  /** As {@link #parse(String)}, from UTF-8. Invalid bytes read as U+FFFD. */
  public static Json parse(byte[] utf8, int offset, int length) {
    return JsonText.read(utf8, offset, length);
  }

  /**
   * Reads a configuration file as an editor may have saved it: in any Unicode encoding, with
   * comments and trailing commas. One with no value at all gives {@link #MISSING}.
   *
   * @throws IllegalArgumentException with the line and column, and none of the text, if it is no
   *     JSON
   */
  public static Json parseFile(byte[] bytes) {
    return JsonText.readFile(bytes);
  }

  /**
   * Converts maps, collections, optionals, strings, paths, enums, numbers, booleans, null and other
   * {@code Json} values.
   *
   * @throws IllegalArgumentException for any other type
   */
  public static Json of(@Nullable Object value) {
    if (value == null) {
      return NULL;
    } else if (value instanceof Json json) {
      return json.value == Constant.MISSING ? NULL : json;
    } else if (value instanceof String || value instanceof Enum) {
      return new Json(value.toString());
    } else if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    } else if (value instanceof OptionalInt number) {
      return number.isPresent() ? of(number.getAsInt()) : NULL;
    } else if (value instanceof OptionalLong number) {
      return number.isPresent() ? of(number.getAsLong()) : NULL;
    } else if (value instanceof Map<?, ?> map) {
      JsonFields fields = new JsonFields();
      for (Map.Entry<?, ?> field : map.entrySet()) {
        fields.set(String.valueOf(field.getKey()), of(field.getValue()));
      }
      return new Json(fields);
    } else if (value instanceof Collection<?> items) {
      List<Json> list = new ArrayList<>(items.size());
      for (Object item : items) {
        list.add(of(item));
      }
      return array(list);
    } else if (value instanceof Path path) {
      return new Json(PathText.of(path));
    } else if (value instanceof Boolean flag) {
      return flag ? TRUE : FALSE;
    } else if (value instanceof Integer || value instanceof Long) {
      return new Json(((Number) value).longValue());
    } else if (value instanceof Number number) {
      return new Json(new BigDecimal(number.toString()));
    }
    throw new IllegalArgumentException("No JSON form for " + value.getClass().getName());
  }

  /** Takes the list over. */
  static Json array(List<Json> items) {
    return new Json(Collections.unmodifiableList(items));
  }

  /** An object of alternating names and values, in that order. Values are as for {@link #of}. */
  public static Json object(@Nullable Object... namesAndValues) {
    if (namesAndValues.length % 2 != 0) {
      throw new IllegalArgumentException("The last name has no value");
    }
    JsonFields fields = new JsonFields();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      fields.set(String.valueOf(namesAndValues[i]), of(namesAndValues[i + 1]));
    }
    return new Json(fields);
  }

  /** A copy of this object with one field set. Anything but an object counts as an empty one. */
  public Json with(String name, @Nullable Object value) {
    JsonFields copy = this.value instanceof JsonFields own ? own.copy() : new JsonFields();
    copy.set(name, of(value));
    return new Json(copy);
  }

  /** This value with every string in it changed, the names of fields too. */
  public Json mapStrings(UnaryOperator<String> change) {
    return changes(change) ? changed(change) : this;
  }

  private boolean changes(UnaryOperator<String> change) {
    if (value instanceof String text) {
      return !change.apply(text).equals(text);
    } else if (value instanceof JsonFields fields) {
      for (int i = 0; i < fields.size(); i++) {
        String name = fields.name(i);
        if (!change.apply(name).equals(name) || fields.value(i).changes(change)) {
          return true;
        }
      }
      return false;
    }
    for (Json item : list()) {
      if (item.changes(change)) {
        return true;
      }
    }
    return false;
  }

  private Json changed(UnaryOperator<String> change) {
    if (value instanceof JsonFields fields) {
      JsonFields copy = new JsonFields();
      for (int i = 0; i < fields.size(); i++) {
        copy.set(change.apply(fields.name(i)), fields.value(i).changed(change));
      }
      return new Json(copy);
    } else if (value instanceof List) {
      List<Json> copy = new ArrayList<>();
      for (Json item : list()) {
        copy.add(item.changed(change));
      }
      return array(copy);
    }
    return value instanceof String text ? of(change.apply(text)) : this;
  }

  /** The field, or {@link #MISSING}. */
  public Json get(String name) {
    return value instanceof JsonFields fields ? fields.get(name) : MISSING;
  }

  /** Whether this is a value other than null. */
  public boolean exists() {
    return value != Constant.MISSING && value != Constant.NULL;
  }

  public boolean isObject() {
    return value instanceof JsonFields;
  }

  /** This string, or "". */
  public String string() {
    return value instanceof String text ? text : "";
  }

  /** The field's string, or "". */
  public String string(String name) {
    return get(name).string();
  }

  /** The field's whole number. */
  public OptionalLong integer(String name) {
    Object field = get(name).value;
    boolean fits =
        field instanceof Long
            || (field instanceof Double real && Math.abs(real) <= 0x1p63)
            || (field instanceof BigDecimal exact && fitsLong(exact));
    return fits ? OptionalLong.of(((Number) field).longValue()) : OptionalLong.empty();
  }

  private static boolean fitsLong(BigDecimal number) {
    return number.compareTo(BigDecimal.valueOf(Long.MIN_VALUE)) >= 0
        && number.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) <= 0;
  }

  /** The field's number. */
  public Optional<BigDecimal> decimal(String name) {
    return get(name).value instanceof Number number && Double.isFinite(number.doubleValue())
        ? Optional.of(new BigDecimal(number.toString()))
        : Optional.empty();
  }

  /** Whether the field is {@code true}. */
  public boolean isTrue(String name) {
    return get(name).value == Constant.TRUE;
  }

  /** Whether the field is {@code false}, which an absent one is not. */
  public boolean isFalse(String name) {
    return get(name).value == Constant.FALSE;
  }

  /** This array's items, or none. */
  @SuppressWarnings("unchecked") // No other list is ever a value.
  public List<Json> list() {
    return value instanceof List ? (List<Json>) value : Collections.emptyList();
  }

  /** The items of the field's array, or none. */
  public List<Json> list(String name) {
    return get(name).list();
  }

  /** This object's fields in order, or none. */
  public Map<String, Json> fields() {
    return value instanceof JsonFields fields ? fields.toMap() : Collections.emptyMap();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Json json)) {
      return false;
    }
    if (value instanceof BigDecimal own && json.value instanceof BigDecimal theirs) {
      return own.compareTo(theirs) == 0;
    }
    return value.equals(json.value);
  }

  @Override
  public int hashCode() {
    if (value instanceof Constant constant) {
      return constant.name().hashCode();
    }
    return value instanceof BigDecimal number
        ? Double.hashCode(number.doubleValue())
        : value.hashCode();
  }

  /** The JSON text, on one line; "" for {@link #MISSING}. */
  @Override
  public String toString() {
    return value == Constant.MISSING ? "" : JsonText.write(this);
  }
}
