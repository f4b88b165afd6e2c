package dev.agentcli.engines;

import static dev.agentcli.Json.object;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.telemetry.MicrometerObserver;
import dev.agentcli.telemetry.OpenTelemetryObserver;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.baggage.Baggage;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TelemetryTest {
  record Lookup(String id) {}

  private static final Usage USAGE =
      new Usage(
          OptionalLong.of(100),
          OptionalLong.of(20),
          OptionalLong.of(3),
          OptionalLong.of(40),
          OptionalLong.of(5),
          Optional.of(new BigDecimal("0.25")),
          false);

  @RegisterExtension static final FakeAgent FAKE = FakeAgent.of("claude");

  private final InMemorySpanExporter exporter = InMemorySpanExporter.create();
  private final OpenTelemetrySdk sdk =
      OpenTelemetrySdk.builder()
          .setTracerProvider(
              SdkTracerProvider.builder()
                  .addSpanProcessor(SimpleSpanProcessor.create(exporter))
                  .build())
          .build();
  private final OpenTelemetryObserver observer = OpenTelemetryObserver.of(sdk);

  /** The context that each call of the tool ran in, by its input. */
  private final Map<String, Context> contexts = new ConcurrentHashMap<>();

  private final HostTool find = HostTool.of("find", "Finds a ticket", Lookup.class, this::find);

  @TempDir Path directory;

  private String find(Lookup input) throws IOException {
    contexts.put(input.id(), Context.current());
    if (input.id().equals("gone")) {
      throw new IOException("private error");
    }
    return "private ticket";
  }

  private Agent.Builder agent() {
    return FAKE.agent().directory(directory).access(Access.FULL).tool(find);
  }

  private List<SpanData> spans(String name) {
    return exporter.getFinishedSpanItems().stream()
        .filter(span -> span.getName().startsWith(name))
        .toList();
  }

  private static Map<String, Object> attributes(SpanData span) {
    Map<String, Object> all = new HashMap<>();
    span.getAttributes().forEach((key, value) -> all.put(key.getKey(), value));
    return all;
  }

  private String spanInside(String input) {
    return Span.fromContext(contexts.get(input)).getSpanContext().getSpanId();
  }

  @Test
  void aTurnIsUnderItsCallerAndAHostToolRunsInItsOwnSpanWithNoContent() {
    FAKE.next()
        .runs("private command", "private output", 3)
        .callsHostTool("find", object("id", "private id"))
        .callsHostTool("find", object("id", "gone"))
        .says("private answer");
    Span caller = sdk.getTracer("test").spanBuilder("request").startSpan();
    TurnResult result;
    try (Scope scope =
        Context.root()
            .with(caller)
            .with(Baggage.builder().put("user", "7").build())
            .makeCurrent()) {
      result = agent().model("haiku").observer(observer).build().run("private prompt");
    }

    SpanData turn = spans("invoke_agent claude").get(0);
    assertThat(turn.getParentSpanId()).isEqualTo(caller.getSpanContext().getSpanId());
    assertThat(turn.getKind()).isEqualTo(SpanKind.CLIENT);
    assertThat(turn.getStatus().getStatusCode()).isEqualTo(StatusCode.UNSET);
    assertThat(attributes(turn))
        .containsEntry("gen_ai.operation.name", "invoke_agent")
        .containsEntry("gen_ai.provider.name", "anthropic")
        .containsEntry("gen_ai.request.model", "haiku")
        .containsEntry("gen_ai.conversation.id", result.session().orElseThrow().id())
        .containsEntry("agentcli.outcome", "completed");
    List<SpanData> tools = spans("execute_tool");
    assertThat(tools)
        .extracting(SpanData::getName, span -> attributes(span).get("error.type"))
        .containsExactly(
            tuple("execute_tool Bash", "failed"),
            tuple("execute_tool find", null),
            tuple("execute_tool find", "failed"));
    assertThat(tools)
        .allSatisfy(
            tool -> {
              assertThat(tool.getParentSpanId()).isEqualTo(turn.getSpanId());
              assertThat(attributes(tool)).containsKeys("gen_ai.tool.call.id", "gen_ai.tool.name");
            });
    assertThat(spanInside("private id")).isEqualTo(tools.get(1).getSpanId());
    assertThat(spanInside("gone")).isEqualTo(tools.get(2).getSpanId());
    assertThat(Baggage.fromContext(contexts.get("gone")).getEntryValue("user")).isEqualTo("7");
    assertThat(exporter.getFinishedSpanItems().toString()).doesNotContain("private");
  }

  @Test
  void contentIsRecordedWhenAskedForWithoutSecrets() {
    FAKE.next().callsHostTool("find", object("id", "hunter2-hunter2")).says("Found");

    agent()
        .environment("ACME_TOKEN", "hunter2-hunter2")
        .observer(observer.withContent())
        .build()
        .run("Use hunter2-hunter2");

    assertThat(attributes(spans("invoke_agent").get(0)))
        .containsEntry(
            "gen_ai.input.messages",
            "[{\"role\":\"user\",\"parts\":[{\"type\":\"text\",\"content\":\"Use <ACME_TOKEN>\"}]}]")
        .containsEntry(
            "gen_ai.output.messages",
            "[{\"role\":\"assistant\",\"parts\":[{\"type\":\"text\",\"content\":\"Found\"}],\"finish_reason\":\"stop\"}]");
    assertThat(spans("execute_tool")).hasSize(1);
    assertThat(attributes(spans("execute_tool").get(0)))
        .containsEntry("gen_ai.tool.call.arguments", "{\"id\":\"<ACME_TOKEN>\"}")
        .containsEntry("gen_ai.tool.call.result", "private ticket");
  }

  /** The orders that a CLI and a slow observer can give, played by hand. */
  @Test
  void hostCallsArePairedInAnyOrderAndTotalsIncludeTheirParts() throws Exception {
    FAKE.next().says("Done");
    Agent agent = agent().build();
    Turn turn = agent.start("Go");
    turn.result();
    TurnObserver.Observation seen = observer.started(agent, turn);
    ToolCall task = ToolCall.of("task", ToolCall.Kind.SUBAGENT, "Task", object());
    seen.event(new Event.ToolStarted(task, Optional.empty(), Json.MISSING));
    for (String id : List.of("denied", "a", "early", "b", "changed")) {
      if (id.equals("early")) {
        run(seen, id);
      }
      ToolCall call = ToolCall.of(id, ToolCall.Kind.MCP, "find", object("id", id));
      seen.event(new Event.ToolStarted(call, Optional.of("task"), Json.MISSING));
      if (id.equals("changed")) {
        seen.event(
            new Event.ToolDecided(
                call,
                Event.ToolDecided.Decider.HOOK,
                ToolDecision.proceed(object("id", "other")),
                Optional.empty(),
                Json.MISSING));
      }
    }
    for (String id : List.of("unreported", "b", "other", "a")) {
      run(seen, id);
    }
    for (String id : List.of("denied", "a", "changed", "b", "early", "task")) {
      Event.ToolFinished.Status status =
          id.equals("denied")
              ? Event.ToolFinished.Status.FAILED
              : Event.ToolFinished.Status.SUCCEEDED;
      seen.event(
          new Event.ToolFinished(
              id,
              ToolCall.Kind.MCP,
              "find",
              status,
              "",
              OptionalInt.empty(),
              Optional.empty(),
              Json.MISSING));
    }
    seen.ended(
        TurnResult.builder(Outcome.FAILED)
            .usage(USAGE)
            .failure(Failure.of(Failure.Kind.REFUSED, "private reason"))
            .build());

    Map<String, SpanData> byId = new HashMap<>();
    spans("execute_tool")
        .forEach(
            span -> byId.put(span.getAttributes().get(stringKey("gen_ai.tool.call.id")), span));
    assertThat(spans("execute_tool")).hasSize(7);
    for (String id : List.of("a", "b", "early")) {
      assertThat(byId.get(id).getSpanId()).isEqualTo(spanInside(id));
    }
    assertThat(byId.get("changed").getSpanId()).isEqualTo(spanInside("other"));
    assertThat(byId.get(null).getSpanId()).isEqualTo(spanInside("unreported"));
    assertThat(List.of(byId.get("a"), byId.get("denied")))
        .extracting(SpanData::getParentSpanId)
        .containsOnly(byId.get("task").getSpanId());
    SpanData failed = spans("invoke_agent").get(0);
    assertThat(failed.getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
    assertThat(failed.toString()).doesNotContain("private");
    assertThat(attributes(failed))
        .containsEntry("error.type", "refused")
        .containsEntry("gen_ai.usage.input_tokens", 123L)
        .containsEntry("gen_ai.usage.cache_read.input_tokens", 20L)
        .containsEntry("gen_ai.usage.cache_write.input_tokens", 3L)
        .containsEntry("gen_ai.usage.output_tokens", 45L)
        .containsEntry("agentcli.cost.usd", 0.25);
  }

  @Test
  void aTitleInPlaceOfAToolsNameIsNotRecorded() {
    FAKE.next().says("Done");
    Agent agent = agent().build();
    Turn turn = agent.start("Go");
    TurnResult result = turn.result();
    TurnObserver.Observation seen = observer.started(agent, turn);
    Optional<String> none = Optional.empty();
    for (ToolCall call :
        List.of(
            ToolCall.of("1", ToolCall.Kind.READ, "Read private.txt", object()),
            new ToolCall(
                "2", ToolCall.Kind.SHELL, "private", Optional.of("private"), List.of(), object()),
            new ToolCall("3", ToolCall.Kind.EDIT, "private", none, List.of("/a/private"), object()),
            ToolCall.of("4", ToolCall.Kind.SEARCH, "private", object("pattern", "private")),
            ToolCall.of("5", ToolCall.Kind.MCP, "find: private", object()),
            ToolCall.of("6", ToolCall.Kind.MCP, "db/rows.find", object()),
            ToolCall.of("7", ToolCall.Kind.SHELL, "bash", object("command", "bash private")))) {
      seen.event(new Event.ToolStarted(call, none, Json.MISSING));
      seen.event(
          new Event.ToolFinished(
              call.id(),
              call.kind(),
              call.name(),
              Event.ToolFinished.Status.SUCCEEDED,
              "",
              OptionalInt.empty(),
              none,
              Json.MISSING));
    }
    seen.ended(result);

    assertThat(spans("execute_tool"))
        .map(span -> attributes(span).get("gen_ai.tool.name"))
        .containsExactly("read", "shell", "edit", "search", "mcp", "db/rows.find", "bash");
    assertThat(exporter.getFinishedSpanItems().toString()).doesNotContain("private");
  }

  private void run(TurnObserver.Observation seen, String id) throws Exception {
    try (AutoCloseable scope = seen.hostTool(find, object("id", id))) {
      find(new Lookup(id));
    }
    assertThat(Span.current().getSpanContext().isValid()).isFalse();
  }

  @Test
  void anObserverThatThrowsAroundAHostToolChangesNothing() {
    FAKE.next()
        .callsHostTool("find", object("id", "a"))
        .callsHostTool("find", object("id", "b"))
        .says("Found");
    TurnObserver broken =
        (agent, turn) ->
            new TurnObserver.Observation() {
              @Override
              public AutoCloseable hostTool(HostTool tool, Json input) {
                if (input.string("id").equals("a")) {
                  throw new IllegalStateException("Broken");
                }
                return () -> {
                  throw new IOException("Broken");
                };
              }

              @Override
              public void ended(TurnResult result) {}
            };

    assertThat(agent().observer(observer).observer(broken).build().run("Go").text())
        .isEqualTo("Found");

    assertThat(spans("execute_tool"))
        .extracting(SpanData::getSpanId, span -> span.getStatus().getStatusCode())
        .containsExactly(
            tuple(spanInside("a"), StatusCode.UNSET), tuple(spanInside("b"), StatusCode.UNSET));
  }

  @Test
  void metersCountTurnsToolsTokensAndCost() throws InterruptedException {
    SimpleMeterRegistry registry = new SimpleMeterRegistry();
    Agent agent = agent().observer(MicrometerObserver.of(registry)).build();
    Gate gate = new Gate();
    FAKE.next()
        .runs("ls", "")
        .waitsAt(gate)
        .uses(Usage.of(100, 40))
        .costs(new BigDecimal("0.25"))
        .says("Done");
    FAKE.next().fails(Failure.Kind.AUTHENTICATION);

    try (Turn turn = agent.start("Go")) {
      gate.awaitArrival();
      assertThat(registry.get("agentcli.turns.active").longTaskTimer().activeTasks()).isOne();
      gate.release();
      turn.result();
    }

    assertThat(
            registry
                .get("agentcli.tools")
                .tags("engine", "claude", "kind", "shell", "status", "succeeded")
                .timer()
                .count())
        .isOne();
    assertThat(registry.get("agentcli.tokens").tag("type", "input").counter().count())
        .isEqualTo(100);
    assertThat(registry.get("agentcli.tokens").tag("type", "output").counter().count())
        .isEqualTo(40);
    assertThat(registry.get("agentcli.cost").counter().count()).isEqualTo(0.25);
    agent.run("Again");
    assertThat(registry.get("agentcli.turns").timers())
        .extracting(
            timer -> timer.getId().getTag("outcome"),
            timer -> timer.getId().getTag("failure"),
            timer -> timer.count())
        .containsExactlyInAnyOrder(
            tuple("completed", "none", 1L), tuple("failed", "authentication", 1L));
    assertThat(registry.get("agentcli.turns.active").longTaskTimer().activeTasks()).isZero();
  }
}
