package dev.agentcli.testkit;

import dev.agentcli.testkit.internal.fake.FakeAgentServer;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A fake where JUnit is present. It never closes itself, since a cached application context may
 * keep its path beyond the test class.
 */
final class FakeAgentExtension extends FakeAgent implements BeforeEachCallback, AfterEachCallback {
  private static final ExtensionContext.Namespace NAMESPACE =
      ExtensionContext.Namespace.create(FakeAgentExtension.class);

  // A call does not say which test made it, so tests that share a fake take turns.
  private final Semaphore turn = new Semaphore(1, true);

  private FakeAgentExtension(FakeAgentServer server) {
    super(server);
  }

  static FakeAgent create(FakeAgentServer server) {
    return new FakeAgentExtension(server);
  }

  @Override
  public void beforeEach(ExtensionContext context) throws InterruptedException {
    if (context.getStore(NAMESPACE).get(turn) == null) {
      turn.acquire();
      context.getStore(NAMESPACE).put(turn, true);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (context.getStore(NAMESPACE).remove(turn) != null) {
      try {
        verify();
      } finally {
        reset();
        turn.release();
      }
    }
  }
}
