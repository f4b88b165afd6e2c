package dev.agentcli.engines.common.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WildcardsTest {
  @Property(seed = "7", tries = 500)
  void aCommandsPatternMatchesAsItsRegularExpressionDoes(
      @ForAll @Chars({'a', 'b', '*'}) @StringLength(max = 6) String pattern,
      @ForAll @Chars({'a', 'b'}) @StringLength(max = 8) String text) {
    assertThat(Wildcards.ofCommand(pattern).matches(text))
        .isEqualTo(text.matches(pattern.replace("*", ".*")));
  }

  @ParameterizedTest
  @CsvSource({
    "**/*.pem, a/b/KEY.PEM, true",
    "*.pem, a/key.pem, false",
    "*/keys, a/keys/deep/one, true",
    "**/k?y[0-9x], key7, true",
    "key[!0-9], key7, false",
    "a\\*, ab, false",
    "a/**/z, a/z, true"
  })
  void aPathsPatternCoversWhatIsUnderIt(String pattern, String path, boolean covered) {
    assertThat(Wildcards.ofPathsUnder(List.of(pattern.split("/"))).test(List.of(path.split("/"))))
        .isEqualTo(covered);
  }

  @Test
  void manyStarsEnd() {
    assertThat(Wildcards.ofCommand("*a".repeat(200) + "b").matches("a".repeat(2000))).isFalse();
  }
}
