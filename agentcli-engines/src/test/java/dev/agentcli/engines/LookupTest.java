package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.EngineStatus;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.spi.JsonLinesEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Authored folders of version managers. Each node here prints its own version for the CLI's. */
@DisabledOnOs(OS.WINDOWS)
class LookupTest {
  private static final String CLI = "#!/usr/bin/env node\n";

  private Path home;

  @BeforeEach
  void makeAnOldNode(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
    node("system", "16.0.0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".nvm/versions/node/v22.1.0/bin",
        ".local/share/fnm/node-versions/v22.1.0/installation/bin",
        ".local/share/mise/installs/node/22.1.0/bin",
        ".asdf/installs/nodejs/22.1.0/bin",
        ".nodenv/versions/22.1.0/bin"
      })
  void aCliThatIsNotOnThePathRunsOnItsOwnNode(String place) throws IOException {
    node(place, "22.1.0");
    program(place + "/acme", CLI);

    assertThat(status("system").version()).isEqualTo("22.1.0");
  }

  @Test
  void aShimIsPassedByUnlessItCouldStandForSeveral() throws IOException {
    program("mise/shims/acme", "#!/bin/sh\necho 1.0.0\n");
    node("mise/shims", "18.0.0");
    node("mise/installs/node/22.1.0/bin", "22.1.0");
    Path installed = program("mise/installs/node/22.1.0/bin/acme", CLI);
    Files.createSymbolicLink(home.resolve("mise/installs/node/22"), Path.of("22.1.0"));

    assertThat(status("mise/shims").executable()).hasValue(installed);
    assertThat(status("mise/shims").version()).isEqualTo("22.1.0");

    program("mise/installs/node/24.0.0/bin/acme", CLI);
    assertThat(status("mise/shims").version()).isEqualTo("1.0.0");
  }

  @Test
  void voltasCliRunsOnTheNodeThatItPinned() throws IOException {
    Path shim = program(".volta/bin/volta-shim", "#!/bin/sh\necho 1.0.0\n");
    Files.createSymbolicLink(shim.resolveSibling("acme"), shim);
    Files.createSymbolicLink(shim.resolveSibling("node"), shim);
    program(".volta/tools/image/packages/@acme/cli/bin/acme", CLI);
    node(".volta/tools/image/node/22.1.0/bin", "22.1.0");
    program(
        ".volta/tools/user/bins/acme.json",
        "{\"package\": \"@acme/cli\", \"platform\": {\"node\": \"22.1.0\"}}");

    assertThat(status(".volta/bin").version()).isEqualTo("22.1.0");
  }

  private EngineStatus status(String path) {
    return Agent.builder(
            JsonLinesEngine.builder("acme")
                .installPlaces(InstallPlaces.including().toArray(String[]::new))
                .version("--version")
                .access(Access.READ_ONLY)
                .on("end", (record, out) -> out.completed())
                .build())
        .cleanEnvironment()
        .environment("HOME", home.toString())
        .environment("PATH", home.resolve(path).toString())
        .build()
        .status();
  }

  private void node(String folder, String version) throws IOException {
    program(folder + "/node", "#!/bin/sh\necho " + version + "\n");
  }

  private Path program(String name, String text) throws IOException {
    Path file = home.resolve(name);
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
    return file;
  }
}
