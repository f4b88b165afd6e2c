package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.annotation.*;
import com.fasterxml.jackson.databind.util.StdConverter;
import java.io.IOException;
import java.time.LocalDate;
import java.util.*;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A generated schema accepts what Jackson reads into the class, and rejects what it does not. */
@SuppressWarnings({"UnusedVariable", "UnusedMethod", "ArrayRecordComponent"}) // Jackson uses them.
class GeneratedSchemaTest extends TwoWayFixture {
  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record Snake(String fileName, @JsonAlias("n") int lineNumber) {}

  @JsonIgnoreProperties("cache")
  record Ignoring(
      String kept,
      @JsonIgnore String hidden,
      String cache,
      @JsonProperty(access = JsonProperty.Access.READ_ONLY) String derived) {}

  record Point(int x, int y) {}

  record Narrowed(@JsonIgnoreProperties("y") Point flat, Point whole) {}

  static class Setters {
    private String secret = "";
    private String title = "";
    private @Nullable String note;
    public int count;

    @JsonSetter("heading")
    void setTitle(String title) {
      this.title = title;
    }

    public void setNote(String note) {
      this.note = note;
    }

    public List<String> getComputed() {
      return List.of();
    }
  }

  static class Created {
    @JsonCreator
    Created(@JsonProperty("a") int first, @JsonProperty("b") @Nullable String second) {}
  }

  @JsonDeserialize(builder = Built.Builder.class)
  static class Built {
    @JsonPOJOBuilder(withPrefix = "")
    static class Builder {
      public Builder size(int size) {
        return this;
      }

      public Built build() {
        return new Built();
      }
    }
  }

  record Id(@JsonValue String text) {}

  record Tags(List<String> all) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Tags {}
  }

  record Values(Id id, Tags tags) {}

  static class Unwrapping {
    public String name = "";

    @JsonUnwrapped(prefix = "at_")
    public Point at = new Point(0, 0);
  }

  static class Open {
    public String name = "";

    @JsonAnySetter
    void put(String key, int value) {}
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({
    @JsonSubTypes.Type(value = Leaf.class, name = "leaf"),
    @JsonSubTypes.Type(Fork.class)
  })
  interface Node {}

  record Leaf(int weight) implements Node {}

  @JsonTypeName("fork")
  record Fork(List<Node> parts, Optional<Node> spare) implements Node {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, include = JsonTypeInfo.As.WRAPPER_OBJECT)
  @JsonSubTypes({@JsonSubTypes.Type(Cat.class), @JsonSubTypes.Type(Dog.class)})
  interface Pet {}

  record Cat(int lives) implements Pet {}

  record Dog(String name) implements Pet {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.DEDUCTION)
  @JsonSubTypes({@JsonSubTypes.Type(Yes.class), @JsonSubTypes.Type(No.class)})
  interface Vote {}

  record Yes(String praise) implements Vote {}

  record No(String blame) implements Vote {}

  enum Coded {
    ON;

    @JsonValue
    int code() {
      return 7;
    }
  }

  @JsonFormat(shape = JsonFormat.Shape.OBJECT)
  enum Shaped {
    ROUND;

    public int getCorners() {
      return 0;
    }
  }

  @EnumNaming(EnumNamingStrategies.LowerCamelCaseStrategy.class)
  enum Named {
    VERY_HIGH
  }

  record Enums(Coded coded, Shaped shaped, Map<Named, Integer> counts) {}

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  @JsonPropertyOrder({"to", "from"})
  record Range(String from, int to) {}

  static class ToDate extends StdConverter<String, LocalDate> {
    @Override
    public LocalDate convert(String text) {
      return LocalDate.parse(text);
    }
  }

  static class Length extends JsonDeserializer<Integer> {
    @Override
    public Integer deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      return parser.getText().length();
    }
  }

  record Converted(
      @JsonDeserialize(converter = ToDate.class) LocalDate day,
      @JsonDeserialize(contentUsing = Length.class) List<Integer> lengths,
      @JsonDeserialize(as = Point.class) Object place) {}

  record Insisting(
      @JsonProperty(required = true) @Nullable String given,
      @JsonSetter(nulls = Nulls.FAIL) @Nullable String notNull) {}

  static class Parent {
    @JsonManagedReference public List<Child> children = List.of();
  }

  static class Child {
    public String name = "";
    @JsonBackReference public Parent parent = new Parent();
  }

  record Box<T>(T item) {}

  record Plain(
      Box<Point> point, Box<String> text, byte[] data, char letter, Map<Long, Boolean> flags) {}

  record Chain(@JsonPropertyDescription("The rest") Optional<Chain> next, Optional<Named> level) {}

  @JsonTypeInfo(
      use = JsonTypeInfo.Id.NAME,
      include = JsonTypeInfo.As.EXISTING_PROPERTY,
      property = "type",
      visible = true)
  @JsonSubTypes(@JsonSubTypes.Type(value = Derived.class, name = "derived"))
  abstract static class Base {
    public String type = "";
    public int inherited;
  }

  static class Derived extends Base {
    @JsonAnySetter public Map<String, Boolean> rest = new HashMap<>();
  }

  record Tagged(
      @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, include = JsonTypeInfo.As.WRAPPER_ARRAY)
          @JsonSubTypes(@JsonSubTypes.Type(value = Point.class, name = "p"))
          List<Object> items) {}

  enum Parsed {
    YES;

    @JsonCreator
    static @Nullable Parsed of(String text) {
      return text.equals("y") ? YES : null;
    }
  }

  record Formatted(@JsonFormat(pattern = "dd.MM.yyyy") Date day, Parsed answer, UUID id) {}

  @JsonIdentityInfo(generator = ObjectIdGenerators.PropertyGenerator.class, property = "id")
  static class Identified {
    public int id;
    public Set<String> tags = Set.of();
  }

  record Flattened(String name, @JsonUnwrapped Point at) {}

  record Maybe(
      @JsonDeserialize(contentConverter = ToDate.class) Optional<LocalDate> day,
      @JsonDeserialize(contentAs = Point.class) Optional<Object> place,
      @JsonFormat(pattern = "dd.MM.yyyy") Optional<Date> since) {}

  static Stream<Arguments> classes() {
    return Stream.of(
        arguments(
            Base.class,
            "{'type':'derived','inherited':1,'a':true}",
            "{'type':'other','inherited':1}"),
        arguments(Tagged.class, "{'items':[['p',{'x':1,'y':2}]]}", "{'items':[{'x':1,'y':2}]}"),
        arguments(
            Formatted.class,
            "{'day':'02.01.2020','answer':'y','id':'01900000-0000-7000-8000-000000000000'}",
            "{'day':'02.01.2020','answer':1,'id':''}"),
        arguments(Identified.class, "{'id':1,'tags':['a']}", "{'id':'a','tags':[]}"),
        arguments(Flattened.class, "{'name':'a','x':1,'y':2}", "{'name':'a','x':1}"),
        arguments(
            Maybe.class,
            "{'day':'2020-01-02','place':{'x':1,'y':2},'since':'02.01.2020'}",
            "{'place':1}"),
        arguments(
            Snake.class, "{'file_name':'a','line_number':1}", "{'fileName':'a','lineNumber':1}"),
        arguments(Ignoring.class, "{'kept':'a'}", "{'kept':'a','derived':'b'}"),
        arguments(
            Narrowed.class,
            "{'flat':{'x':1},'whole':{'x':1,'y':2}}",
            "{'flat':{'x':1},'whole':{'x':1}}"),
        arguments(
            Setters.class, "{'heading':'a','count':1}", "{'heading':'a','count':1,'computed':[]}"),
        arguments(Created.class, "{'a':1}", "{'b':'x'}"),
        arguments(Built.class, "{'size':1}", "{}"),
        arguments(Values.class, "{'id':'a','tags':['b']}", "{'id':{'text':'a'},'tags':['b']}"),
        arguments(
            Unwrapping.class, "{'name':'a','at_x':1,'at_y':2}", "{'name':'a','at':{'x':1,'y':2}}"),
        arguments(Open.class, "{'name':'a','more':1}", "{'name':'a','more':'x'}"),
        arguments(
            Node.class,
            "{'kind':'fork','parts':[{'kind':'leaf','weight':1}],'spare':{'kind':'leaf','weight':2}}",
            "{'kind':'fork','parts':[{'weight':1}]}"),
        arguments(
            Pet[].class, "[{'Cat':{'lives':9}},{'Dog':{'name':'a'}}]", "[{'Cat':{'name':'a'}}]"),
        arguments(Vote.class, "{'blame':'a'}", "{'other':'a'}"),
        arguments(
            Enums.class,
            "{'coded':7,'shaped':'ROUND','counts':{'veryHigh':1}}",
            "{'coded':7,'shaped':'ROUND','counts':{'VERY_HIGH':1}}"),
        arguments(Range.class, "[1,'a']", "['a',1]"),
        arguments(
            Converted.class,
            "{'day':'2020-01-02','lengths':['abc'],'place':{'x':1,'y':2}}",
            "{'day':'2020-01-02','lengths':[],'place':3}"),
        arguments(Insisting.class, "{'given':null,'notNull':'a'}", "{'notNull':'a'}"),
        arguments(Insisting.class, "{'given':'a','notNull':'a'}", "{'given':'a','notNull':null}"),
        arguments(Parent.class, "{'children':[{'name':'a'}]}", "{'children':[{}]}"),
        arguments(
            Plain.class,
            "{'point':{'item':{'x':1,'y':2}},'text':{'item':'a'},'data':'AQI=','letter':'a','flags':{'1':true}}",
            "{'point':{'item':{'x':1,'y':2}},'text':{'item':'a'},'data':'AQI=','letter':'a','flags':{'x':true}}"),
        arguments(
            Chain.class,
            "{'next':{'next':null,'level':null},'level':'veryHigh'}",
            "{'next':{'level':'x'}}"));
  }

  private <T> TypedResult<T> typed(Class<T> type, String answer) throws InterruptedException {
    TypedTurn<T> turn = agent().build().start("question", type);
    answer(turn, cli(), answer.replace('\'', '"'));
    return turn.result();
  }

  @ParameterizedTest
  @MethodSource("classes")
  void theSchemaAgreesWithJackson(Class<?> type, String readable, String wrong) throws Exception {
    assertThat(typed(type, readable).value()).isInstanceOf(type);
    assertThatThrownBy(typed(type, wrong)::value).hasMessageContaining("does not match the schema");
  }

  @Test
  void propertiesKeepTheirDeclaredOrderAndAnOptionalEnumStaysOneType() throws Exception {
    typed(Setters.class, "{}");
    typed(Chain.class, "{}");

    assertThat(engine.planned.get(0).schema().orElseThrow().get("properties").fields().keySet())
        .containsExactly("heading", "note", "count");
    assertThat(
            engine
                .planned
                .get(1)
                .schema()
                .orElseThrow()
                .get("properties")
                .toString()
                .replace('"', '\''))
        .isEqualTo(
            "{'next':{'anyOf':[{'$ref':'#'},{'type':'null'}],'description':'The rest'},"
                + "'level':{'type':['string','null'],'enum':['veryHigh',null]}}");
  }
}
