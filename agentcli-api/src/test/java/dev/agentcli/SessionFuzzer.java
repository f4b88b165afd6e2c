package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Base64;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A target of .ci/fuzz: the input, as a token and as the content of one, is refused or gives a
 * session that can be stored again and added to.
 */
public final class SessionFuzzer {
  private static final Usage TURN =
      new Usage(
          OptionalLong.of(100),
          OptionalLong.of(40),
          OptionalLong.of(10),
          OptionalLong.of(20),
          OptionalLong.of(5),
          Optional.of(new BigDecimal("0.0016")),
          false);

  private SessionFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    check(new String(input, UTF_8));
    check("agentcli1." + Base64.getUrlEncoder().withoutPadding().encodeToString(input));
  }

  private static void check(String token) {
    Session session;
    try {
      session = Session.parse(token);
    } catch (IllegalArgumentException refused) {
      return;
    }
    assertThat(Session.parse(session.token())).isEqualTo(session);
    assertThat(session.usage().plus(TURN).hasFigures()).isTrue();
  }
}
