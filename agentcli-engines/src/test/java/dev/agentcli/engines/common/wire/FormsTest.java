package dev.agentcli.engines.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.Question;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A form's fields as questions, and their answers as its content. The schemas are authored. */
class FormsTest {
  private List<Field> fields;
  private BiConsumer<Optional<List<List<String>>>, Out> answers;
  private Json reply;

  @SuppressWarnings("unchecked")
  private final Out out =
      (Out)
          Proxy.newProxyInstance(
              Out.class.getClassLoader(),
              new Class<?>[] {Out.class},
              (proxy, method, arguments) -> {
                assertThat(method.getName()).isEqualTo("question");
                fields = (List<Field>) arguments[1];
                answers = (BiConsumer<Optional<List<List<String>>>, Out>) arguments[2];
                return null;
              });

  private static Json json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }

  private void ask(String schema) {
    Forms.ask("id", "Set up", json(schema), out, (given, later) -> reply = given);
  }

  private Json answer(List<List<String>> given) {
    answers.accept(Optional.of(given), out);
    return reply;
  }

  private List<String> labels(int field) {
    return fields.get(field).choices().stream().map(Question.Choice::label).toList();
  }

  @Test
  void eachAnswerHasItsFieldsTypeAndASkippedOneIsLeftOut() {
    ask(
        """
        {'required': ['name', 'port'], 'properties': {
          'name': {'type': 'string', 'title': 'Name', 'description': 'of the app'},
          'port': {'type': 'integer'}, 'note': {'type': 'string'}, 'tls': {'type': 'boolean'},
          'tags': {'type': 'array', 'items': {'anyOf': [{'const': 'a', 'title': 'A'}, {'const': 'b'}]}}}}
        """);

    assertThat(fields)
        .map(Field::text)
        .containsExactly("Name: of the app", "port", "note", "tls", "tags");
    assertThat(fields).map(Field::isOptional).containsExactly(false, false, true, true, true);
    assertThat(fields).map(Field::allowsOther).containsExactly(true, true, true, false, false);
    assertThat(fields).map(Field::allowsMany).containsExactly(false, false, false, false, true);
    assertThat(
            answer(
                List.of(List.of("42"), List.of("80"), List.of(), List.of("No"), List.of("A", "b"))))
        .isEqualTo(
            json(
                "{'action': 'accept', 'content': {'name': '42', 'port': 80, 'tls': false, 'tags': ['a', 'b']}}"));
  }

  @Test
  void aValueMustBeWithinItsBounds() {
    ask(
        """
        {'properties': {'port': {'type': 'integer', 'minimum': 1, 'maximum': 99},
          'code': {'type': 'string', 'minLength': 2, 'maxLength': 3}}}
        """);

    assertThat(Stream.of("0", "1", "1.5", "99", "100", "ten", "").filter(fields.get(0).accepts()))
        .containsExactly("1", "99");
    assertThat(Stream.of("a", "ab", "abc", "abcd").filter(fields.get(1).accepts()))
        .containsExactly("ab", "abc");
  }

  @Test
  void aFieldThatMayBeNullIsAskedAsItsOtherType() {
    ask(
        """
        {'properties': {'note': {'anyOf': [{'type': 'string'}, {'type': 'null'}]},
          'port': {'anyOf': [{'type': 'integer'}, {'type': 'null'}]}, 'tls': {'type': ['boolean', 'null']}}}
        """);

    assertThat(fields).map(Field::allowsOther).containsExactly(true, true, false);
    assertThat(answer(List.of(List.of("hi"), List.of("80"), List.of("Yes"))).get("content"))
        .isEqualTo(json("{'note': 'hi', 'port': 80, 'tls': true}"));
  }

  @Test
  void everyChoiceHasALabelOfItsOwn() {
    ask(
        """
        {'properties': {'size': {'enum': ['s', 'l'], 'enumNames': ['Small', 'Large']},
          'user': {'oneOf': [{'const': 'u1', 'title': 'Sam'}, {'const': 'u2', 'title': 'Sam'}]}}}
        """);

    assertThat(labels(0)).containsExactly("Small", "Large");
    assertThat(labels(1)).containsExactly("Sam", "Sam (u2)");
    assertThat(answer(List.of(List.of("Large"), List.of("Sam (u2)"))).get("content"))
        .isEqualTo(json("{'size': 'l', 'user': 'u2'}"));
  }

  @Test
  void aFormWithNoFieldAsksForConsentAndNoAnswerDeclines() {
    ask("{'properties': {}}");

    assertThat(labels(0)).containsExactly("Yes", "No");
    assertThat(answer(List.of(List.of("No")))).isEqualTo(json("{'action': 'decline'}"));
    assertThat(answer(List.of(List.of("Yes"))))
        .isEqualTo(json("{'action': 'accept', 'content': {}}"));
    answers.accept(Optional.empty(), out);
    assertThat(reply).isEqualTo(json("{'action': 'decline'}"));
  }
}
