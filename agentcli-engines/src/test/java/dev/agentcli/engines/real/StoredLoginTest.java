package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Most users sign in, and have no key. That takes other paths through each CLI. */
@Tag("real")
class StoredLoginTest {
  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
  void aConfinedTurnAsksTheVendorAsTheUser(PinnedCli cli) throws Exception {
    try (StoredLogin login = new StoredLogin(cli)) {
      login.bench.model.fallback(Reply.text("Signed in."));
      List<Event> events = new ArrayList<>();

      TurnResult result = login.agent().build().run(Prompt.of("Who is asking?"), events::add);

      assertThat(result.failure()).as("after %s", login.vendor.requests()).isEmpty();
      assertThat(result.text()).isEqualTo("Signed in.");
      assertThat(login.bench.modelSaw("Who is asking?")).isTrue();
      assertThat(login.vendor.modelCalls())
          .isNotEmpty()
          .allSatisfy(
              call -> {
                assertThat(call.host()).isEqualTo(vendorOf(cli));
                assertThat(call.headers()).containsEntry("authorization", "Bearer " + login.token);
              });
      assertThat(result.toJson() + " " + events).doesNotContain(login.token);
    }
  }

  private static String vendorOf(PinnedCli cli) {
    return switch (cli) {
      case CLAUDE -> "api.anthropic.com";
      case CODEX, OPENCODE_1, OPENCODE_2 -> "chatgpt.com";
      case COPILOT -> "api.githubcopilot.com";
      case GEMINI -> "cloudcode-pa.googleapis.com";
    };
  }
}
