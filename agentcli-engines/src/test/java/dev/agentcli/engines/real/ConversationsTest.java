package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Deltas and warm processes on every real CLI. */
@Tag("real")
class ConversationsTest {
  @OnEachCli
  void deltasArriveBeforeTheModelHasFinishedAndAddUp(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Gate gate = new Gate();
      bench.model.enqueue(
          Reply.reasoning("Thinking it over").andText("Grüße, ").andWaitAt(gate).andText("世界 🙂"));
      List<Event> events = new ArrayList<>();

      TurnResult result =
          bench
              .agent()
              .streaming(true)
              .build()
              .run(Prompt.of("Greet me"), Bench.releasingAtADelta(gate).andThen(events::add));

      assertThat(result.text()).isEqualTo("Grüße, 世界 🙂");
      assertThat(result.warnings()).isEmpty();
      assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
      assertThat(only(events, Event.TextDiscarded.class)).isEmpty();
      assertThat(only(events, Event.Message.class))
          .singleElement()
          .satisfies(
              message ->
                  assertThat(only(events, Event.TextDelta.class))
                      .hasSizeGreaterThan(1)
                      .allMatch(delta -> delta.id().equals(message.id())));
      assertThat(
              only(events, Event.TextDelta.class)
                  .map(Event.TextDelta::text)
                  .collect(Collectors.joining()))
          .isEqualTo(result.text());
      assertThat(
              only(events, Event.ReasoningDelta.class)
                  .map(Event.ReasoningDelta::text)
                  .collect(Collectors.joining()))
          .isEqualTo("Thinking it over");
    }
  }

  @OnEachCli
  void fiftyTurnsShareOneProcessAndEachHasItsOwnUsage(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Set<Long> before = Bench.processes();
      Conversation chat = bench.agent().streaming(true).build().open();
      try (chat) {
        Set<Long> warm = Set.of();
        long heap = 0;
        for (int turn = 1; turn <= 50; turn++) {
          bench.model.enqueue(Reply.text("answer " + turn).withUsage(Usage.of(100 + turn, turn)));
          TurnResult result = chat.run("question " + turn);
          assertThat(result.text()).isEqualTo("answer " + turn);
          assertThat(result.usage().inputTokens()).hasValue(100 + turn);
          assertThat(result.usage().outputTokens()).hasValue(turn);
          assertThat(result.warnings()).isEmpty();
          assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.DEFERRED);
          assertThat(bench.lastRequest().mentions("question 1")).isTrue();
          bench.model.forgetRequests();
          if (turn == 5) {
            warm = clis();
            heap = liveHeap();
          }
        }
        assertThat(clis()).containsAnyElementsOf(warm);
        assertThat(liveHeap() - heap).isLessThan(1 << 20);
        assertThat(chat.session().orElseThrow().usage().outputTokens()).hasValue(50 * 51 / 2);
      }
      assertThat(chat.cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
      assertThat(Bench.processes()).isSubsetOf(before);
    }
  }

  @OnEachCli
  void theSessionOutlivesACancelDuringAToolAndAKilledCli(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Set<Long> before = Bench.processes();
      Path started = bench.fifo();
      bench.model.enqueue(
          cli.shell("echo > '" + started + "'; sleep 300 | cat"),
          Reply.text("after the cancel"),
          Reply.text("after the kill").withUsage(Usage.of(700, 7)));
      try (Conversation chat = bench.agent().access(Access.FULL).build().open()) {
        try (Turn turn = chat.start("FIRST-PROMPT")) {
          Bench.awaitWrite(started, turn);
          turn.cancel();
          assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
          assertThat(turn.result().cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
        }
        assertThat(Bench.processes()).isSubsetOf(before);
        String id = chat.session().orElseThrow().id();
        assertThat(chat.run("go on").text()).isEqualTo("after the cancel");

        List<ProcessHandle> ofCli =
            ProcessHandle.current().children().flatMap(ProcessHandle::descendants).toList();

        assertThat(ofCli).isNotEmpty();
        ofCli.forEach(ProcessHandle::destroyForcibly);
        ofCli.forEach(process -> process.onExit().join());

        TurnResult resumed = chat.run("and on");
        assertThat(resumed.text()).isEqualTo("after the kill");
        assertThat(resumed.usage().inputTokens()).hasValue(700);
        assertThat(resumed.session().orElseThrow().id()).isEqualTo(id);
        assertThat(List.of("FIRST-PROMPT", "after the cancel"))
            .allMatch(bench.lastRequest()::mentions);
      }
      assertThat(Bench.processes()).isSubsetOf(before);
    }
  }

  @OnEachCli
  void promptsStayTextAndFailuresKeepTheirKinds(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.file("canary.txt", "FILE-CANARY");
      Agent agent =
          bench.agent().model(cli.otherModel).effort("low").instructions("HOST-RULE").build();
      try (Conversation chat = agent.open()) {
        for (String prompt :
            List.of(
                "/compact", "/init now", "@canary.txt", "größe word\n".repeat(45_000) + "end")) {
          bench.model.enqueue(Reply.text("ok"));
          assertThat(chat.run(prompt).text()).isEqualTo("ok");
          assertThat(List.of(prompt, "HOST-RULE")).allMatch(bench.lastRequest()::mentions);
          assertThat(bench.lastRequest().mentions("FILE-CANARY")).isFalse();
        }
        assertThat(cli.otherModel).endsWith(bench.lastRequest().model());
        assertThat(bench.lastRequest().body().toString()).contains("effort\":\"low\"");

        bench.model.fallback(
            Reply.error(429, "rate_limit_error", "Rate limit reached")
                .withHeader("retry-after-ms", "1")
                .withHeader("x-should-retry", "false"));
        Failure limited = chat.run("PROMPT-CANARY").failure().orElseThrow();
        assertThat(limited.kind()).isEqualTo(Failure.Kind.RATE_LIMITED);
        assertThat(limited.stderr()).doesNotContain("PROMPT-CANARY");
        bench.model.fallback(Reply.text("ok again"));
        assertThat(chat.run("hello").text()).isEqualTo("ok again");
        bench.model.fallback(Reply.error(401, "authentication_error", "Invalid API key"));
        assertThat(chat.run("hello").failure().map(Failure::kind))
            .hasValue(Failure.Kind.AUTHENTICATION);
      }

      bench.model.forgetRequests();
      try (Conversation chat =
          agent.open(
              new Session(
                  cli.engine,
                  cli.unknownSessionId(),
                  Optional.of(bench.workspace),
                  Usage.UNKNOWN))) {
        assertThat(chat.run("go on").failure().map(Failure::kind))
            .hasValue(Failure.Kind.SESSION_NOT_FOUND);
      }
      assertThat(bench.model.requests()).isEmpty();
    }
  }

  /** The launcher's own child only holds a CLI. */
  private static Set<Long> clis() {
    return ProcessHandle.current()
        .children()
        .flatMap(ProcessHandle::children)
        .map(ProcessHandle::pid)
        .collect(Collectors.toSet());
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  static <E extends Event> Stream<E> only(List<Event> events, Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }
}
