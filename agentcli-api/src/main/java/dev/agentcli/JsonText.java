package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Between {@link Json} and text, by Jackson's streaming parser and generator. */
final class JsonText {
  // The record limit bounds a value's size. Jackson's lower limits would reject records under it.
  // A value as deep as can be read must still be written inside another.
  private static final JsonFactory STRICT =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
          .build();

  private static final JsonFactory RELAXED =
      STRICT
          .rebuild()
          .enable(JsonFactory.Feature.CHARSET_DETECTION)
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  private JsonText() {}

  static Json read(String text, boolean relaxed) {
    try (JsonParser parser = (relaxed ? RELAXED : STRICT).createParser(text)) {
      return whole(parser);
    } catch (IOException e) {
      return Json.MISSING;
    }
  }

  static Json read(byte[] utf8, int offset, int length) {
    try (JsonParser parser = STRICT.createParser(utf8, offset, length)) {
      return whole(parser);
    } catch (IOException e) {
      return read(new String(utf8, offset, length, UTF_8), false);
    }
  }

  static Json readFile(byte[] bytes) {
    try (JsonParser parser = RELAXED.createParser(bytes)) {
      return whole(parser);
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

  private static Json whole(JsonParser parser) throws IOException {
    JsonToken first = parser.nextToken();
    if (first == null) {
      return Json.MISSING;
    }
    Json value = value(parser, first);
    if (parser.nextToken() != null) {
      throw new JsonParseException(parser, "More follows", parser.currentTokenLocation());
    }
    return value;
  }

  /** The parser bounds the depth. */
  private static Json value(JsonParser parser, JsonToken token) throws IOException {
    if (token == JsonToken.VALUE_STRING) {
      return new Json(parser.getText());
    } else if (token == JsonToken.START_OBJECT) {
      JsonFields fields = new JsonFields();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        fields.set(name, value(parser, parser.nextToken()));
      }
      return new Json(fields);
    } else if (token == JsonToken.START_ARRAY) {
      List<Json> items = new ArrayList<>();
      for (JsonToken next = parser.nextToken();
          next != JsonToken.END_ARRAY;
          next = parser.nextToken()) {
        items.add(value(parser, next));
      }
      return Json.array(items);
    } else if (token == JsonToken.VALUE_NUMBER_INT) {
      return parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
          ? new Json(parser.getBigIntegerValue())
          : new Json(parser.getLongValue());
    } else if (token == JsonToken.VALUE_NUMBER_FLOAT) {
      return new Json(parser.getDoubleValue());
    }
    return token == JsonToken.VALUE_NULL ? Json.NULL : Json.of(parser.getBooleanValue());
  }

  static String write(Json json) {
    StringWriter text = new StringWriter();
    try (JsonGenerator generator = STRICT.createGenerator(text)) {
      write(json, generator);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static void write(Json json, JsonGenerator to) throws IOException {
    if (json.value instanceof String text) {
      to.writeString(text);
    } else if (json.value instanceof JsonFields fields) {
      to.writeStartObject();
      for (int i = 0; i < fields.size(); i++) {
        to.writeFieldName(fields.name(i));
        write(fields.value(i), to);
      }
      to.writeEndObject();
    } else if (json.value instanceof List) {
      to.writeStartArray();
      for (Json item : json.list()) {
        write(item, to);
      }
      to.writeEndArray();
    } else if (json.value instanceof Double number) {
      to.writeNumber(number);
    } else if (json.value instanceof Number number) {
      to.writeNumber(number.toString());
    } else if (json.exists()) {
      to.writeBoolean(json.equals(Json.TRUE));
    } else {
      to.writeNull();
    }
  }
}
