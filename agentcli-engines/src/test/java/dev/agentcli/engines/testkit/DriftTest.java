package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DriftTest {
  private static final String BEFORE =
      """
      {"fixture":1,"version":"1.0"}
      {"probe":["--help"]}
      {"out":"  --json\\n  --old\\n"}
      {"exit":0}
      {"turn":["run","--agent=a1"]}
      {"at":5,"out":{"type":"done","id":"a1","usage":{"tokens":5}}}
      {"exit":0}
      """;

  @Test
  void idsTimesAndCountsAreNoDrift() {
    assertThat(Drift.between(BEFORE, BEFORE.replace("a1", "b2").replace("5", "71"))).isEmpty();
  }

  @Test
  void versionFlagsAndFieldsAre() {
    String after =
        BEFORE
            .replace("1.0", "1.1")
            .replace("  --old\\n", "")
            .replace("\"tokens\":5", "\"tokens\":\"5\"");

    assertThat(Drift.between(BEFORE, after))
        .containsExactlyInAnyOrder(
            "- version \"1.0\"",
            "+ version \"1.1\"",
            "- --help prints --old",
            "- turn prints done .usage.tokens: number",
            "+ turn prints done .usage.tokens: text");
  }
}
