package dev.agentcli.internal.answer;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.ContextualDeserializer;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.victools.jsonschema.generator.CustomDefinition;
import com.github.victools.jsonschema.generator.FieldScope;
import com.github.victools.jsonschema.generator.Option;
import com.github.victools.jsonschema.generator.OptionPreset;
import com.github.victools.jsonschema.generator.SchemaGenerator;
import com.github.victools.jsonschema.generator.SchemaGeneratorConfigBuilder;
import com.github.victools.jsonschema.generator.SchemaVersion;
import com.github.victools.jsonschema.module.jackson.JacksonModule;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a JSON Schema from a class, and a value of the class from JSON. */
public final class AnswerClasses {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .registerModule(
              new SimpleModule().addDeserializer(Optional.class, new OptionalReader(null)));

  private static final ClassValue<AnswerSchema> SCHEMAS =
      new ClassValue<>() {
        @Override
        protected AnswerSchema computeValue(Class<?> type) {
          return new AnswerSchema(generate(type), type);
        }
      };

  private AnswerClasses() {}

  public static AnswerSchema schemaOf(Class<?> type) {
    return SCHEMAS.get(type);
  }

  private static Json generate(Class<?> type) {
    SchemaGeneratorConfigBuilder config =
        new SchemaGeneratorConfigBuilder(SchemaVersion.DRAFT_2020_12, OptionPreset.PLAIN_JSON)
            .with(new JacksonModule())
            .with(
                Option.FORBIDDEN_ADDITIONAL_PROPERTIES_BY_DEFAULT,
                Option.MAP_VALUES_AS_ADDITIONAL_PROPERTIES);
    config
        .forFields()
        .withRequiredCheck(field -> !isOptional(field))
        .withNullableCheck(field -> isOptional(field) && !field.isFakeContainerItemScope());
    // A model writes the fields in this order, so its reasons can come before its conclusion.
    config
        .forTypesInGeneral()
        .withPropertySorter((unusedFirst, unusedSecond) -> 0)
        .withCustomDefinitionProvider(
            (resolved, context) -> {
              requireReadable(resolved.getErasedType());
              return resolved.getErasedType().isEnum() ? constants(resolved.getErasedType()) : null;
            });
    return Json.parse(new SchemaGenerator(config.build()).generateSchema(type).toString());
  }

  /**
   * An enum's constants as Jackson spells them, which the library knows only if all are renamed.
   */
  private static CustomDefinition constants(Class<?> type) {
    JsonNode values = MAPPER.valueToTree(type.getEnumConstants());
    ObjectNode schema =
        MAPPER.createObjectNode().put("type", values.path(0).isNumber() ? "number" : "string");
    return new CustomDefinition(
        schema.set("enum", values),
        CustomDefinition.DefinitionType.INLINE,
        CustomDefinition.AttributeInclusion.YES);
  }

  private static boolean isOptional(FieldScope scope) {
    Field field = scope.getRawMember();
    return field.getType() == Optional.class
        || Stream.concat(
                Stream.of(field.getAnnotations()),
                Stream.of(field.getAnnotatedType().getAnnotations()))
            .anyMatch(annotation -> annotation.annotationType().getSimpleName().equals("Nullable"));
  }

  /** Finds out now what would otherwise fail after the model was paid. */
  private static void requireReadable(Class<?> type) {
    if (type.getPackageName().equals("java.time")
        || type.getName()
            .matches("java.(util.Optional(Int|Long|Double)|nio.file.Path|io.File|net.URL)")) {
      throw new RequestRefusedException(
          "An answer cannot hold a "
              + type.getName()
              + ". Use a String, a number or an Optional of one");
    }
    boolean plainObject =
        !type.isPrimitive()
            && !type.isArray()
            && !type.isEnum()
            && !type.getName().startsWith("java.");
    try {
      if (plainObject) {
        MAPPER.readValue("{}", type);
      }
    } catch (InvalidDefinitionException | java.lang.reflect.InaccessibleObjectException e) {
      throw new RequestRefusedException(
          "Jackson cannot create "
              + type.getName()
              + ". Make it a record or a bean, in a package that is open to com.fasterxml.jackson.databind: "
              + e.getMessage());
    } catch (JsonProcessingException e) {
      // The class may well reject an empty object. Only its definition is in question here.
    }
  }

  /** As {@link Json#parse}, with decimals kept as they were written. */
  public static Json parseExactly(String text) {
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

  public static Object read(Json json, Class<?> type) throws JsonProcessingException {
    return MAPPER.readValue(json.toString(), type);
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
