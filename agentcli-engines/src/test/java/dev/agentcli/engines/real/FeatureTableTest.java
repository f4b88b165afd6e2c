package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The table in the docs is what the engines declare. Antigravity's column is the fake's. */
@Tag("real")
class FeatureTableTest {
  @Test
  void theDocsHaveTheDeclaredCapabilities(@TempDir Path home) throws IOException {
    Map<String, Set<Capability>> columns = new LinkedHashMap<>();
    for (String title :
        List.of("Claude", "Codex", "OpenCode 1", "OpenCode 2", "Copilot", "Gemini")) {
      String prefix = title.toLowerCase(Locale.ROOT).replace(" ", "");
      String engine = prefix.replaceAll("\\d", "");
      Agent agent =
          Agent.builder(engine)
              .executable(
                  Path.of(
                      System.getProperty("agentcli.clis"), prefix, "node_modules", ".bin", engine))
              .cleanEnvironment()
              .environment("HOME", Files.createDirectory(home.resolve(prefix)).toString())
              .build();
      columns.put(title, agent.status().capabilities());
    }
    try (FakeAgent fake = FakeAgent.of("antigravity")) {
      columns.put("Antigravity", fake.agent().build().status().capabilities());
    }

    StringBuilder table =
        new StringBuilder(
            "| Capability | "
                + String.join(" | ", columns.keySet())
                + " |\n"
                + "|---".repeat(columns.size() + 1)
                + "|\n");
    for (Capability capability : Capability.values()) {
      table.append("| `").append(capability).append("` |");
      columns
          .values()
          .forEach(offered -> table.append(offered.contains(capability) ? " yes |" : " |"));
      table.append('\n');
    }
    assertThat(Files.readString(Path.of("../docs/engines.md")))
        .withFailMessage("The table in docs/engines.md should be:%n%s", table)
        .contains(table);
  }
}
