package dev.agentcli.internal.answer;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.AbstractDeserializer;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBase;
import com.fasterxml.jackson.databind.deser.DefaultDeserializationContext;
import com.fasterxml.jackson.databind.deser.ValueInstantiator;
import com.fasterxml.jackson.databind.deser.impl.BeanAsArrayBuilderDeserializer;
import com.fasterxml.jackson.databind.deser.impl.BeanAsArrayDeserializer;
import com.fasterxml.jackson.databind.deser.std.ContainerDeserializerBase;
import com.fasterxml.jackson.databind.deser.std.StdDelegatingDeserializer;
import com.fasterxml.jackson.databind.deser.std.StdDeserializer;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.jsontype.TypeDeserializer;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The JSON Schema of a class, taken from the deserializers that Jackson builds for it. Jackson has
 * applied every annotation by then, so the schema and the reading cannot disagree.
 */
final class ClassSchema {
  /** The property that names a subtype, and its value. */
  private record Tag(String property, String id) {}

  /** One form of a class. A property's annotations can give the same class another. */
  private record Form(JavaType type, List<String> properties, @Nullable Tag tag) {}

  private interface Body {
    ObjectNode make() throws JsonMappingException;
  }

  private final ObjectMapper mapper;
  private final BeanProperties beans;
  private final DeserializationContext context;
  private final Map<Form, ObjectNode> bodies = new LinkedHashMap<>();
  private final Map<Form, List<ObjectNode>> uses = new LinkedHashMap<>();

  private ClassSchema(ObjectMapper mapper) {
    this.mapper = mapper;
    beans = new BeanProperties(mapper);
    context =
        ((DefaultDeserializationContext) mapper.getDeserializationContext())
            .createDummyInstance(mapper.getDeserializationConfig());
  }

  /**
   * Finds out now what would otherwise fail after the model was paid.
   *
   * @param mapper one that has read nothing yet
   * @throws RequestRefusedException if Jackson cannot read the type
   */
  static Json of(ObjectMapper mapper, Type type) {
    try {
      ClassSchema schema = new ClassSchema(mapper);
      return Json.parse(schema.linked(schema.of(mapper.constructType(type), null)).toString());
    } catch (JsonMappingException | InaccessibleObjectException | IllegalArgumentException e) {
      throw uncreatable(type.getTypeName(), ": " + e.getMessage());
    }
  }

  /** As {@link #of(ObjectMapper, Type)}, for an object of a method's parameters. */
  static Json of(ObjectMapper mapper, Map<String, Parameter> parameters) {
    ClassSchema schema = new ClassSchema(mapper);
    Map<String, ObjectNode> fields = new LinkedHashMap<>();
    List<String> required = new ArrayList<>();
    parameters.forEach(
        (name, parameter) -> {
          Type type = parameter.getParameterizedType();
          try {
            ObjectNode field = schema.of(mapper.constructType(type), null);
            boolean optional = parameter.getType() == Optional.class;
            if (!optional
                && BeanProperties.isNullable(List.of(parameter, parameter.getAnnotatedType()))) {
              field = schema.nullable(field);
            } else if (!optional) {
              required.add(name);
            }
            HostTool.Parameter about = parameter.getAnnotation(HostTool.Parameter.class);
            fields.put(name, described(field, about == null ? null : about.description()));
          } catch (JsonMappingException
              | InaccessibleObjectException
              | IllegalArgumentException e) {
            throw uncreatable(type.getTypeName(), ": " + e.getMessage());
          }
        });
    return Json.parse(schema.linked(schema.closed(fields, required)).toString());
  }

  private static RequestRefusedException uncreatable(String type, String detail) {
    return new RequestRefusedException(
        "Jackson cannot create "
            + type
            + ". Make it a record or a bean, in a package that is open to com.fasterxml.jackson.databind"
            + detail);
  }

  private ObjectNode of(JavaType type, @Nullable BeanProperty owner) throws JsonMappingException {
    TypeDeserializer subtypes = type.getTypeHandler();
    JsonDeserializer<?> reader = type.getValueHandler();
    return of(
        type,
        reader != null ? reader : context.findContextualValueDeserializer(type, owner),
        subtypes != null
            ? subtypes
            : context.getFactory().findTypeDeserializer(context.getConfig(), type),
        owner);
  }

  private ObjectNode of(
      JavaType type,
      JsonDeserializer<?> reader,
      @Nullable TypeDeserializer subtypes,
      @Nullable BeanProperty owner)
      throws JsonMappingException {
    if (subtypes != null) {
      return subtypes(type, subtypes, owner);
    } else if (reader instanceof OptionalModule.Reader optional) {
      return nullable(of(type.getContentType().withValueHandler(optional.content()), owner));
    } else if (reader instanceof StdDelegatingDeserializer<?> converter) {
      JsonDeserializer<?> source = converter.getDelegatee();
      return of(typeOf(source), source, null, owner);
    } else if (!reader.getClass().getName().startsWith("com.fasterxml.jackson.")) {
      // Only its code knows what a deserializer of the user's takes.
      return type.hasRawClass(String.class) ? typed("string") : mapper.createObjectNode();
    }
    ScalarSchemas.requireReadable(type.getRawClass());
    if (reader instanceof BeanDeserializerBase bean) {
      return bean(type, bean, null, owner);
    } else if (reader instanceof AbstractDeserializer) {
      throw uncreatable(type.getRawClass().getName(), ", or give it @JsonTypeInfo");
    }
    Optional<ObjectNode> scalar = ScalarSchemas.of(mapper, type);
    if (scalar.isPresent()) {
      return scalar.get();
    } else if (!type.isContainerType()) {
      return mapper.createObjectNode();
    }
    ObjectNode content = content(type, reader, owner);
    if (!type.isMapLikeType()) {
      return typed("array").set("items", content);
    }
    ObjectNode map = typed("object").set("additionalProperties", content);
    ScalarSchemas.ofKey(mapper, type.getKeyType())
        .ifPresent(names -> map.set("propertyNames", names));
    return map;
  }

  private JavaType typeOf(JsonDeserializer<?> reader) {
    return reader instanceof StdDeserializer<?> standard
        ? standard.getValueType(context)
        : mapper.constructType(reader.handledType());
  }

  private ObjectNode content(
      JavaType type, JsonDeserializer<?> reader, @Nullable BeanProperty owner)
      throws JsonMappingException {
    JavaType content = type.getContentType();
    return of(
        reader instanceof ContainerDeserializerBase<?> container
                && container.getContentDeserializer() != null
            ? content.withValueHandler(container.getContentDeserializer())
            : content,
        owner);
  }

  private ObjectNode bean(
      JavaType type, BeanDeserializerBase reader, @Nullable Tag tag, @Nullable BeanProperty owner)
      throws JsonMappingException {
    ValueInstantiator creator = reader.getValueInstantiator();
    DeserializationConfig config = context.getConfig();
    JavaType delegate =
        creator.canCreateUsingDelegate()
            ? creator.getDelegateType(config)
            : creator.getArrayDelegateType(config);
    if (delegate != null && !creator.canCreateFromObjectWith()) {
      return shared(new Form(type, List.of(), null), () -> of(delegate, null));
    }
    List<BeanProperties.Property> properties = beans.of(reader, owner, context);
    if (!creator.canCreateFromObjectWith()
        && (properties.isEmpty() || !creator.canCreateUsingDefault())) {
      Optional<String> scalar = ScalarSchemas.createdFrom(creator);
      if (scalar.isPresent()) {
        return typed(scalar.get());
      } else if (!creator.canCreateUsingDefault()) {
        throw uncreatable(type.getRawClass().getName(), "");
      }
    }
    if (reader instanceof BeanAsArrayDeserializer
        || reader instanceof BeanAsArrayBuilderDeserializer) {
      return shared(new Form(type, List.of("[]"), null), () -> tuple(reader, properties));
    }
    Form form =
        new Form(type, properties.stream().map(BeanProperties.Property::name).toList(), tag);
    return shared(form, () -> object(type, reader, properties, tag));
  }

  private ObjectNode object(
      JavaType type,
      BeanDeserializerBase reader,
      List<BeanProperties.Property> properties,
      @Nullable Tag tag)
      throws JsonMappingException {
    Map<String, ObjectNode> fields = new LinkedHashMap<>();
    List<String> required = new ArrayList<>();
    if (tag != null) {
      fields.put(tag.property(), constant(tag.id()));
      required.add(tag.property());
    }
    for (BeanProperties.Property property : properties) {
      if (!fields.containsKey(property.name())) {
        fields.put(property.name(), property(property));
        if (property.required()) {
          required.add(property.name());
        }
      }
    }
    ObjectNode schema = closed(fields, required);
    Optional<JavaType> others = beans.otherProperties(reader);
    if (others.isPresent()) {
      schema.set("additionalProperties", of(others.get(), null));
    }
    return described(
        schema, context.getConfig().introspectClassAnnotations(type).findClassDescription());
  }

  private ObjectNode tuple(BeanDeserializerBase reader, List<BeanProperties.Property> properties)
      throws JsonMappingException {
    List<ObjectNode> items = new ArrayList<>();
    for (String name : beans.arrayOrder(reader)) {
      for (BeanProperties.Property property : properties) {
        if (property.name().equals(name)) {
          items.add(property(property).put("title", name));
        }
      }
    }
    return tuple(items);
  }

  private ObjectNode tuple(List<ObjectNode> items) {
    ObjectNode schema = typed("array").put("minItems", items.size()).put("maxItems", items.size());
    schema.putArray("prefixItems").addAll(items);
    return schema;
  }

  private ObjectNode property(BeanProperties.Property property) throws JsonMappingException {
    var source = property.source();
    JavaType type = source.getType();
    ObjectNode schema =
        source.hasValueDeserializer()
            ? of(type, source.getValueDeserializer(), source.getValueTypeDeserializer(), source)
            : of(type, source);
    if (property.nullable() && !type.hasRawClass(Optional.class)) {
      schema = nullable(schema);
    }
    String description = source.getMetadata().getDescription();
    JsonFormat.Value format = source.findPropertyFormat(context.getConfig(), type.getRawClass());
    if (format.hasPattern()) {
      schema.remove("format");
      description = (Objects.toString(description, "") + " Format: " + format.getPattern()).strip();
    }
    return described(schema, description);
  }

  private ObjectNode subtypes(JavaType base, TypeDeserializer reader, @Nullable BeanProperty owner)
      throws JsonMappingException {
    DeserializationConfig config = context.getConfig();
    Collection<NamedType> subtypes =
        owner == null
            ? config
                .getSubtypeResolver()
                .collectAndResolveSubtypesByTypeId(
                    config, config.introspectClassAnnotations(base).getClassInfo())
            : config
                .getSubtypeResolver()
                .collectAndResolveSubtypesByTypeId(config, owner.getMember(), base);
    ObjectNode schema = mapper.createObjectNode();
    ArrayNode choices = schema.putArray("anyOf");
    for (NamedType subtype : subtypes) {
      if (base.isTypeOrSuperTypeOf(subtype.getType()) && subtype.getType() != Object.class) {
        JavaType type = context.constructSpecializedType(base, subtype.getType());
        if (type.isConcrete()) {
          choices.add(subtype(type, subtype, reader, owner));
        }
      }
    }
    if (choices.isEmpty()) {
      throw uncreatable(base.getRawClass().getName(), ", or name its subtypes in @JsonSubTypes");
    }
    return choices.size() == 1 ? (ObjectNode) choices.get(0) : schema;
  }

  private ObjectNode subtype(
      JavaType type, NamedType named, TypeDeserializer subtypes, @Nullable BeanProperty owner)
      throws JsonMappingException {
    JsonDeserializer<?> reader = context.findContextualValueDeserializer(type, owner);
    JsonTypeInfo.As place = subtypes.getTypeInclusion();
    if (place == null) {
      // The subtype is deduced from its properties.
      return of(type, reader, null, owner);
    }
    JsonTypeInfo.Id mechanism = subtypes.getTypeIdResolver().getMechanism();
    String id =
        named.hasName() && mechanism.name().endsWith("NAME")
            ? named.getName()
            : mechanism == JsonTypeInfo.Id.MINIMAL_CLASS
                ? named.getType().getName()
                : subtypes.getTypeIdResolver().idFromValueAndType(null, named.getType());
    if (place == JsonTypeInfo.As.WRAPPER_OBJECT) {
      return closed(Map.of(id, of(type, reader, null, owner)), List.of(id));
    } else if (place == JsonTypeInfo.As.EXTERNAL_PROPERTY) {
      throw new RequestRefusedException(
          "No schema is made for the EXTERNAL_PROPERTY that names "
              + type.getRawClass().getName()
              + ". Use As.PROPERTY in its @JsonTypeInfo");
    } else if (place != JsonTypeInfo.As.WRAPPER_ARRAY
        && reader instanceof BeanDeserializerBase bean) {
      return bean(type, bean, new Tag(subtypes.getPropertyName(), id), owner);
    }
    return tuple(List.of(constant(id), of(type, reader, null, owner)));
  }

  /** An empty node that {@link #linked} fills, once it is known how often the form is used. */
  private ObjectNode shared(Form form, Body body) throws JsonMappingException {
    ObjectNode use = mapper.createObjectNode();
    boolean first = !uses.containsKey(form);
    uses.computeIfAbsent(form, unused -> new ArrayList<>()).add(use);
    if (first) {
      bodies.put(form, body.make());
    }
    return use;
  }

  /** Writes a form in place if it is used once, and otherwise under {@code $defs}. */
  @SuppressWarnings("ReferenceEquality") // The nodes are still empty, and so all equal.
  private ObjectNode linked(ObjectNode root) {
    ObjectNode definitions = mapper.createObjectNode();
    bodies.forEach(
        (form, body) -> {
          List<ObjectNode> places = uses.getOrDefault(form, List.of());
          String reference = "#";
          if (places.size() == 1 || places.get(0) == root) {
            ObjectNode place = places.get(0);
            ObjectNode own = mapper.createObjectNode().setAll(place);
            place.removeAll().<ObjectNode>setAll(body).setAll(own);
            places = places.subList(1, places.size());
          } else {
            String name = form.type().getRawClass().getSimpleName().replaceAll("\\W", "_");
            name = definitions.has(name) ? name + "-" + definitions.size() : name;
            definitions.set(name, body);
            reference = "#/$defs/" + name;
          }
          for (ObjectNode place : places) {
            // Strict providers allow nothing beside a reference.
            (place.isEmpty() ? place : place.putArray("anyOf").addObject()).put("$ref", reference);
          }
        });
    return definitions.isEmpty() ? root : root.set("$defs", definitions);
  }

  private ObjectNode closed(Map<String, ObjectNode> fields, List<String> required) {
    ObjectNode schema = typed("object");
    schema.putObject("properties").setAll(fields);
    required.forEach(schema.putArray("required")::add);
    return schema.put("additionalProperties", false);
  }

  private ObjectNode nullable(ObjectNode schema) {
    if (schema.path("type").isTextual()) {
      String type = schema.path("type").textValue();
      schema.putArray("type").add(type).add("null");
      if (schema.get("enum") instanceof ArrayNode values) {
        values.addNull();
      }
      return schema;
    }
    ObjectNode either = mapper.createObjectNode();
    either.putArray("anyOf").add(schema).add(typed("null"));
    return either;
  }

  private ObjectNode constant(String value) {
    ObjectNode schema = typed("string");
    schema.putArray("enum").add(value);
    return schema;
  }

  private ObjectNode typed(String type) {
    return mapper.createObjectNode().put("type", type);
  }

  private static ObjectNode described(ObjectNode schema, @Nullable String description) {
    return description == null || description.isEmpty()
        ? schema
        : schema.put("description", description);
  }
}
