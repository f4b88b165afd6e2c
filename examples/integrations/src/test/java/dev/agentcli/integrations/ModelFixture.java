package dev.agentcli.integrations;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A fake agent, and what its turns did behind the framework. */
@Timeout(120)
abstract class ModelFixture {
  @RegisterExtension static final FakeAgent FAKE = FakeAgent.of("claude");

  final List<Event.ToolFinished> tools = new CopyOnWriteArrayList<>();
  final CompletableFuture<TurnResult> firstResult = new CompletableFuture<>();

  @TempDir Path directory;

  Agent agent() {
    return FAKE.agent().directory(directory).observer(this::observe).build();
  }

  private TurnObserver.Observation observe(Agent agent, Turn turn) {
    return new TurnObserver.Observation() {
      @Override
      public void event(Event event) {
        if (event instanceof Event.ToolFinished tool) {
          tools.add(tool);
        }
      }

      @Override
      public void ended(TurnResult result) {
        firstResult.complete(result);
      }
    };
  }
}
