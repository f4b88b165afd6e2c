package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.real.PinnedCli;
import dev.agentcli.spi.Installation;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Records the bundled fixtures anew and writes what drifted. {@code .ci/record} runs it; its name
 * keeps it out of every test tier.
 */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class RecordFixtures {
  private static final Path FIXTURES =
      Path.of("../agentcli-testkit/src/main/resources/dev/agentcli/testkit/fixtures");

  private static final List<String> drift = new ArrayList<>();

  @TempDir Path temp;

  @Test
  void all() throws IOException {
    for (PinnedCli cli : PinnedCli.selected().toList()) {
      String twoWay = cli.prefix() + (hasTwoProtocols(cli) ? "/two-way" : "");
      for (String name : Fixture.BUNDLED) {
        Scenario scenario = Scenario.named(name);
        drift.addAll(replace(cli.prefix(), name, recorded(cli, scenario, true)));
        if (hasTwoProtocols(cli)) {
          drift.addAll(replace(twoWay, name, recorded(cli, scenario.streamed(), false)));
        }
      }
      drift.addAll(replace(twoWay, "approvals", conversation(cli)));
    }
    for (String name : Fixture.BUNDLED) {
      drift.addAll(replace("antigravity", name, authored(Scenario.named(name))));
    }
  }

  private static boolean hasTwoProtocols(PinnedCli cli) {
    return cli != PinnedCli.CLAUDE && !cli.speaksOnlyAcp();
  }

  @AfterAll
  static void report() throws IOException {
    Files.write(Path.of("target/drift.txt"), drift.isEmpty() ? List.of("Nothing drifted.") : drift);
  }

  private String recorded(PinnedCli cli, Scenario scenario, boolean oneWay) throws IOException {
    try (RealSide real = new RealSide(cli, Files.createTempDirectory(temp, cli.prefix()))) {
      Agent.Builder builder =
          scenario.options().apply(real.agent().directory(real.freshRepository()));
      if (oneWay
          && cli == PinnedCli.OPENCODE_1
          && builder.build().access() == Access.WORKSPACE_WRITE) {
        // That level takes the two-way protocol there.
        builder.access(Access.FULL);
      }
      if (oneWay && hasTwoProtocols(cli)) {
        Path folder = Files.createTempDirectory(temp, "exec");
        Files.writeString(
            folder.resolve(Installation.PROTOCOL_FILE), cli == PinnedCli.CODEX ? "exec" : "run");
        builder.executable(
            Files.createSymbolicLink(folder.resolve(cli.engine()), cli.executable()));
      }
      scenario.real().accept(real);
      return record(builder, agent -> agent.run(scenario.prompt()));
    }
  }

  private String conversation(PinnedCli cli) throws IOException {
    try (RealSide real = new RealSide(cli, Files.createTempDirectory(temp, cli.prefix()))) {
      Scenario first = Scenario.allowed();
      Scenario second = Scenario.declined();
      Agent.Builder builder = first.options().apply(real.agent().directory(real.freshRepository()));
      // At a confined level these run commands through the host's server, which is not recorded.
      boolean ownShell = cli.speaksOnlyAcp();
      return record(
          ownShell ? builder.access(Access.AS_CONFIGURED) : builder,
          agent -> {
            try (Conversation chat = agent.open()) {
              first.real().accept(real);
              chat.run(first.prompt());
              if (ownShell) {
                real.model.enqueue(Reply.shell("touch new.txt"), Reply.text("I may not."));
              } else {
                second.real().accept(real);
              }
              return chat.run(second.prompt());
            }
          });
    }
  }

  // Antigravity cannot be installed, so its fixtures are what the fake says, and are labelled so.
  private String authored(Scenario scenario) throws IOException {
    try (FakeAgent fake = FakeAgent.of("antigravity")) {
      scenario.fake().accept(fake.next());
      Path directory = RealSide.repository(Files.createTempDirectory(temp, "agy"));
      return record(
              scenario.options().apply(fake.agent().directory(directory)),
              agent -> agent.run(scenario.prompt()))
          .replaceFirst("\"origin\":\"recorded\"", "\"origin\":\"authored\"");
    }
  }

  private String record(Agent.Builder builder, Function<Agent, TurnResult> turns)
      throws IOException {
    Recorder recorder = new Recorder();
    Agent agent = builder.launcher(recorder).build();
    Path file = temp.resolve("fixture.jsonl");
    recorder.fixture(agent, turns.apply(agent)).write(file);
    String text = Files.readString(file);
    assertThat(text).doesNotContain(ScriptedHome.API_KEY, temp.toString());
    return text;
  }

  private static List<String> replace(String folder, String name, String text) throws IOException {
    Path file = FIXTURES.resolve(folder).resolve(name + ".jsonl");
    List<String> changes =
        Files.exists(file) ? Drift.between(Files.readString(file), text) : List.of("new");
    // Ids and times differ on every run, and are no reason to touch a file.
    if (!changes.isEmpty()) {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    }
    return changes.stream().map(change -> folder + "/" + name + ": " + change).toList();
  }
}
