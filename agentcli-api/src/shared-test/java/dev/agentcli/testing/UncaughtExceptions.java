package dev.agentcli.testing;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails the test or the property during which one of the SDK's threads died of an exception. Every
 * module compiles it with its tests, and both test engines find it as a service.
 */
public final class UncaughtExceptions
    implements AfterEachCallback, AfterAllCallback, AroundPropertyHook {
  private static final Queue<AssertionError> DEATHS = new ConcurrentLinkedQueue<>();

  static {
    Thread.setDefaultUncaughtExceptionHandler(UncaughtExceptions::note);
  }

  private static void note(Thread thread, Throwable thrown) {
    if (thread.getName().startsWith("agentcli-")) {
      DEATHS.add(new AssertionError(thread.getName() + " died of " + thrown, thrown));
    } else {
      thrown.printStackTrace();
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    check();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    check();
  }

  @Override
  public PropertyExecutionResult aroundProperty(
      PropertyLifecycleContext context, PropertyExecutor property) {
    PropertyExecutionResult result = property.execute();
    check();
    return result;
  }

  @Override
  public PropagationMode propagateTo() {
    return PropagationMode.ALL_DESCENDANTS;
  }

  /** Throws for the deaths since the last check. */
  static void check() {
    AssertionError first = DEATHS.poll();
    if (first != null) {
      for (AssertionError next = DEATHS.poll(); next != null; next = DEATHS.poll()) {
        first.addSuppressed(next);
      }
      throw first;
    }
  }
}
