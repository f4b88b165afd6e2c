package dev.agentcli.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Event;
import dev.agentcli.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ChatTurnTest {
  @Test
  void aStreamHasNoSubagentsTextAndDoesNotRepeatItselfAfterARetry() {
    List<String> pieces = new ArrayList<>();
    ChatTurn.Text text = new ChatTurn.Text(pieces::add);

    text.accept(new Event.TextDelta("1", "Aside", Optional.of("task"), Json.MISSING));
    text.accept(new Event.TextDelta("2", "Half", Optional.empty(), Json.MISSING));
    text.accept(new Event.TextDiscarded("2", Optional.empty(), Json.MISSING));

    assertThatThrownBy(
            () -> text.accept(new Event.TextDelta("3", "Half", Optional.empty(), Json.MISSING)))
        .hasMessageContaining("broke off");
    assertThat(pieces).containsExactly("Half");
  }
}
