package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.Flow;
import org.junit.jupiter.api.Test;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

/** The Reactive Streams TCK, which is written for TestNG, on the publishers of whole turns. */
class PublisherTest {
  @Test
  void thePublisherPassesTheTck() {
    TestListenerAdapter results = new TestListenerAdapter();
    TestNG tck = new TestNG(false);
    tck.setVerbose(0);
    tck.setTestClasses(new Class<?>[] {Verification.class});
    tck.addListener(results);
    tck.run();

    assertThat(
            results.getFailedTests().stream()
                .map(test -> test.getName() + ": " + test.getThrowable()))
        .isEmpty();
    // It skips the rules that it cannot test, those for several subscribers, and an endless stream.
    assertThat(results.getSkippedTests().stream().map(ITestResult::getName))
        .allMatch(
            name ->
                name.matches(
                    "untested_.*|optional_spec111_.*|required_spec317_mustNotSignalOnErrorWhenPendingAboveLongMaxValue"));
    assertThat(results.getPassedTests()).hasSizeGreaterThan(20);
  }

  public static final class Verification extends FlowPublisherVerification<Event> {
    public Verification() {
      super(new TestEnvironment(5000, 50, 20), 1000);
    }

    private static Turn turn(long events) {
      Puppet.Launcher launcher = new Puppet.Launcher();
      launcher.whenLaunching =
          cli -> {
            for (long i = 0; i < events; i++) {
              cli.prints("text", "text", "Message " + i);
            }
            cli.finishes();
          };
      return Agent.builder(Puppet.engine().build())
          .launcher(launcher)
          .directory(Path.of(System.getProperty("java.io.tmpdir")))
          .build()
          .start("question");
    }

    @Override
    public Flow.Publisher<Event> createFlowPublisher(long events) {
      return turn(events).publisher();
    }

    @Override
    public Flow.Publisher<Event> createFailedFlowPublisher() {
      Turn read = turn(0);
      read.events().forEach(event -> {});
      return read.publisher();
    }

    @Override
    public long maxElementsFromPublisher() {
      return 10_000;
    }
  }
}
