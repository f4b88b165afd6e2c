package dev.agentcli.cli;

import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "demo",
    description = "Replays a turn of each engine. It needs no installed agent, and looks for none.")
final class DemoCommand implements Callable<Integer> {
  private final Console console;

  DemoCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws IOException {
    Path directory = Files.createTempDirectory("agentcli-demo-");
    try {
      Signals.turnStarts();
      for (String cli :
          List.of(
              "claude", "codex", "opencode1", "opencode2", "copilot", "gemini", "antigravity")) {
        int exitCode = RunCommand.exitCode(replay(cli, directory));
        if (exitCode != 0) {
          return exitCode;
        }
      }
      return 0;
    } finally {
      Files.delete(directory);
    }
  }

  private TurnResult replay(String cli, Path directory) {
    Fixture fixture = Fixture.bundled(cli, "demo");
    String origin =
        fixture.isAuthored()
            ? "an authored fixture"
            : "recorded from the real CLI with a scripted model";
    try (FakeAgent fake = FakeAgent.of(cli)) {
      console.out().printf("== %s %s (%s)%n", fake.engine(), fixture.cliVersion(), origin);
      fake.next().replays(fixture);
      TurnResult result =
          Progress.show(
              fake.agent().directory(directory).build(),
              Prompt.of("Why does add(2, 2) return 0?"),
              console);
      console.out().println();
      return result;
    }
  }
}
