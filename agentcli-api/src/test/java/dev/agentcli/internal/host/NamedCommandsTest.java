package dev.agentcli.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamedCommandsTest {
  private static boolean allows(String arguments, boolean windows) {
    return NamedCommands.allows(List.of(List.of("git", "*")), "git " + arguments, windows);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HEAD~1",
        "HEAD^",
        "HEAD^^2~3",
        "HEAD~2..HEAD^",
        "@~1",
        "HEAD@{1}",
        "@{u}..",
        "v1^{}",
        "HEAD^{tree}",
        "--format=%h",
        "--format=%h%n%an",
        "--format=\"%h %s\"",
        "'^main'",
        "-Dtest=A#b",
        "\"a\\.b\"",
        "'~'",
        "cafe\u0301"
      })
  void whatNoShellExpandsMatches(String arguments) {
    assertThat(allows(arguments, false)).isTrue();
    assertThat(allows(arguments, true)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "~",
        "~root/x",
        "a=~/x",
        "a=b:~",
        "--dir=~",
        "''~",
        "^main",
        "#x",
        "a@{1,2}",
        "a@{1..9}",
        "{a}",
        "a@{$x}",
        "a~$(id)",
        "a^;id",
        "\"a\\\"; id; \"",
        "'a\\' 'b; id; \\'",
        "a?",
        "a[b]",
        "\"!!\""
      })
  void whatAShellMayExpandDoesNot(String arguments) {
    assertThat(allows(arguments, false)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%TOKEN%",
        "%OS:a=b%",
        "--% a",
        "@args",
        "a^\" b\"",
        "'a|b'",
        "'a\u2019; id; \u2018'"
      })
  void whatOnlyWindowsExpandsMatchesElsewhere(String arguments) {
    assertThat(allows(arguments, true)).isFalse();
    assertThat(allows(arguments, false)).isTrue();
  }

  @Test
  void aFixedArgumentIsComparedAsTheProgramGetsIt() {
    List<List<String>> named = List.of(List.of("git", "show", "HEAD~1", "a\\b"));
    assertThat(NamedCommands.allows(named, "git show HEAD~1 \"a\\\\b\"", false)).isTrue();
    assertThat(NamedCommands.allows(named, "git show HEAD~2 'a\\b'", false)).isFalse();
  }
}
