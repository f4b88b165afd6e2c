package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import dev.agentcli.testkit.ScriptedHome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Records the bundled fixtures anew and writes what drifted. {@code .ci/record} runs it; its name
 * keeps it out of every test tier.
 */
class RecordFixtures {
  private static final Path FIXTURES =
      Path.of("../agentcli-testkit/src/main/resources/dev/agentcli/testkit/fixtures");

  @TempDir Path temp;

  @Test
  void record() throws IOException {
    List<String> drift = new ArrayList<>();
    for (Scenario scenario : Scenario.all()) {
      if (Fixture.BUNDLED.contains(scenario.name())) {
        for (String cli : RealCli.ALL) {
          drift.addAll(replace(cli, scenario, recorded(cli, scenario)));
        }
        drift.addAll(replace("antigravity", scenario, authored(scenario)));
      }
    }
    Files.write(Path.of("target/drift.txt"), drift.isEmpty() ? List.of("Nothing drifted.") : drift);
  }

  private String recorded(String cli, Scenario scenario) throws IOException {
    try (RealCli real = new RealCli(cli, Files.createTempDirectory(temp, cli))) {
      Path directory = real.freshRepository();
      scenario.real().accept(real);
      return record(real.agent().directory(directory), scenario);
    }
  }

  // Antigravity cannot be installed, so its fixtures are what the fake says, and are labelled so.
  private String authored(Scenario scenario) throws IOException {
    try (FakeAgent fake = FakeAgent.of("antigravity")) {
      scenario.fake().accept(fake.next());
      Path directory = RealCli.repository(Files.createTempDirectory(temp, "agy"));
      return record(fake.agent().directory(directory), scenario)
          .replaceFirst("\"origin\":\"recorded\"", "\"origin\":\"authored\"");
    }
  }

  private String record(Agent.Builder builder, Scenario scenario) throws IOException {
    Recorder recorder = new Recorder();
    Agent agent = builder.access(scenario.access()).launcher(recorder).build();
    Path file = temp.resolve("fixture.jsonl");
    recorder.fixture(agent, agent.run(scenario.prompt())).write(file);
    String text = Files.readString(file);
    assertThat(text).doesNotContain(ScriptedHome.API_KEY, temp.toString());
    return text;
  }

  private static List<String> replace(String cli, Scenario scenario, String text)
      throws IOException {
    Path file = FIXTURES.resolve(cli).resolve(scenario.name() + ".jsonl");
    List<String> changes =
        Files.exists(file) ? Drift.between(Files.readString(file), text) : List.of("new");
    // Ids and times differ on every run, and are no reason to touch a file.
    if (!changes.isEmpty()) {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    }
    return changes.stream().map(change -> cli + "/" + scenario + ": " + change).toList();
  }
}
