package dev.agentcli.internal.answer;

import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.deser.Deserializers;
import com.fasterxml.jackson.databind.deser.std.ReferenceTypeDeserializer;
import com.fasterxml.jackson.databind.jsontype.TypeDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.ReferenceType;
import com.fasterxml.jackson.databind.type.TypeBindings;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.type.TypeModifier;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code Optional}, in place of Jackson's module for it, which would be one more jar. */
final class OptionalModule extends SimpleModule {
  @Override
  public void setupModule(SetupContext context) {
    // As a reference type, it passes its property's annotations on to its content.
    context.addTypeModifier(
        new TypeModifier() {
          @Override
          public JavaType modifyType(
              JavaType type, Type source, TypeBindings bindings, TypeFactory factory) {
            return type.hasRawClass(Optional.class) && !type.isReferenceType()
                ? ReferenceType.upgradeFrom(type, type.containedTypeOrUnknown(0))
                : type;
          }
        });
    context.addDeserializers(
        new Deserializers.Base() {
          @Override
          public @Nullable JsonDeserializer<?> findReferenceDeserializer(
              ReferenceType type,
              DeserializationConfig config,
              BeanDescription description,
              TypeDeserializer subtypes,
              JsonDeserializer<?> content) {
            return type.hasRawClass(Optional.class) ? new Reader(type, subtypes, content) : null;
          }
        });
  }

  static final class Reader extends ReferenceTypeDeserializer<Optional<?>> {
    Reader(JavaType type, TypeDeserializer subtypes, JsonDeserializer<?> content) {
      super(type, null, subtypes, content);
    }

    JsonDeserializer<?> content() {
      return _valueDeserializer;
    }

    @Override
    protected Reader withResolved(TypeDeserializer subtypes, JsonDeserializer<?> content) {
      return new Reader(_fullType, subtypes, content);
    }

    @Override
    public Optional<?> getNullValue(DeserializationContext context) {
      return Optional.empty();
    }

    @Override
    public Optional<?> referenceValue(Object content) {
      return Optional.ofNullable(content);
    }

    @Override
    public Optional<?> updateReference(Optional<?> earlier, Object content) {
      return Optional.ofNullable(content);
    }

    @Override
    public @Nullable Object getReferenced(Optional<?> optional) {
      return optional.orElse(null);
    }
  }
}
