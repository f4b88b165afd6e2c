package dev.agentcli.engines.codex;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StrictSchemaTest {
  private static Json json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }

  @Test
  void objectsAreClosedAndNullablePropertiesRequired() {
    Json schema =
        json(
            """
            {'type':'object','required':['items'],
             'properties':{'items':{'type':'array','items':{'$ref':'#/$defs/I'}},
                           'next':{'anyOf':[{'type':'null'},{'$ref':'#'}]}},
             '$defs':{'I':{'type':'object','properties':{'required':{'type':['integer','null']}}}}}
            """);

    Json strict = StrictSchema.of(schema).orElseThrow();

    assertThat(strict.get("required")).isEqualTo(json("['items','next']"));
    assertThat(strict.isFalse("additionalProperties")).isTrue();
    assertThat(strict.get("$defs").get("I"))
        .isEqualTo(
            json(
                "{'type':'object','properties':{'required':{'type':['integer','null']}},'required':['required'],'additionalProperties':false}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'type':'object','additionalProperties':{'type':'string'}}",
        "{'type':'object','properties':{'optional':{'type':'string'}}}",
        "{'type':'object','properties':{'e':{'type':['string','null'],'enum':['a']}}}",
        "{'type':'object','properties':{'a':{'type':'null'}},'required':['b']}",
        "{'type':'object','properties':{'a':{'type':'null'}},'additionalProperties':true}",
        "{'type':'array'}",
        "{'type':'string','default':'a'}",
        "{'oneOf':[{'type':'string'}]}",
        "{'$ref':'#','description':'d'}",
        "{'$ref':'#/properties/p'}",
        "{}",
        "true"
      })
  void whatStrictModeCannotSayHasNoStrictForm(String property) {
    String schema = "{'type':'object','required':['p'],'properties':{'p':%s}}";

    assertThat(StrictSchema.of(json(schema.formatted("{'type':'string'}")))).isPresent();
    assertThat(StrictSchema.of(json(schema.formatted(property)))).isEmpty();
  }
}
