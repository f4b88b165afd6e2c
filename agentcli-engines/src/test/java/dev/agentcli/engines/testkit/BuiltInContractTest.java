package dev.agentcli.engines.testkit;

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
  "claude,claude",
  "codex,codex",
  "opencode1,opencode",
  "opencode2,opencode",
  "antigravity,antigravity"
})
class BuiltInContractTest extends EngineContract {
  private final String cli;
  private final String id;

  BuiltInContractTest(String cli, String id) {
    this.cli = cli;
    this.id = id;
  }

  @Override
  protected Engine engine() {
    return Engines.load().engine(id);
  }

  @Override
  protected List<Fixture> recordings() {
    return Stream.of("demo", "rate-limited").map(name -> Fixture.bundled(cli, name)).toList();
  }

  // Some builds of OpenCode leave out the last step_finish.
  @Override
  protected boolean mayEndTurn(Json record) {
    return id.equals("opencode") && record.string("type").equals("text");
  }
}
