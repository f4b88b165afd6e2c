package com.example.acme;

import dev.agentcli.Agent;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.EngineContract;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

class AcmeContractTest extends EngineContract {
  @TempDir Path directory;

  @Override
  protected Engine engine() {
    return new AcmeEngine();
  }

  @Override
  protected List<Fixture> recordings() {
    return List.of(record("small"), record("no-such-model"));
  }

  private Fixture record(String model) {
    Recorder recorder = new Recorder();
    Agent agent =
        Agent.builder(engine())
            .executable(Path.of("bin/acme").toAbsolutePath())
            .directory(directory)
            .model(model)
            .launcher(recorder)
            .build();
    return recorder.fixture(agent, agent.run("Count these words"));
  }
}
