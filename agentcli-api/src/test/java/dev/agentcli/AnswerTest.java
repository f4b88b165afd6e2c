package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnswerTest extends TwoWayFixture {
  enum Severity {
    @JsonProperty("minor")
    LOW,
    HIGH
  }

  record Finding(@JsonProperty("file_name") String file, int line, Severity severity) {
    Finding {
      if (line < 0) {
        throw new IllegalArgumentException("negative line");
      }
    }
  }

  record Review(
      @JsonPropertyDescription("One sentence") String summary,
      List<Finding> findings,
      Optional<Finding> worst,
      @Nullable String note) {}

  record Tree(String name, List<Tree> children) {}

  record Dated(Instant at) {}

  record Placed(Path file) {}

  interface Shape {}

  record Drawn(Shape shape) {}

  record Priced(BigDecimal price, double weight) {}

  private <T> TypedResult<T> typed(Class<T> type, String answer) throws InterruptedException {
    TypedTurn<T> turn = agent().build().start("question", type);
    answer(turn, cli(), answer.replace('\'', '"'));
    return turn.result();
  }

  @Test
  void aClassGivesTheSchemaAndTheValue() throws Exception {
    TypedResult<Review> result =
        typed(
            Review.class,
            "Here:\n```json\n{'summary':'ok','findings':[{'file_name':'A','line':3,'severity':'minor'}],'note':null}\n```");

    assertThat(result.value())
        .isEqualTo(
            new Review("ok", List.of(new Finding("A", 3, Severity.LOW)), Optional.empty(), null));
    Json schema = engine.planned.get(0).schema().orElseThrow();
    assertThat(schema.fields()).doesNotContainKey("$schema");
    assertThat(schema.get("properties").fields().keySet())
        .containsExactly("summary", "findings", "worst", "note");
    assertThat(schema.list("required")).map(Json::string).containsExactly("summary", "findings");
    assertThat(schema.toString()).contains("One sentence", "file_name", "[\"minor\",\"HIGH\"]");
    assertThat(
            typed(
                    Review.class,
                    "{'summary':'','findings':[],'worst':{'file_name':'B','line':1,'severity':'HIGH'}}")
                .value()
                .worst())
        .hasValue(new Finding("B", 1, Severity.HIGH));
  }

  @Test
  void aRootThatIsNoObjectIsWrappedForTheCli() throws Exception {
    assertThat(typed(Severity.class, "{'value':'HIGH'}").value()).isEqualTo(Severity.HIGH);
    assertThat(engine.planned.get(0).schema().orElseThrow().string("type")).isEqualTo("object");
    assertThat(
            typed(Tree[].class, "{'value':[{'name':'a','children':[{'name':'b','children':[]}]}]}")
                .value()[0]
                .children())
        .containsExactly(new Tree("b", List.of()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "``|no answer",
        "Looks fine|not JSON",
        "{'summary':'ok'}|findings",
        "{'summary':1,'findings':[]}|summary",
        "{'summary':'ok','findings':[],'extra':1}|extra",
        "{'summary':'ok','findings':[{'file_name':'A','line':-1,'severity':'HIGH'}]}|negative line"
      })
  void aMissingOrWrongAnswerIsInvalidOutputWithItsReasonAndText(String answer, String reason)
      throws Exception {
    TypedResult<Review> result = typed(Review.class, answer);

    assertThat(result.partialText()).isEqualTo(answer.replace('\'', '"'));
    assertThat(result.session()).isPresent();
    assertThatThrownBy(result::value).hasMessageContainingAll("INVALID_OUTPUT", reason);
  }

  @Test
  void aRawSchemaIsValidatedToo() throws Exception {
    Prompt prompt =
        Prompt.of("question")
            .withSchema(
                Json.parse(
                    "{\"$schema\":\"http://json-schema.org/draft-07/schema#\",\"type\":\"array\",\"items\":{\"$ref\":\"#/definitions/n\"},\"definitions\":{\"n\":{\"minimum\":1,\"format\":\"date-time\"}}}"));

    assertThat(answer(agent().build().start(prompt), cli(), "{\"value\":[1,\"x\"]}").json())
        .hasValue(Json.parse("[1,\"x\"]"));
    assertThat(engine.planned.get(0).schema().toString())
        .contains("#/properties/value/definitions/n");
    assertThat(answer(agent().build().start(prompt), cli(), "[0]").failure().map(Failure::kind))
        .hasValue(Failure.Kind.INVALID_OUTPUT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'items':{'$ref':'http://127.0.0.1:9/a.json'}}",
        "{'properties':{'enum':{'$ref':'file:///a.json'}}}",
        "{'$schema':'http://127.0.0.1:9/meta'}",
        "{'type':'text'}",
        "{'$ref':'#/$defs/none'}"
      })
  void aSchemaThatIsInvalidOrRemoteIsRefused(String schema) {
    assertThatThrownBy(
            () ->
                agent()
                    .build()
                    .start(Prompt.of("question").withSchema(Json.parse(schema.replace('\'', '"')))))
        .isInstanceOf(RequestRefusedException.class);
    assertThat(launcher.launched).isEmpty();
  }

  @Test
  void aClassThatCannotBeReadIsRefusedBeforeTheTurn() {
    assertThatThrownBy(() -> agent().build().start("question", Dated.class))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("java.time.Instant");
    assertThatThrownBy(() -> agent().build().start("question", Placed.class))
        .hasMessageContaining("java.nio.file.Path");
    assertThatThrownBy(() -> agent().build().start("question", Drawn.class))
        .hasMessageContaining("Shape");
  }

  @Test
  void aDecimalKeepsItsDigits() throws Exception {
    assertThat(typed(Priced.class, "{'price':12345678901234567.90,'weight':0.5}").value())
        .isEqualTo(new Priced(new BigDecimal("12345678901234567.90"), 0.5));
  }

  @Test
  void textIsAttachedInlineImagesApartAndTheRestRefused() throws Exception {
    Attachment image = Attachment.of("shot.txt", AttachmentTest.PNG);
    Attachment notes =
        Attachment.of(Files.writeString(directory.resolve("notes.md"), "\uFEFFgröße"));
    agent().build().start(Prompt.of("question").with(image).with(notes)).close();

    assertThat(engine.planned.get(0).prompt())
        .isEqualTo("question\n\n<attachment name=\"notes.md\">\ngröße\n</attachment>");
    assertThat(engine.planned.get(0).attachments())
        .map(Attachment::mediaType)
        .containsExactly("image/png");
    assertThatThrownBy(() -> Attachment.of(directory.resolve("gone.png")))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("gone.png");
    assertThatThrownBy(() -> Attachment.of("a.zip", new byte[] {'P', 'K', 0, -1}))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("a.zip");
    assertThatThrownBy(
            Agent.builder(Puppet.engine().build()).launcher(launcher).ephemeral(true).build()
                ::check)
        .hasMessageContaining("EPHEMERAL");
  }
}
