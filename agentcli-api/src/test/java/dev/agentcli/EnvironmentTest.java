package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What agentcli changes in a CLI's proxy variables and PATH. */
@DisabledOnOs(OS.WINDOWS)
class EnvironmentTest {
  private final Puppet.Launcher launcher = new Puppet.Launcher();
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          HTTP_PROXY  | ''        | ''  | localhost,127.0.0.1,::1   | localhost,127.0.0.1,::1
          https_proxy | a         | ''  | a,localhost,127.0.0.1,::1 | a,localhost,127.0.0.1,::1
          ALL_PROXY   | 127.0.0.1 | b   | 127.0.0.1,localhost,::1   | b,localhost,127.0.0.1,::1
          HTTPS_PROXY | ''        | *   | *                         | *
          OTHER       | a         | ''  | a                         | ''
          """)
  void loopbackIsExemptFromAProxyAndTheUsersExemptionsStay(
      String proxy, String upper, String lower, String upperSent, String lowerSent)
      throws Exception {
    Agent.Builder agent =
        agent()
            .environment(proxy, "http://proxy.example:3128")
            .environment("NO_PROXY", upper)
            .environment("no_proxy", lower);

    assertThat(variables(agent))
        .containsEntry("NO_PROXY", upperSent)
        .containsEntry("no_proxy", lowerSent);
  }

  @Test
  void aScriptRunsOnTheNodeThatInstalledItUnlessThePathChoseAnother() throws Exception {
    Path script = program("shared/acme", "#!/usr/bin/env node\n");
    Path binary = program("shared/native", "\177ELF");
    Path managed = program("v22.1.0/bin/acme", "#!/usr/bin/env node\n");
    Path alone = program("alone/acme", "#!/usr/bin/env node\n");
    for (String place : new String[] {"old", "shared", "v22.1.0/bin"}) {
      program(place + "/node", "");
    }

    assertThat(path(script, "/tools:/old")).isEqualTo("/tools:/shared:/old");
    assertThat(path(managed, "/old:/v22.1.0/bin")).isEqualTo("/v22.1.0/bin:/old");
    assertThat(path(script, "/old:/shared")).isEqualTo("/old:/shared");
    assertThat(path(binary, "/old")).isEqualTo("/old:/shared");
    assertThat(path(alone, "/old")).isEqualTo("/old:/alone");
  }

  /** The entries of both paths are under the test's folder. */
  private String path(Path executable, String given) throws InterruptedException {
    String path = folder + given.replace(":", ":" + folder);
    return variables(agent().executable(executable).environment("PATH", path))
        .get("PATH")
        .replace(folder.toString(), "");
  }

  private Path program(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
    return file;
  }

  private Agent.Builder agent() {
    return Agent.builder(Puppet.engine().build()).launcher(launcher).cleanEnvironment();
  }

  private Map<String, String> variables(Agent.Builder agent) throws InterruptedException {
    agent.directory(folder).build().start("question").close();
    return launcher.next().command.variables();
  }
}
