package dev.agentcli.engines.testkit;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Engines;
import dev.agentcli.Json;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.EngineContract;
import dev.agentcli.testkit.Fixture;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

@ParameterizedClass
@CsvSource({
  "claude,false",
  "codex,false",
  "codex,true",
  "opencode1,false",
  "opencode1,true",
  "opencode2,false",
  "opencode2,true",
  "antigravity,false",
  "copilot,false",
  "gemini,false"
})
class BuiltInContractTest extends EngineContract {
  private final String cli;
  private final String id;
  private final boolean twoWay;

  BuiltInContractTest(String cli, boolean twoWay) {
    this.cli = cli;
    this.twoWay = twoWay;
    id = cli.replaceAll("\\d", "");
  }

  @Override
  protected Engine engine() {
    return Engines.load().engine(id);
  }

  @Override
  protected List<Fixture> recordings() {
    return Stream.of("demo", "rate-limited")
        .map(name -> twoWay ? Fixture.bundledTwoWay(cli, name) : Fixture.bundled(cli, name))
        .toList();
  }

  @Override
  protected Agent.Builder configure(Agent.Builder builder) {
    return builder.streaming(twoWay);
  }

  // Copilot asks about each access outside its directory.
  @Override
  protected boolean keepsItself(Capability capability) {
    return cli.equals("copilot") && capability == Capability.EXTRA_DIRECTORIES;
  }

  // Codex and `opencode run` have no commands, and Claude Code and Antigravity are told to run
  // none.
  @Override
  protected boolean takesCommandsAsText() {
    return id.matches("claude|codex|antigravity") || (id.equals("opencode") && !twoWay);
  }

  // Some builds of OpenCode leave out the last step_finish, and the plugin's report of the model
  // can follow the last text. Claude Code goes on after its result.
  @Override
  protected boolean mayEndTurn(Json record) {
    if (id.equals("opencode")) {
      return record.string("type").equals("text")
          || record.string("method").equals("_agentcli/model");
    }
    return record.string("type").equals("result");
  }
}
