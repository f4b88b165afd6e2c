package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What Codex's app-server is asked for. */
class CodexRequestsTest {
  @TempDir Path directory;

  private final CodexPeer peer =
      new CodexPeer(
          codex -> {
            codex.open("never");
            codex.await("turn/start");
            codex.exit();
          });

  private Json sent(String method) {
    return peer.received().stream()
        .filter(message -> message.string("method").equals(method))
        .findFirst()
        .orElseThrow()
        .get("params");
  }

  enum Severity {
    LOW,
    HIGH
  }

  record Finding(Optional<Severity> severity) {}

  @Test
  void anOptionalEnumStaysStrict() {
    peer.agent().build().run("Go", Finding.class);

    Json schema = sent("turn/start").get("outputSchema");
    assertThat(schema.list("required")).containsExactly(Json.of("severity"));
    assertThat(schema.get("properties").get("severity").get("enum"))
        .isEqualTo(Json.parse("[\"LOW\",\"HIGH\",null]"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void instructionsBehindALinkThatDiffersForEachProcessAreNotLoaded() throws IOException {
    Files.createSymbolicLink(directory.resolve("AGENTS.md"), Path.of("/proc/self/cwd/../private"));

    assertThat(peer.agent().directory(directory).build().run("Go").warnings())
        .anyMatch(warning -> warning.contains("AGENTS.md (it leads out"));
    assertThat(sent("thread/start").get("config").integer("project_doc_max_bytes")).hasValue(0);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aNestedRepositoryIsGuardedWhereOnlyCodexsSandboxCanWrite() throws IOException {
    Path nested = Files.createDirectories(directory.resolve("inner/.git")).toRealPath();
    peer.sandbox = Optional.of(new UnusedSandbox(false));

    peer.agent()
        .directory(directory)
        .access(Access.WORKSPACE_WRITE)
        .allowCommand("make")
        .build()
        .run("Go");

    Json paths = sent("thread/start").get("config").get("permissions.agentcli").get("filesystem");
    assertThat(paths.string(nested.toString())).isEqualTo("read");
  }
}
