package dev.agentcli.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

class FakeAgentExtensionTest {
  private static final String SAMPLES = "agentcli.samples";

  @Test
  void leakAndUnscriptedCallFailTheirOwnTestOnly() {
    TestExecutionSummary summary = run(Careless.class);

    assertThat(summary.getTestsSucceededCount()).isEqualTo(1);
    assertThat(summary.getFailures())
        .map(f -> f.getTestIdentifier().getDisplayName() + f.getException().getMessage())
        .satisfiesExactlyInAnyOrder(
            failure -> assertThat(failure).contains("leaks()", "left running"),
            failure ->
                assertThat(failure)
                    .contains("forgetsTheScript()", "No script was queued for call 0"));
    assertThat(Careless.leaked).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void parallelTestsThatShareAFakeGetTheirOwnScripts() {
    TestExecutionSummary summary = run(Sharing.class);

    assertThat(summary.getFailures()).isEmpty();
    assertThat(summary.getTestsSucceededCount()).isEqualTo(6);
  }

  private static TestExecutionSummary run(Class<?> sample) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    String parallel = "junit.jupiter.execution.parallel.";
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(sample))
                .configurationParameters(
                    Map.of(
                        SAMPLES,
                        "true",
                        parallel + "enabled",
                        "true",
                        parallel + "mode.default",
                        "concurrent",
                        parallel + "config.strategy",
                        "fixed",
                        parallel + "config.fixed.parallelism",
                        "4"))
                .build(),
            listener);
    return listener.getSummary();
  }

  static boolean launchedHere(ExtensionContext context) {
    return context.getConfigurationParameter(SAMPLES).isPresent();
  }

  private static Process start(FakeAgent fake, String prompt) throws IOException {
    Process process = new ProcessBuilder(fake.executable().toString(), "exec", "--json").start();
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(prompt.getBytes(UTF_8));
    }
    return process;
  }

  @EnabledIf("dev.agentcli.testkit.FakeAgentExtensionTest#launchedHere")
  static class Careless {
    @RegisterExtension static FakeAgent fake = FakeAgent.of("codex");
    static volatile CompletableFuture<Process> leaked;

    @Test
    void leaks() throws Exception {
      fake.next().ignoresSigterm().floodsStderr(1 << 20).hangs();
      leaked = start(fake, "Hi").onExit();
      fake.awaitCall(0);
    }

    @Test
    void forgetsTheScript() throws Exception {
      start(fake, "Hi").waitFor();
    }

    @Test
    void behaves() throws Exception {
      fake.next().says("Fine");
      assertThat(start(fake, "Hi").waitFor()).isZero();
    }
  }

  @EnabledIf("dev.agentcli.testkit.FakeAgentExtensionTest#launchedHere")
  static class Sharing {
    @RegisterExtension static FakeAgent fake = FakeAgent.of("codex");

    @RepeatedTest(6)
    void getsItsOwnAnswer(RepetitionInfo repetition) throws Exception {
      String mine = "number-" + repetition.getCurrentRepetition();
      fake.next().says(mine);

      assertThat(start(fake, mine).getInputStream()).asString(UTF_8).contains(mine);
      assertThat(fake.calls()).extracting(Call::prompt).containsExactly(mine);
    }
  }
}
