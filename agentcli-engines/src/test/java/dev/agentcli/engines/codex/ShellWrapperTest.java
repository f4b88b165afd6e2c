package dev.agentcli.engines.codex;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellWrapperTest {
  @Test
  void theSystemShellsScriptIsUnquoted() {
    assertThat(ShellWrapper.strip("/bin/zsh -lc 'mvn test'")).isEqualTo("mvn test");
    assertThat(ShellWrapper.strip("/usr/bin/sh -c pwd")).isEqualTo("pwd");
    assertThat(ShellWrapper.strip("/bin/bash -lc \"echo \\\"it's\\\" \"'$x `a` '\"\\\\\"'!\nb'"))
        .isEqualTo("echo \"it's\" $x `a` \\!\nb");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "./bash -lc 'mvn test'",
        "/work/bin/bash -lc 'mvn test'",
        "/bin/bash -lc mvn test",
        "/bin/bash -lc 'mvn test' more",
        "/bin/bash --rcfile x -lc 'mvn test'",
        "/bin/bash -lc 'mvn test"
      })
  void anythingElseStaysWhole(String line) {
    assertThat(ShellWrapper.strip(line)).isEqualTo(line);
  }
}
