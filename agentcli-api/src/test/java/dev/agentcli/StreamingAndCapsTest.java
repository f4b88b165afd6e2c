package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamingAndCapsTest extends TwoWayFixture {
  @Property(seed = "1", tries = 200)
  void deltasAddUpToTheirMessageOrAreVoided(@ForAll Random random) throws Exception {
    directory = Path.of(System.getProperty("java.io.tmpdir"));
    Turn turn = agent().streaming(true).build().start("question");
    Puppet cli = cli();
    List<String> expected = new ArrayList<>();
    for (int i = random.nextInt(12); i > 0; i--) {
      String type = List.of("delta", "delta", "text", "retry").get(random.nextInt(4));
      String text = List.of("a", "ab", "aab", "").get(random.nextInt(4));
      cli.prints(type, "text", text);
      if (type.equals("text") && !text.isEmpty()) {
        expected.add(text);
      }
    }
    expected.add("last");
    cli.prints("text", "text", "last");
    cli.prints("done");

    Map<String, String> open = new HashMap<>();
    List<String> messages = new ArrayList<>();
    for (Event event : turn.events()) {
      if (event instanceof Event.TextDelta delta) {
        open.merge(delta.id(), delta.text(), String::concat);
      } else if (event instanceof Event.Message message) {
        assertThat(open.remove(message.id())).isEqualTo(message.text());
        messages.add(message.text());
      } else if (event instanceof Event.TextDiscarded discarded) {
        assertThat(open.remove(discarded.id())).isNotNull();
      } else {
        assertThat(open).as("deltas left after a retry").isEmpty();
      }
    }
    assertThat(open).isEmpty();
    assertThat(messages).isEqualTo(expected);
  }

  @Test
  void deltasThatNobodyAskedForAreOnlyPartialText() throws Exception {
    Turn turn = agent().build().start("question");
    cli().prints("delta", "text", "Half").exits(1);

    assertThat(turn.events()).isEmpty();
    assertThat(turn.result().partialText()).isEqualTo("Half");
  }

  @ParameterizedTest
  @CsvSource({
    "100, 0.5, 2, COMPLETED",
    "101, 0.5, 2, 100 tokens",
    "100, 0.51, 2, $0.5",
    "100, 0.5, 3, 2 steps"
  })
  void aCapEndsTheTurnOnlyWhenPassedAndKeepsTextAndSession(
      int tokens, BigDecimal cost, int tools, String ending) throws Exception {
    Turn turn =
        agent().maxTokens(100).maxCost(new BigDecimal("0.5")).maxSteps(2).build().start("question");
    Puppet cli = cli().prints("start", "id", "s1").prints("text", "text", "So far");
    IntStream.range(0, tools).forEach(i -> cli.prints("tool", "id", "t" + i));
    cli.prints("usage", "tokens", tokens, "cost", cost).prints("done");

    TurnResult result = turn.result();
    assertThat(result.toString()).contains(ending);
    assertThat(result.failure().map(Failure::kind).orElse(Failure.Kind.LIMIT_REACHED))
        .isEqualTo(Failure.Kind.LIMIT_REACHED);
    assertThat(result.partialText()).isEqualTo("So far");
    assertThat(result.session()).isPresent();
  }
}
