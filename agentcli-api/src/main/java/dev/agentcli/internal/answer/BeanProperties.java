package dev.agentcli.internal.answer;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.AnnotationIntrospector;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBase;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBuilder;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.SettableAnyProperty;
import com.fasterxml.jackson.databind.deser.SettableBeanProperty;
import com.fasterxml.jackson.databind.deser.impl.SetterlessProperty;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.util.IgnorePropertiesUtil;
import com.fasterxml.jackson.databind.util.NameTransformer;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The properties that Jackson reads into a record or a bean, noted as it builds the reader. */
final class BeanProperties {
  /** A property under the name that it has in the JSON, which unwrapping can change. */
  record Property(String name, SettableBeanProperty source, boolean required, boolean nullable) {}

  private record Bean(BeanDescription description, BeanDeserializerBuilder builder) {}

  private final Map<JavaType, Bean> beans = new HashMap<>();

  BeanProperties(ObjectMapper mapper) {
    mapper.registerModule(
        new SimpleModule("properties")
            .setDeserializerModifier(
                new BeanDeserializerModifier() {
                  @Override
                  public BeanDeserializerBuilder updateBuilder(
                      DeserializationConfig config,
                      BeanDescription description,
                      BeanDeserializerBuilder builder) {
                    beans.put(description.getType(), new Bean(description, builder));
                    return builder;
                  }
                }));
  }

  /** In the order for a model to write them, so that its reasons can precede its conclusion. */
  List<Property> of(
      BeanDeserializerBase reader, @Nullable BeanProperty owner, DeserializationContext context)
      throws JsonMappingException {
    Bean bean = bean(reader);
    AnnotationIntrospector annotations = context.getAnnotationIntrospector();
    List<Field> fields = fields(bean.description().getBeanClass());
    List<SettableBeanProperty> declared = declared(reader);
    if (!bean.description().getClassInfo().hasAnnotation(JsonPropertyOrder.class)) {
      declared.sort(
          Comparator.comparing(
              property ->
                  field(bean, fields, property).map(fields::indexOf).orElse(fields.size())));
    }
    List<Property> properties = new ArrayList<>();
    for (SettableBeanProperty property : declared) {
      AnnotatedMember member = property.getMember();
      var reference = annotations.findReferenceType(member);
      if (property.isIgnorable()
          || (owner != null && isIgnoredBy(owner, property, context.getConfig()))
          || property instanceof SetterlessProperty
          || (reference != null && reference.isBackReference())) {
        continue;
      }
      boolean optional =
          property.getType().hasRawClass(Optional.class)
              || isNullable(member, field(bean, fields, property));
      NameTransformer unwrapped = annotations.findUnwrappingNameTransformer(member);
      SettableBeanProperty resolved = reader.findProperty(property.getName());
      if (unwrapped != null
          && context.findContextualValueDeserializer(property.getType(), property)
              instanceof BeanDeserializerBase inner) {
        for (Property part : of(inner, property, context)) {
          properties.add(
              new Property(
                  unwrapped.transform(part.name()),
                  part.source(),
                  part.required(),
                  part.nullable()));
        }
      } else if (resolved != null) {
        properties.add(
            new Property(
                property.getName(),
                resolved,
                !optional || property.isRequired(),
                optional && property.getMetadata().getValueNulls() != Nulls.FAIL));
      }
    }
    return properties;
  }

  /** The reader of a record keeps the components that its owner ignores. */
  private static boolean isIgnoredBy(
      BeanProperty owner, SettableBeanProperty property, DeserializationConfig config) {
    AnnotationIntrospector annotations = config.getAnnotationIntrospector();
    return IgnorePropertiesUtil.shouldIgnore(
        property.getName(),
        annotations
            .findPropertyIgnoralByName(config, owner.getMember())
            .findIgnoredForDeserialization(),
        annotations.findPropertyInclusionByName(config, owner.getMember()).getIncluded());
  }

  /** The names of the properties as Jackson reads them from an array. */
  List<String> arrayOrder(BeanDeserializerBase reader) {
    return declared(reader).stream().map(SettableBeanProperty::getName).toList();
  }

  /** The type of the values that a {@code @JsonAnySetter} takes. */
  Optional<JavaType> otherProperties(BeanDeserializerBase reader) {
    return Optional.ofNullable(bean(reader).builder().getAnySetter())
        .map(SettableAnyProperty::getType);
  }

  private Bean bean(BeanDeserializerBase reader) {
    return Optional.ofNullable(beans.get(reader.getValueType())).orElseThrow();
  }

  private List<SettableBeanProperty> declared(BeanDeserializerBase reader) {
    List<SettableBeanProperty> properties = new ArrayList<>();
    bean(reader).builder().getProperties().forEachRemaining(properties::add);
    return properties;
  }

  private static List<Field> fields(Class<?> type) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      fields.addAll(0, List.of(owner.getDeclaredFields()));
    }
    return fields;
  }

  /** The field behind a property, which Jackson forgets if it does not use it. */
  private static Optional<Field> field(
      Bean bean, List<Field> fields, SettableBeanProperty property) {
    String name =
        bean.description().findProperties().stream()
            .filter(definition -> definition.getName().equals(property.getName()))
            .map(BeanPropertyDefinition::getInternalName)
            .findFirst()
            .orElse(property.getName());
    return fields.stream().filter(field -> field.getName().equals(name)).findFirst();
  }

  private static boolean isNullable(AnnotatedMember member, Optional<Field> field) {
    List<AnnotatedElement> places = new ArrayList<>();
    field.ifPresent(found -> places.addAll(List.of(found, found.getAnnotatedType())));
    if (member.getMember() instanceof Executable setter) {
      Parameter parameter =
          setter.getParameters()[member instanceof AnnotatedParameter p ? p.getIndex() : 0];
      places.addAll(List.of(parameter, parameter.getAnnotatedType()));
    } else if (member.getMember() instanceof Field own) {
      places.addAll(List.of(own, own.getAnnotatedType()));
    }
    return isNullable(places);
  }

  /** Any library's {@code Nullable} counts, on a declaration or on its type. */
  static boolean isNullable(List<AnnotatedElement> places) {
    return places.stream()
        .flatMap(place -> Stream.of(place.getAnnotations()))
        .anyMatch(annotation -> annotation.annotationType().getSimpleName().equals("Nullable"));
  }
}
