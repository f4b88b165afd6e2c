package dev.agentcli.internal.answer;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.ContextualDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.agentcli.Json;
import java.io.IOException;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.Optional;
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
    return new ObjectMapper()
        .registerModule(
            new SimpleModule().addDeserializer(Optional.class, new OptionalReader(null)));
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

  /** In place of Jackson's module for it, which would be one more jar. */
  @SuppressWarnings("rawtypes") // It is registered for the raw class.
  private static final class OptionalReader extends JsonDeserializer<Optional>
      implements ContextualDeserializer {
    private final @Nullable JavaType content;

    OptionalReader(@Nullable JavaType content) {
      this.content = content;
    }

    @Override
    public JsonDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) {
      return new OptionalReader(context.getContextualType().containedTypeOrUnknown(0));
    }

    @Override
    public Optional deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      return Optional.ofNullable(context.readValue(parser, content));
    }

    @Override
    public Optional getNullValue(DeserializationContext context) {
      return Optional.empty();
    }
  }
}
