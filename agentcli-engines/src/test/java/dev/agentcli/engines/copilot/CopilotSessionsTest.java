package dev.agentcli.engines.copilot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.engines.common.plan.Yaml;
import java.util.List;
import org.junit.jupiter.api.Test;

class CopilotSessionsTest {
  @Test
  void eachFormOfAScalarIsRead() {
    List<String> yaml =
        """
        plain: /a b/ö
        single: 'it''s: so'
        double: "a\\n\\"b\\""
        block: |-
          one
          cwd: two
        folded: >-
          one
          two
        """
            .lines()
            .toList();

    assertThat(List.of("plain", "single", "double", "block", "folded", "cwd"))
        .map(key -> Yaml.scalar(yaml, key))
        .containsExactly("/a b/ö", "it's: so", "a\n\"b\"", "one\ncwd: two", "one two", "");
  }
}
