package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

/** Jackson's own tree is the reference. */
class JsonTextTest {
  private static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final List<String> SCALARS =
      List.of(
          ("null true false 0 -0 -7 2147483648 9223372036854775807 -9223372036854775808"
                  + " 9223372036854775808 1.50 -0.0 1e3 1e19 1e999 1e-7 \"\" \"\\u0000\\n\\\"\\\\/\""
                  + " \"\u00e9\\ud83d\\ude00\" \"\\ud800\"")
              .split(" "));

  @Test
  void readsAndWritesAsJacksonsTreeDoes() {
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      StringBuilder text = new StringBuilder(value(random, 2));
      if (round % 3 == 0) {
        int at = random.nextInt(text.length());
        text.replace(at, at + 1, List.of("", "}", "]", ",", " ").get(random.nextInt(5)));
      }
      JsonNode expected = reference(text.toString());
      byte[] bytes = text.toString().getBytes(UTF_8);
      Json json = Json.parse(bytes, 0, bytes.length);

      assertThat(json).as("%s", text).hasToString(expected.toString());
      assertThat(json).isEqualTo(Json.parse(text.toString()));
      assertThat(json).hasSameHashCodeAs(Json.parse(text.toString()));
      for (int i = 0; i < 40; i += 3) {
        JsonNode field = expected.path("f" + i);
        assertThat(json.get("f" + i)).hasToString(field.toString());
        assertThat(json.integer("f" + i))
            .isEqualTo(
                field.canConvertToLong()
                    ? OptionalLong.of(field.longValue())
                    : OptionalLong.empty());
        assertThat(json.decimal("f" + i))
            .isEqualTo(
                field.isNumber() && Double.isFinite(field.doubleValue())
                    ? Optional.of(field.decimalValue())
                    : Optional.empty());
      }
    }
  }

  @Test
  void equalsIgnoresTheOrderOfFieldsAndTheFormOfANumber() {
    Json json = Json.object("a", 1, "b", new BigDecimal("1.50"));
    Json same = Json.object("b", 1.5, "a", 1L);

    assertThat(json).isEqualTo(same).hasSameHashCodeAs(same);
    assertThat(json).isNotEqualTo(same.with("c", null)).isNotEqualTo(same.with("a", 2));
    assertThat(Json.object("a", null)).isNotEqualTo(Json.object("b", null));
  }

  @Test
  void theDeepestValueCanBeUsedAndADeeperOneIsRefused() {
    String text = "[".repeat(1000) + "\"a\"" + "]".repeat(1000);
    Json deepest = Json.parse(text);

    assertThat(Json.of(List.of(deepest.mapStrings(any -> "b"))))
        .hasToString("[" + text.replace('a', 'b') + "]");
    assertThat(deepest).isEqualTo(Json.parse(text)).hasSameHashCodeAs(Json.parse(text));
    assertThat(Json.parse("[".repeat(100_000))).isEqualTo(Json.MISSING);
  }

  private static JsonNode reference(String text) {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  /** Objects may be wide, and may repeat a name. */
  private static String value(Random random, int depth) {
    int kind = depth == 0 ? 0 : random.nextInt(4);
    if (kind == 0) {
      return SCALARS.get(random.nextInt(SCALARS.size()));
    }
    StringJoiner parts =
        kind == 1 ? new StringJoiner(",", "[", "]") : new StringJoiner(",", "{", "}");
    for (int left = random.nextInt(kind == 3 ? 40 : 4); left > 0; left--) {
      String name = kind == 1 ? "" : "\"f" + random.nextInt(40) + "\":";
      parts.add(name + value(random, depth - 1));
    }
    return parts.toString();
  }
}
