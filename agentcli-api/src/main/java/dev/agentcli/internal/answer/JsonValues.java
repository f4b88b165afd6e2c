package dev.agentcli.internal.answer;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes any value as Jackson does, and the JDK's types that it has only modules for. */
public final class JsonValues {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .registerModule(
              new SimpleModule()
                  .addSerializer(TemporalAccessor.class, ToStringSerializer.instance)
                  .addSerializer(TemporalAmount.class, ToStringSerializer.instance)
                  .addSerializer(ZoneId.class, ToStringSerializer.instance)
                  .addSerializer(Path.class, as(PathText::of))
                  .addSerializer(Optional.class, as(JsonValues::content))
                  .addSerializer(OptionalInt.class, as(Json::of))
                  .addSerializer(OptionalLong.class, as(Json::of))
                  .addSerializer(
                      OptionalDouble.class, as(n -> n.isPresent() ? n.getAsDouble() : null))
                  .addSerializer(Json.class, as(Json::of)));

  private JsonValues() {}

  public static String write(Object value) throws JsonProcessingException {
    return MAPPER.writeValueAsString(value);
  }

  private static @Nullable Object content(Optional<?> optional) {
    return optional.orElse(null);
  }

  private static <T> JsonSerializer<T> as(Function<T, @Nullable Object> form) {
    return new JsonSerializer<>() {
      @Override
      public void serialize(T value, JsonGenerator out, SerializerProvider provider)
          throws IOException {
        Object written = form.apply(value);
        if (written instanceof Json json) {
          out.writeRawValue(json.toString());
        } else {
          provider.defaultSerializeValue(written, out);
        }
      }
    };
  }
}
