package dev.agentcli.internal.answer;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.ValueInstantiator;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.agentcli.RequestRefusedException;
import java.math.BigInteger;
import java.net.URI;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The schemas of the values that Jackson reads from one string, number or boolean. */
final class ScalarSchemas {
  private static final Set<Class<?>> INTEGERS =
      Set.of(Byte.class, Short.class, Integer.class, Long.class, BigInteger.class);
  private static final Set<Class<?>> STRINGS =
      Set.of(
          byte[].class, char[].class, Locale.class, Currency.class, TimeZone.class, Pattern.class);
  private static final Map<Class<?>, String> FORMATS =
      Map.of(
          UUID.class,
          "uuid",
          URI.class,
          "uri",
          Date.class,
          "date-time",
          Calendar.class,
          "date-time");

  private ScalarSchemas() {}

  /** Refuses what needs a module of Jackson's, or would let a model name a file or a host. */
  static void requireReadable(Class<?> type) {
    if (type.getPackageName().equals("java.time")
        || type.getName()
            .matches(
                "java.(util.Optional(Int|Long|Double)|nio.file.Path|io.File|net.(URL|Inet.*)|lang.Class)")) {
      throw new RequestRefusedException(
          "A model cannot be asked for a "
              + type.getName()
              + ". Use a String, a number or an Optional of one");
    }
  }

  static Optional<ObjectNode> of(ObjectMapper mapper, JavaType javaType) {
    Class<?> type = boxed(javaType);
    ObjectNode schema = mapper.createObjectNode();
    if (type.isEnum()) {
      return Optional.of(constants(mapper, type));
    } else if (type == Boolean.class) {
      return Optional.of(schema.put("type", "boolean"));
    } else if (Number.class.isAssignableFrom(type)) {
      return Optional.of(schema.put("type", INTEGERS.contains(type) ? "integer" : "number"));
    } else if (type == Character.class) {
      return Optional.of(schema.put("type", "string").put("minLength", 1).put("maxLength", 1));
    } else if (FORMATS.containsKey(type)) {
      return Optional.of(schema.put("type", "string").put("format", FORMATS.get(type)));
    } else if (CharSequence.class.isAssignableFrom(type) || STRINGS.contains(type)) {
      return Optional.of(schema.put("type", "string"));
    }
    return Optional.empty();
  }

  /** What the names of a map's entries must be, if not any text. */
  static Optional<ObjectNode> ofKey(ObjectMapper mapper, JavaType key) {
    requireReadable(key.getRawClass());
    if (INTEGERS.contains(boxed(key))) {
      return Optional.of(mapper.createObjectNode().put("pattern", "^-?[0-9]+$"));
    }
    return of(mapper, key).filter(schema -> schema.path("enum").path(0).isTextual());
  }

  /** The JSON type that a class's one-argument creator takes. */
  static Optional<String> createdFrom(ValueInstantiator creator) {
    if (creator.canCreateFromString()) {
      return Optional.of("string");
    } else if (creator.canCreateFromDouble() || creator.canCreateFromBigDecimal()) {
      return Optional.of("number");
    } else if (creator.canCreateFromInt()
        || creator.canCreateFromLong()
        || creator.canCreateFromBigInteger()) {
      return Optional.of("integer");
    }
    return creator.canCreateFromBoolean() ? Optional.of("boolean") : Optional.empty();
  }

  /** Lists for each constant a spelling that Jackson reads back as that constant. */
  private static ObjectNode constants(ObjectMapper mapper, Class<?> type) {
    ArrayNode values = mapper.createArrayNode();
    for (Object constant : type.getEnumConstants()) {
      Stream.<JsonNode>of(
              mapper.valueToTree(constant),
              TextNode.valueOf(((Enum<?>) constant).name()),
              TextNode.valueOf(constant.toString()))
          .filter(value -> value.isValueNode() && readsAs(mapper, value, constant, type))
          .findFirst()
          .ifPresent(values::add);
    }
    ObjectNode schema = mapper.createObjectNode();
    if (values.size() < type.getEnumConstants().length) {
      // Only the code of its creator knows the spellings.
      return Stream.of(type.getDeclaredMethods())
          .filter(m -> m.isAnnotationPresent(JsonCreator.class) && m.getParameterCount() == 1)
          .findFirst()
          .filter(method -> method.getParameterTypes()[0] != type)
          .flatMap(method -> of(mapper, mapper.constructType(method.getParameterTypes()[0])))
          .orElse(schema);
    }
    JsonNode first = values.path(0);
    return schema
        .put("type", first.isNumber() ? "number" : first.isBoolean() ? "boolean" : "string")
        .set("enum", values);
  }

  private static boolean readsAs(
      ObjectMapper mapper, JsonNode value, Object constant, Class<?> type) {
    try {
      return constant.equals(mapper.treeToValue(value, type));
    } catch (JsonProcessingException | IllegalArgumentException e) {
      return false;
    }
  }

  private static Class<?> boxed(JavaType type) {
    return type.isPrimitive() ? ClassUtil.wrapperType(type.getRawClass()) : type.getRawClass();
  }
}
