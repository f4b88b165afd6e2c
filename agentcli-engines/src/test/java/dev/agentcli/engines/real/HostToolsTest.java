package dev.agentcli.engines.real;

import static dev.agentcli.Event.ToolFinished.Status.FAILED;
import static dev.agentcli.Event.ToolFinished.Status.SUCCEEDED;
import static dev.agentcli.engines.real.ConversationsTest.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.telemetry.OpenTelemetryObserver;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Host tools and the hook on every real CLI. One that lacks the capability must refuse. */
@Tag("real")
class HostToolsTest {
  record Lookup(String id) {}

  record Ticket(String title, Optional<String> owner) {}

  private static final Attachment PIXEL =
      Attachment.of(
          "pixel.png",
          Base64.getDecoder()
              .decode(
                  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="));
  private static final Pattern SECRET = Pattern.compile("Bearer ~\\p{XDigit}{64}");

  /** The model's replies in order. Each may depend on the tools that it is offered. */
  private final Queue<Function<ScriptedModel.Request, Reply>> replies =
      new ConcurrentLinkedQueue<>();

  private final List<String> lookedUp = new CopyOnWriteArrayList<>();
  private final List<String> currentSpans = new CopyOnWriteArrayList<>();
  private final List<Event> events = new CopyOnWriteArrayList<>();
  private final CountDownLatch interrupted = new CountDownLatch(1);
  private final HostTool find =
      HostTool.of("find_ticket", "Finds a ticket", Lookup.class, this::find);

  static Stream<PinnedCli> clis() {
    return PinnedCli.selected();
  }

  private Object find(Lookup input, Turn turn) throws Exception {
    lookedUp.add(input.id());
    currentSpans.add(Span.current().getSpanContext().getSpanId());
    return switch (input.id()) {
      case "gone" -> throw new IOException("The tracker is down");
      case "picture" -> PIXEL;
      case "exposed" -> "exposed=" + isSecretInAnArgument();
      case "cancel" -> cancelAndWait(turn);
      default -> new Ticket("Größe-of-" + input.id(), Optional.empty());
    };
  }

  private String cancelAndWait(Turn turn) throws InterruptedException {
    try {
      turn.cancel();
      new CountDownLatch(1).await();
      return "never";
    } finally {
      interrupted.countDown();
    }
  }

  private static boolean isSecretInAnArgument() {
    return ProcessHandle.allProcesses()
        .anyMatch(
            process -> {
              try {
                Path line = Path.of("/proc/" + process.pid() + "/cmdline");
                return SECRET.matcher(Files.readString(line, StandardCharsets.ISO_8859_1)).find();
              } catch (IOException ended) {
                return false;
              }
            });
  }

  /** Has the model call the tool once for each id, under the name that it is offered. */
  private void modelFinds(String... ids) {
    replies.add(
        request -> {
          Reply reply = Reply.empty();
          for (String id : ids) {
            Optional<Reply> more =
                OfferedTools.call(reply, request, "find_ticket", Json.object("id", id));
            if (more.isEmpty()) {
              return Reply.text("find_ticket is not offered directly");
            }
            reply = more.get();
          }
          return reply;
        });
  }

  /** A request without tools, such as one for a title, takes none of the replies. */
  private Agent.Builder agent(CliBench bench) {
    bench.model.fallback(
        request ->
            request.body().list("tools").isEmpty() || replies.isEmpty()
                ? Reply.text("done")
                : replies.remove().apply(request));
    return bench.agent();
  }

  private static OpenTelemetryObserver tracingTo(InMemorySpanExporter spans) {
    SdkTracerProvider provider =
        SdkTracerProvider.builder().addSpanProcessor(SimpleSpanProcessor.create(spans)).build();
    return OpenTelemetryObserver.of(OpenTelemetrySdk.builder().setTracerProvider(provider).build());
  }

  private static boolean refuses(Agent agent, Capability capability) {
    if (agent.status().capabilities().contains(capability)) {
      return false;
    }
    assertThatThrownBy(agent::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(capability.name());
    return true;
  }

  @ParameterizedTest
  @MethodSource("clis")
  void aConversationGetsValuesErrorsAndImagesAndACancelInterrupts(PinnedCli cli) throws Exception {
    try (CliBench bench = cli.bench()) {
      InMemorySpanExporter spans = InMemorySpanExporter.create();
      Agent agent = agent(bench).tool(find).observer(tracingTo(spans)).build();
      if (refuses(agent, Capability.HOST_TOOLS)) {
        return;
      }
      try (Conversation chat = agent.open()) {
        modelFinds("T-1", "gone", "exposed");
        TurnResult first = chat.run(Prompt.of("Look them up"), events::add);

        assertThat(first.text()).isEqualTo("done");
        assertThat(first.warnings()).isEmpty();
        assertThat(List.of("Größe-of-T-1", "The tracker is down", "exposed=false"))
            .allMatch(bench::modelSaw);
        assertThat(bench.modelSaw("HostToolsTest")).as("a stack trace").isFalse();
        assertThat(only(events, Event.ToolFinished.class))
            .extracting("kind", "name", "status")
            .containsExactlyInAnyOrder(
                tuple(ToolCall.Kind.MCP, "find_ticket", SUCCEEDED),
                tuple(ToolCall.Kind.MCP, "find_ticket", FAILED),
                tuple(ToolCall.Kind.MCP, "find_ticket", SUCCEEDED));
        assertThat(only(events, Event.ToolStarted.class).map(tool -> tool.call().input()))
            // Gemini CLI sends no tool's input.
            .anyMatch(input -> cli == PinnedCli.GEMINI || input.equals(Json.object("id", "T-1")));
        assertThat(spans.getFinishedSpanItems())
            .extracting(SpanData::getName, span -> span.getStatus().getStatusCode())
            .containsExactlyInAnyOrder(
                tuple("execute_tool find_ticket", StatusCode.UNSET),
                tuple("execute_tool find_ticket", StatusCode.ERROR),
                tuple("execute_tool find_ticket", StatusCode.UNSET),
                tuple("invoke_agent " + agent.engine(), StatusCode.UNSET));
        assertThat(spans.getFinishedSpanItems().subList(0, 3))
            .map(SpanData::getSpanId)
            .containsExactlyInAnyOrderElementsOf(currentSpans);

        modelFinds("picture");
        assertThat(chat.run("Show it").text()).isEqualTo("done");
        assertThat(lookedUp).contains("picture");
        // Copilot passes no image to the model of a custom provider, which the scripted one is.
        assertThat(cli == PinnedCli.COPILOT || bench.modelSaw("image/png")).isTrue();

        modelFinds("cancel");
        assertThat(chat.run("Wait").outcome()).isEqualTo(Outcome.CANCELLED);
        interrupted.await();
      }
    }
  }

  @ParameterizedTest
  @MethodSource("clis")
  void aSingleTurnAndItsResumeCallTheToolAtTheOtherLevels(PinnedCli cli) throws Exception {
    try (CliBench bench = cli.bench()) {
      Prompt prompt = Prompt.of("Look it up");
      for (Access access : List.of(Access.WORKSPACE_WRITE, Access.AS_CONFIGURED, Access.FULL)) {
        Agent agent = agent(bench).access(access).tool(find).build();
        if (refuses(agent, Capability.HOST_TOOLS)) {
          return;
        }
        modelFinds(access.name());
        try {
          agent.check();
        } catch (RequestRefusedException refused) {
          assertThat(cli == PinnedCli.GEMINI && access != Access.FULL)
              .as(refused.getMessage())
              .isTrue();
          replies.clear();
          continue;
        }
        TurnResult result = agent.run(prompt);

        assertThat(result.text()).isEqualTo("done");
        assertThat(bench.modelSaw("Größe-of-" + access)).as(access.name()).isTrue();
        prompt = prompt.resuming(result.session().orElseThrow());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("clis")
  void theHookSeesEveryCallChangesItAndFailsClosed(PinnedCli cli) throws Exception {
    CompletableFuture<ToolDecision> never = new CompletableFuture<>();
    try (CliBench bench = cli.bench()) {
      Function<ToolCall, ToolDecision> hook =
          call -> {
            String input = call.input().toString();
            if (input.contains("vetoed")) {
              return ToolDecision.deny("The auditor objects");
            } else if (input.contains("thrown")) {
              throw new IllegalStateException("The audit log is full");
            } else if (input.contains("late.txt")) {
              return never.join();
            }
            return input.contains("swapped")
                ? ToolDecision.proceed(Json.parse(input.replace("swapped", "substitute")))
                : ToolDecision.proceed();
          };
      Agent agent = agent(bench).beforeTool(Duration.ofSeconds(3), hook).build();
      if (refuses(agent, Capability.BEFORE_TOOL)) {
        return;
      }
      List<String> names = List.of("plain", "vetoed", "thrown", "late", "swapped");
      bench.file("substitute.txt", "TEXT-OF-substitute");
      for (String name : names) {
        Path file = bench.file(name + ".txt", "TEXT-OF-" + name);
        replies.add(request -> bench.read(Reply.empty(), file));
      }
      modelFinds("T-1", "vetoed", "swapped");
      Path written = bench.workspace.resolve("written.txt");
      replies.add(request -> write(bench, written));

      TurnResult result =
          agent.toBuilder().tool(find).build().run(Prompt.of("Read them"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(
              Stream.concat(names.stream(), Stream.of("substitute"))
                  .filter(name -> bench.modelSaw("TEXT-OF-" + name)))
          .containsExactly("plain", "substitute");
      assertThat(lookedUp).containsExactlyInAnyOrder("T-1", "substitute");
      assertThat(bench.modelSaw("The auditor objects")).isTrue();
      assertThat(written).as("proceeding does not widen the level").doesNotExist();
      List<Event.ToolDecided> decided =
          only(events, Event.ToolDecided.class)
              .filter(e -> e.decider() == Event.ToolDecided.Decider.HOOK)
              .toList();
      assertThat(decided.subList(0, 5))
          .allMatch(
              e -> e.call().kind() == ToolCall.Kind.READ || e.call().kind() == ToolCall.Kind.SHELL)
          .allMatch(e -> (e.call().paths() + " " + e.call().command()).contains(".txt"))
          .map(e -> e.decision().isDenied())
          .containsExactly(false, true, true, true, false);
      assertThat(decided.subList(5, 8))
          .map(e -> e.call().kind() + " " + e.call().name())
          .containsOnly("MCP find_ticket");
    } finally {
      never.complete(ToolDecision.proceed());
    }
  }

  private static Reply write(CliBench bench, Path file) {
    return bench instanceof Bench own
        ? own.cli.write(file)
        : ((AcpBench) bench).cli.write(Reply.empty(), file);
  }
}
