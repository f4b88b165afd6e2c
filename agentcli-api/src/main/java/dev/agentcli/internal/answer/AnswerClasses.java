package dev.agentcli.internal.answer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentcli.Json;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a JSON Schema from a class, and a value of the class from JSON. */
public final class AnswerClasses {
  private static final ObjectMapper MAPPER = newMapper();

  private static final ClassValue<AnswerSchema> SCHEMAS =
      new ClassValue<>() {
        @Override
        protected AnswerSchema computeValue(Class<?> type) {
          return new AnswerSchema(ClassSchema.of(newMapper(), type), type);
        }
      };

  private AnswerClasses() {}

  private static ObjectMapper newMapper() {
    return new ObjectMapper().registerModule(new OptionalModule());
  }

  public static AnswerSchema schemaOf(Class<?> type) {
    return SCHEMAS.get(type);
  }

  /** The schema of an object with a property for each of these parameters. */
  public static Json schemaOf(Map<String, Parameter> parameters) {
    return ClassSchema.of(newMapper(), parameters);
  }

  /** As {@link Json#parse}, with decimals kept as they were written. */
  static Json parseExactly(String text) {
    try {
      return Json.of(
          MAPPER
              .readerFor(Object.class)
              .with(
                  DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
                  DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .readValue(text));
    } catch (JsonProcessingException | NumberFormatException e) {
      return Json.MISSING;
    }
  }

  public static @Nullable Object read(Json json, Type type) throws JsonProcessingException {
    return MAPPER.readValue(json.toString(), MAPPER.constructType(type));
  }
}
