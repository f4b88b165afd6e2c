package dev.agentcli.testkit.internal.record;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReportFilesTest {
  @Test
  void anOutlineKeepsLayoutNumbersAndReasons() {
    String report =
        """
        {
          "host.name": "laptop", "parts": [{"text":"sk-\\"$1"}, {"text":"{\\"a\\":1}"}],
          "finishReason": "MAX_TOKENS", "finish_reasons": ["length", "/home/me"], "tokens": 5
        }
        """;

    assertThat(ReportFiles.outline(report))
        .isEqualTo(
            """
            {
              "host.name": "", "parts": [{"text":""}, {"text":"{}"}],
              "finishReason": "MAX_TOKENS", "finish_reasons": ["length", ""], "tokens": 5
            }
            """);
  }
}
