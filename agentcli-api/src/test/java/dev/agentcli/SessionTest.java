package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SessionTest {
  /** Written by the first release. It must open for ever. */
  private static final String FORMAT_1 =
      "agentcli1.eyJlbmdpbmUiOiJjb2RleCIsImlkIjoidGhyZWFkLTEiLCJkaXJlY3RvcnkiOiIvcmVwby9hIGIiLCJ1c2FnZSI6eyJpbnB1dCI6NjAsImNhY2hlZCI6NDAsIndyaXR0ZW4iOm51bGwsIm91dHB1dCI6MTUsInJlYXNvbmluZyI6NSwiY29zdCI6IjAuMDE0MCIsInBhcnRpYWwiOmZhbHNlfX0";

  @Test
  void aStoredTokenOpensWholeHoweverItWasSaved() {
    Usage usage =
        new Usage(
            OptionalLong.of(60),
            OptionalLong.of(40),
            OptionalLong.empty(),
            OptionalLong.of(15),
            OptionalLong.of(5),
            Optional.of(new BigDecimal("0.0140")),
            false);
    Session session = new Session("codex", "thread-1", Optional.of(Path.of("/repo/a b")), usage);

    assertThat(Session.parse(FORMAT_1)).isEqualTo(session);
    assertThat(Session.parse("\uFEFF" + FORMAT_1 + "\r\n\r\n")).isEqualTo(session);
  }

  @Property(seed = "1", tries = 200)
  void anySessionSurvivesItsToken(@ForAll String text, @ForAll long tokens) {
    Session session =
        new Session(
            "acme",
            "s" + text.replaceAll("\\p{Cc}", ""),
            Optional.empty(),
            Usage.of(tokens, 1).asPartial());
    assertThat(session.token()).matches("[\\w.-]+");
    assertThat(Session.parse(session.token())).isEqualTo(session);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1E999999999", "1E-999999999"})
  void aCostThatCouldNotBeAddedToIsRefused(String cost) {
    Json content = Json.object("id", "s", "usage", Json.object("cost", cost));
    String token =
        "agentcli1." + Base64.getUrlEncoder().encodeToString(content.toString().getBytes(UTF_8));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Session.parse(token))
        .withMessageContaining("damaged");
  }

  @Test
  void aTokenThatWouldNotOpenAfterItIsStoredAgainIsRefused() {
    for (String content :
        List.of(
            "{\"id\":\"\\ud861\"}",
            "{\"id\":\"s\",\"engine\":\"\\ud861\"}",
            "{\"id\":\"s\",\"usage\":{\"cost\":\"" + "1".repeat(998) + "E1\"}}")) {
      String token = "agentcli1." + Base64.getUrlEncoder().encodeToString(content.getBytes(UTF_8));

      assertThatIllegalArgumentException()
          .isThrownBy(() -> Session.parse(token))
          .withMessageContaining("damaged");
    }
  }

  @Test
  void aBadTokenSaysWhatIsWrong() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Session.parse("thread-1"))
        .withMessageContaining("Not a session token");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Session.parse(FORMAT_1.substring(0, 60)))
        .withMessageContaining("cut short");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Session.parse("agentcli2.e30"))
        .withMessageContaining("later agentcli");
    assertThatIllegalArgumentException().isThrownBy(() -> Session.of("acme", "--last"));
  }
}
