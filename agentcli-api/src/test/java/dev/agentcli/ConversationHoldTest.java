package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a conversation holds between its turns, and after them. */
class ConversationHoldTest extends TwoWayFixture {
  @AfterEach
  void nothingStaysHeld() {
    assertThat(Hold.all()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"READ_ONLY", "WORKSPACE_WRITE"})
  void aProcessThatSurvivesTheCloseKeepsADirectoryThatItCanWrite(Access level) throws Exception {
    Conversation chat = agent().access(level).build().open();
    Puppet cli = cli();
    answer(chat.start("one"), cli, "1");
    cli.cleanup = Cleanup.unconfirmed(List.of(77L), "not ours to kill");
    chat.close();

    Agent writer = agent().access(Access.WORKSPACE_WRITE).build();
    if (level == Access.WORKSPACE_WRITE) {
      assertThatThrownBy(() -> writer.start("two").close())
          .isInstanceOf(BusyException.class)
          .hasMessageContaining("77");
      cli.cleanup = Cleanup.confirmed();
    }
    assertThat(answer(writer.start("two"), cli(), "2").text()).isEqualTo("2");
  }

  @Test
  void aTurnThatWaitsForTheSessionDoesNotKeepItsConversationFromTheDirectory() throws Exception {
    Session session = Session.of("acme", "s1");
    Agent writer = agent().access(Access.WORKSPACE_WRITE).build();
    Agent patient = writer.toBuilder().waitWhenBusy(Duration.ofMinutes(1)).build();
    Thread waiter = new Thread(() -> patient.run(Prompt.of("later").resuming(session)));
    try (Conversation chat = writer.open(session)) {
      Puppet cli = cli();
      waiter.start();
      while (Stream.of(waiter.getStackTrace())
          .noneMatch(frame -> frame.getMethodName().equals("await"))) {
        Thread.onSpinWait();
      }

      assertThat(answer(chat.start("one"), cli, "1").text()).isEqualTo("1");
    }
    assertThat(cli().prints("done").received.take()).isEqualTo("later");
    waiter.join();
  }
}
