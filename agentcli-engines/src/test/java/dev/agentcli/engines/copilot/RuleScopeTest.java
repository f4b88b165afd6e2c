package dev.agentcli.engines.copilot;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RuleScopeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          applyTo: '**/*.java'                  | A.java      | true
          applyTo: '**/*.java'                  | a/b/A.java  | true
          applyTo: '**/*.java'                  | a/A.kt      | false
          applyTo: "docs/*.md, **/*.{ts,tsx}"   | a/b.tsx     | true
          applyTo: "docs/*.md, **/*.{ts,tsx}"   | docs/a/b.md | false
          paths: ["a/**", "b/**"]               | b/c         | true
          paths:~  - "a/**"~  - b/**~name: c/** | b/c         | true
          paths:~  - "a/**"~  - b/**~name: c/** | c/d         | false
          applyTo: '{a'                         | b           | true
          name: none                            | b           | true
          """)
  void aRuleCoversTheFilesThatItsHeaderNames(String header, String file, boolean covered) {
    String rule = ("---~" + header + "~---~applyTo: **").replace("~", "\r\n");
    assertThat(RuleScope.of(rule).covers(Path.of(file))).isEqualTo(covered);
  }
}
