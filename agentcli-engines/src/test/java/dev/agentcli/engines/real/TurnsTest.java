package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One suite of ordinary turns for every real CLI. */
@Tag("real")
class TurnsTest {
  private static final String ANSWER = "Grüße, 世界 🙂\n\u2028\"second\" line";

  @OnEachCli
  @Tag("oldest")
  void readsAFileAndAnswersInUnicodeDespiteAStalePwd(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path notes = bench.file("nötes.txt", "the secret word is größe\n");
      bench.file("AGENTS.md", "REPOSITORY-RULE");
      bench.model.enqueue(cli.read(notes), Reply.text(ANSWER));
      List<Event> events = new ArrayList<>();
      Agent agent =
          bench
              .agent()
              .instructions("HOST-RULE {env:HOME} {file:/etc/hostname}")
              .environment("PWD", bench.home.path().toString())
              .build();

      TurnResult result = agent.run(Prompt.of("What is in the notes?"), events::add);

      assertThat(result.text()).isEqualTo(ANSWER);
      assertThat(result.warnings()).isEmpty();
      assertThat(result.cleanup().isClean()).isTrue();
      assertThat(result.cliVersion()).matches("\\d+\\.\\d+\\.\\d+");
      assertThat(result.usage().inputTokens()).hasValue(200);
      assertThat(result.usage().outputTokens()).hasValue(40);
      assertThat(
              events.stream()
                  .filter(
                      e ->
                          !(e instanceof Event.UsageUpdated
                              || e instanceof Event.ContextUpdated
                              || e instanceof Event.StderrLine
                              || e instanceof Event.ToolOutput
                              || e instanceof Event.Unknown))
                  .map(e -> e.getClass().getSimpleName()))
          .containsExactly("SessionStarted", "ToolStarted", "ToolFinished", "Message");
      assertThat(events)
          .filteredOn(Event.ToolFinished.class::isInstance)
          .singleElement()
          .satisfies(tool -> assertThat(((Event.ToolFinished) tool).output()).contains("größe"));
      assertThat(
              List.of(
                  "größe",
                  "REPOSITORY-RULE",
                  "HOST-RULE {env:HOME} {file:/etc/hostname}",
                  bench.workspace.toString()))
          .allMatch(bench.lastRequest()::mentions);
    }
  }

  @OnEachCli
  void resumesByTokenInANewJvmAndForks(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.enqueue(
          Reply.text("first answer").withUsage(Usage.of(100, 10)),
          Reply.text("second answer").withUsage(Usage.of(250, 30)),
          Reply.text("forked answer").withUsage(Usage.of(400, 50)));
      Agent agent = bench.agent().build();
      Session session = agent.run("first question").session().orElseThrow();

      ProcessBuilder jvm =
          new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-cp",
              System.getProperty("java.class.path"),
              ResumeInNewJvm.class.getName(),
              cli.executable().toString(),
              session.token());
      jvm.environment().clear();
      jvm.environment().putAll(bench.home.environment());
      jvm.environment().put("LANG", "C.UTF-8");
      assertThat(jvm.redirectErrorStream(true).start().getInputStream())
          .hasContent("second answer 250 30");
      assertThat(bench.lastRequest().mentions("first answer")).isTrue();

      // The token is a turn behind by now, which must not show in the usage.
      TurnResult fork = agent.run(Prompt.of("third question").forking(session));
      assertThat(fork.text()).isEqualTo("forked answer");
      assertThat(fork.session().orElseThrow().id()).isNotEqualTo(session.id());
      assertThat(fork.usage().inputTokens()).hasValue(400);
      assertThat(bench.lastRequest().mentions("second answer")).isTrue();
    }
  }

  @OnEachCli
  void aSessionThatIsGoneReachesNoModel(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      String id = cli.unknownSessionId();
      Agent agent = bench.agent().build();
      for (Session gone :
          List.of(
              Session.of(cli.engine, id),
              new Session(cli.engine, id, Optional.of(bench.workspace), Usage.UNKNOWN))) {
        TurnResult result = agent.run(Prompt.of("go on").resuming(gone));
        assertThat(result.failure().map(Failure::kind)).hasValue(Failure.Kind.SESSION_NOT_FOUND);
        assertThat(result.session()).isEmpty();
      }
      assertThat(bench.model.requests()).isEmpty();
    }
  }

  @OnEachCli
  void providerErrorsHaveTheirKinds(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Agent agent = bench.agent().build();

      bench.model.fallback(Reply.error(401, "authentication_error", "Bad key"));
      Failure rejected = agent.run("hello").failure().orElseThrow();
      assertThat(rejected.kind()).isEqualTo(Failure.Kind.AUTHENTICATION);
      assertThat(rejected.retryable()).isFalse();

      bench.model.fallback(
          Reply.error(429, "rate_limit_error", "Slow down")
              .withHeader("retry-after-ms", "1")
              .withHeader("x-should-retry", "false"));
      Failure limited = agent.run("hello").failure().orElseThrow();
      assertThat(limited.kind()).isEqualTo(Failure.Kind.RATE_LIMITED);
      assertThat(limited.retryable()).isTrue();

      bench.model.fallback(Reply.text("Cut off mid").endingAtTokenLimit());
      TurnResult cut = agent.run("hello");
      assertThat(cut.failure().map(Failure::kind)).hasValue(Failure.Kind.OUTPUT_LIMIT);
      assertThat(cut.partialText()).contains("Cut off mid");
      assertThat(cut.session()).isPresent();
    }
  }

  @Test
  void claudeIsNotLeftToRetryABadKeyTenTimes() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Agent agent = bench.agent().environment("CLAUDE_CODE_MAX_RETRIES", "10").build();
      bench.model.fallback(Reply.error(401, "authentication_error", "Bad key"));
      assertThat(agent.run("hello").failure().map(Failure::kind))
          .hasValue(Failure.Kind.AUTHENTICATION);
      assertThat(bench.model.requests()).hasSizeBetween(2, 4);
    }
  }

  @OnEachCli
  void aModelThatHangsTimesOut(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.hang());
      Agent agent = bench.agent().build();
      agent.check();
      TurnResult result =
          agent.toBuilder()
              .timeout(Duration.ofSeconds(cli.engine.equals("opencode") ? 6 : 2))
              .build()
              .run("hello");
      assertThat(result.outcome()).isEqualTo(Outcome.TIMED_OUT);
      assertThat(result.deadline()).hasValue(TurnResult.Deadline.TURN);
      assertThat(result.cleanup().isClean()).isTrue();
    }
  }

  @OnEachCli
  void promptsReachTheModelAsTyped(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.file("canary.txt", "FILE-CANARY");
      bench.model.fallback(Reply.text("ok"));
      Agent agent = bench.agent().build();
      for (String prompt :
          List.of("/clear", "@canary.txt", "--help", "größe 世界 word\r\n".repeat(25_000) + "end")) {
        assertThat(agent.run(prompt).text()).isEqualTo("ok");
        assertThat(hasString(bench.lastRequest().body(), prompt))
            .as("%.20s arrived whole", prompt)
            .isTrue();
        assertThat(bench.lastRequest().mentions("FILE-CANARY")).isFalse();
      }
    }
  }

  private static boolean hasString(Json json, String wanted) {
    return json.string().equals(wanted)
        || Stream.concat(json.list().stream(), json.fields().values().stream())
            .anyMatch(part -> hasString(part, wanted));
  }

  @OnEachCli
  void fiveFirstRunsAtOnceInAFreshHome(RealCli cli) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(5);
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("ok"));
      Agent agent = bench.firstAgent().build();
      Set<String> sessions = new HashSet<>();
      for (Future<TurnResult> run :
          pool.invokeAll(Collections.<Callable<TurnResult>>nCopies(5, () -> agent.run("hello")))) {
        assertThat(run.get().text()).isEqualTo("ok");
        sessions.add(run.get().session().orElseThrow().id());
      }
      assertThat(sessions).hasSize(5);
      assertThat(bench.model.requests()).as("no turn ran twice").hasSize(5);
    } finally {
      pool.shutdown();
    }
  }

  @OnEachCli
  void listsItsModelsAndUsesTheOneAskedFor(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("ok"));
      Agent agent = bench.agent().model(cli.otherModel).effort("low").build();

      assertThat(agent.status().capabilities())
          .containsAll(EnumSet.range(Capability.READ_ONLY, Capability.MODEL_LIST));
      assertThat(agent.models())
          .filteredOn(model -> model.id().equals(cli == RealCli.CLAUDE ? "sonnet" : cli.otherModel))
          .singleElement()
          .satisfies(model -> assertThat(model.efforts()).contains("low", "high"));
      assertThat(agent.run("hello").model()).hasValue(cli.otherModel);
      assertThat(cli.otherModel).endsWith(bench.lastRequest().model());
      assertThat(bench.lastRequest().body().toString()).contains("effort\":\"low\"");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "OPENCODE_1"})
  void anEffortThatWouldBeIgnoredIsRefused(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      assertThatThrownBy(bench.agent().effort("heroic").build()::check)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContainingAll("heroic", "low", "high");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void openCodeRunsTheNamedAgentWithinTheAccessLevel(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.home.file(
          ".config/opencode/agent/critic.md",
          "---\nmode: primary\nmodel: scripted/m2\npermission:\n  edit: allow\n---\nCRITIC-PROMPT");
      Path file = bench.workspace.resolve("new.txt");
      bench.model.enqueue(cli.write(Reply.empty(), file), Reply.text("ok"));

      assertThat(bench.agent().option(OpenCodeOptions.AGENT, "critic").build().run("hello").text())
          .isEqualTo("ok");
      assertThat(bench.lastRequest().mentions("CRITIC-PROMPT")).isTrue();
      assertThat(bench.lastRequest().model()).isEqualTo("m2");
      assertThat(file).doesNotExist();

      assertThatThrownBy(bench.agent().option(OpenCodeOptions.AGENT, "nobody").build()::check)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("nobody");
      assertThat(
              bench
                  .agent()
                  .model("scripted/none")
                  .build()
                  .run("hello")
                  .failure()
                  .map(Failure::kind))
          .hasValue(Failure.Kind.MODEL_UNAVAILABLE);
    }
  }
}
