package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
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
  public static final Json MISSING = new Json(MissingNode.getInstance());

  /** Apart, since it is slow to load and a turn needs {@link #MISSING} well before it parses. */
  private static final class Parser {
    // The record limit bounds a value's size. Jackson's lower limits would reject records under it.
    static final ObjectMapper MAPPER =
        new ObjectMapper(
                JsonFactory.builder()
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .disable(JsonFactory.Feature.CHARSET_DETECTION)
                    .streamReadConstraints(
                        StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  }

  private static final class FileParser {
    static final ObjectMapper MAPPER =
        new ObjectMapper(
                JsonFactory.builder()
                    .enable(
                        JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  }

  private final JsonNode node;

  private Json(JsonNode node) {
    this.node = node;
  }

  /** Reads one JSON value, or returns {@link #MISSING} if the text is not exactly that. */
  public static Json parse(String text) {
    try {
      return new Json(Parser.MAPPER.readTree(text));
    } catch (JsonProcessingException e) {
      return MISSING;
    }
  }

  /** As {@link #parse(String)}, with the comments and trailing commas of configuration files. */
  public static Json parseRelaxed(String text) {
    try {
      return new Json(
          Parser.MAPPER
              .reader()
              .withFeatures(
                  JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
              .readTree(text));
    } catch (JsonProcessingException e) {
      return MISSING;
    }
  }

  /** As {@link #parse(String)}, from UTF-8. Invalid bytes read as U+FFFD. */
  public static Json parse(byte[] utf8, int offset, int length) {
    try {
      return new Json(Parser.MAPPER.readTree(utf8, offset, length));
    } catch (IOException e) {
      return parse(new String(utf8, offset, length, UTF_8));
    }
  }

  /**
   * Reads a configuration file as an editor may have saved it: in any Unicode encoding, with
   * comments and trailing commas. One with no value at all gives {@link #MISSING}.
   *
   * @throws IllegalArgumentException with the line and column, and none of the text, if it is no
   *     JSON
   */
  public static Json parseFile(byte[] bytes) {
    try {
      return new Json(FileParser.MAPPER.readTree(bytes));
    } catch (IOException e) {
      JsonLocation place = e instanceof JsonProcessingException json ? json.getLocation() : null;
      throw new IllegalArgumentException(
          place == null
              ? "it is no Unicode text"
              : "there is a mistake at line "
                  + place.getLineNr()
                  + ", column "
                  + place.getColumnNr());
    }
  }

  /**
   * Converts maps, collections, optionals, strings, paths, enums, numbers, booleans, null and other
   * {@code Json} values.
   *
   * @throws IllegalArgumentException for any other type
   */
  public static Json of(@Nullable Object value) {
    return new Json(toNode(value));
  }

  /** An object of alternating names and values, in that order. Values are as for {@link #of}. */
  public static Json object(@Nullable Object... namesAndValues) {
    if (namesAndValues.length % 2 != 0) {
      throw new IllegalArgumentException("The last name has no value");
    }
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      object.set(String.valueOf(namesAndValues[i]), toNode(namesAndValues[i + 1]));
    }
    return new Json(object);
  }

  private static JsonNode toNode(@Nullable Object value) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value == null) {
      return nodes.nullNode();
    } else if (value instanceof Json json) {
      return json.node.isMissingNode() ? nodes.nullNode() : json.node;
    } else if (value instanceof Optional<?> optional) {
      return toNode(optional.orElse(null));
    } else if (value instanceof OptionalInt number) {
      return number.isPresent() ? nodes.numberNode(number.getAsInt()) : nodes.nullNode();
    } else if (value instanceof OptionalLong number) {
      return number.isPresent() ? nodes.numberNode(number.getAsLong()) : nodes.nullNode();
    } else if (value instanceof Map<?, ?> map) {
      ObjectNode object = nodes.objectNode();
      map.forEach((name, field) -> object.set(String.valueOf(name), toNode(field)));
      return object;
    } else if (value instanceof Collection<?> items) {
      ArrayNode array = nodes.arrayNode();
      items.forEach(item -> array.add(toNode(item)));
      return array;
    } else if (value instanceof Path path) {
      return nodes.textNode(PathText.of(path));
    } else if (value instanceof String || value instanceof Enum) {
      return nodes.textNode(value.toString());
    } else if (value instanceof Boolean flag) {
      return nodes.booleanNode(flag);
    } else if (value instanceof Integer number) {
      return nodes.numberNode(number);
    } else if (value instanceof Long number) {
      return nodes.numberNode(number);
    } else if (value instanceof Number number) {
      return nodes.numberNode(new BigDecimal(number.toString()));
    }
    throw new IllegalArgumentException("No JSON form for " + value.getClass().getName());
  }

  /** A copy of this object with one field set. Anything but an object counts as an empty one. */
  public Json with(String name, @Nullable Object value) {
    ObjectNode copy = JsonNodeFactory.instance.objectNode();
    if (node instanceof ObjectNode object) {
      copy.setAll(object);
    }
    copy.set(name, toNode(value));
    return new Json(copy);
  }

  /** This value with every string in it changed, the names of fields too. */
  public Json mapStrings(UnaryOperator<String> change) {
    return changes(node, change) ? new Json(changed(node, change)) : this;
  }

  private static boolean changes(JsonNode node, UnaryOperator<String> change) {
    if (node.isTextual()) {
      return !change.apply(node.textValue()).equals(node.textValue());
    }
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      if (!change.apply(field.getKey()).equals(field.getKey())) {
        return true;
      }
    }
    for (JsonNode item : node) {
      if (changes(item, change)) {
        return true;
      }
    }
    return false;
  }

  private static JsonNode changed(JsonNode node, UnaryOperator<String> change) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (node.isObject()) {
      ObjectNode object = nodes.objectNode();
      node.properties()
          .forEach(
              field -> object.set(change.apply(field.getKey()), changed(field.getValue(), change)));
      return object;
    } else if (node.isArray()) {
      ArrayNode array = nodes.arrayNode();
      node.forEach(item -> array.add(changed(item, change)));
      return array;
    }
    return node.isTextual() ? nodes.textNode(change.apply(node.textValue())) : node;
  }

  /** The field, or {@link #MISSING}. */
  public Json get(String name) {
    JsonNode field = node.get(name);
    return field == null ? MISSING : new Json(field);
  }

  /** Whether this is a value other than null. */
  public boolean exists() {
    return !node.isMissingNode() && !node.isNull();
  }

  public boolean isObject() {
    return node.isObject();
  }

  /** This string, or "". */
  public String string() {
    return node.isTextual() ? node.textValue() : "";
  }

  /** The field's string, or "". */
  public String string(String name) {
    return get(name).string();
  }

  /** The field's whole number. */
  public OptionalLong integer(String name) {
    JsonNode field = node.path(name);
    return field.canConvertToLong() ? OptionalLong.of(field.longValue()) : OptionalLong.empty();
  }

  /** The field's number. */
  public Optional<BigDecimal> decimal(String name) {
    JsonNode field = node.path(name);
    return field.isNumber() && Double.isFinite(field.doubleValue())
        ? Optional.of(field.decimalValue())
        : Optional.empty();
  }

  /** Whether the field is {@code true}. */
  public boolean isTrue(String name) {
    return node.path(name).booleanValue();
  }

  /** Whether the field is {@code false}, which an absent one is not. */
  public boolean isFalse(String name) {
    return node.path(name).isBoolean() && !isTrue(name);
  }

  /** This array's items, or none. */
  public List<Json> list() {
    List<Json> items = new ArrayList<>();
    if (node.isArray()) {
      node.forEach(item -> items.add(new Json(item)));
    }
    return Collections.unmodifiableList(items);
  }

  /** The items of the field's array, or none. */
  public List<Json> list(String name) {
    return get(name).list();
  }

  /** This object's fields in order, or none. */
  public Map<String, Json> fields() {
    Map<String, Json> fields = new LinkedHashMap<>();
    node.properties().forEach(field -> fields.put(field.getKey(), new Json(field.getValue())));
    return Collections.unmodifiableMap(fields);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Json json && node.equals(json.node);
  }

  @Override
  public int hashCode() {
    return node.hashCode();
  }

  /** The JSON text, on one line; "" for {@link #MISSING}. */
  @Override
  public String toString() {
    return node.toString();
  }
}
