package dev.agentcli.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** The check is installed in this module's tests. */
class UncaughtExceptionsTest {
  @Test
  void theDeathOfAnSdkThreadIsNoted() throws InterruptedException {
    IllegalStateException thrown = new IllegalStateException("On purpose");
    Thread thread =
        new Thread(
            () -> {
              throw thrown;
            },
            "agentcli-test");
    thread.start();
    thread.join();

    // Only the test engine can have loaded the class before the thread died.
    assertThatThrownBy(UncaughtExceptions::check)
        .isInstanceOf(AssertionError.class)
        .hasCause(thrown);
  }
}
