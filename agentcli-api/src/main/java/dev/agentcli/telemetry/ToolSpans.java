package dev.agentcli.telemetry;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Event;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code execute_tool} spans of one turn. Thread-safe.
 *
 * <p>A host tool is seen twice, in no fixed order and with no common id: when its code runs, and in
 * the CLI's events. Its span starts with the code. The two are paired when the CLI reports the end,
 * which is why any other MCP call gets its span only then.
 */
final class ToolSpans {
  /** A call as the CLI reports it. */
  private static final class Call {
    final Instant start = Instant.now();
    final Event.ToolStarted event;
    final Context parent;
    @Nullable Span span;

    Call(Event.ToolStarted event, Context parent) {
      this.event = event;
      this.parent = parent;
    }
  }

  /** A run of a host tool's code. */
  private static final class Run {
    final String name;
    final Json input;
    final Span span;
    volatile @Nullable Instant end;

    Run(String name, Json input, Span span) {
      this.name = name;
      this.input = input;
      this.span = span;
    }

    void endSpan() {
      Instant at = end;
      span.end(at == null ? Instant.now() : at);
    }
  }

  private final Tracer tracer;
  private final boolean content;
  private final String engine;
  private final Context turn;
  private final Map<String, Call> calls = new LinkedHashMap<>();
  private final List<Run> runs = new ArrayList<>();

  /** By the call's id, the input that a hook put in place of the model's. */
  private final Map<String, Json> replaced = new HashMap<>();

  /** Kept to the end, since a subagent in the background outlasts the call that started it. */
  private final Map<String, Context> subagents = new HashMap<>();

  private boolean ended;

  ToolSpans(Tracer tracer, boolean content, String engine, Context turn) {
    this.tracer = tracer;
    this.content = content;
    this.engine = engine;
    this.turn = turn;
  }

  synchronized void started(Event.ToolStarted tool) {
    Call call = new Call(tool, tool.parent().map(subagents::get).orElse(turn));
    calls.put(tool.id(), call);
    if (tool.kind() != ToolCall.Kind.MCP) {
      Span span = start(call);
      call.span = span;
      if (tool.kind() == ToolCall.Kind.SUBAGENT) {
        subagents.put(tool.id(), turn.with(span));
      }
    }
  }

  synchronized void decided(Event.ToolDecided tool) {
    tool.decision().input().ifPresent(input -> replaced.put(tool.call().id(), input));
  }

  @SuppressWarnings("MustBeClosedChecker") // The turn closes it.
  synchronized AutoCloseable run(HostTool tool, Json input) {
    if (ended) {
      return turn.makeCurrent();
    }
    Context parent =
        calls.values().stream()
            .filter(call -> isOf(call, tool.name(), input))
            .map(call -> call.parent)
            .findFirst()
            .orElse(turn);
    Run run =
        new Run(
            tool.name(),
            input,
            start(tool.name(), ToolCall.Kind.MCP, input, parent, Instant.now()));
    run.span.setAttribute("gen_ai.tool.type", "function");
    runs.add(run);
    Scope scope = turn.with(run.span).makeCurrent();
    return () -> {
      scope.close();
      run.end = Instant.now();
    };
  }

  synchronized void finished(Event.ToolFinished tool) {
    Call call = requireNonNull(calls.remove(tool.id()));
    Optional<Run> run = call.span == null ? runOf(call, tool) : Optional.empty();
    replaced.remove(tool.id());
    Span span = run.isPresent() ? run.get().span : call.span != null ? call.span : start(call);
    span.setAttribute("gen_ai.tool.call.id", tool.id());
    tool.exitCode().ifPresent(code -> span.setAttribute("process.exit.code", code));
    if (tool.status() != Event.ToolFinished.Status.SUCCEEDED) {
      span.setAttribute("error.type", Labels.of(tool.status()));
      span.setStatus(StatusCode.ERROR, content ? tool.output() : "");
    } else if (content) {
      span.setAttribute("gen_ai.tool.call.result", tool.output());
    }
    run.ifPresent(runs::remove);
    run.ifPresentOrElse(Run::endSpan, () -> span.end(Instant.now()));
  }

  /**
   * The run with the call's input. Failing that, the first of its name, unless the call may have
   * been denied: a CLI can change the input on its way, and Gemini CLI reports none.
   */
  private Optional<Run> runOf(Call call, Event.ToolFinished tool) {
    boolean byName =
        tool.status() == Event.ToolFinished.Status.SUCCEEDED
            || call.event.call().input().fields().isEmpty();
    return runs.stream()
        .filter(run -> isOf(call, run.name, run.input))
        .findFirst()
        .or(() -> runs.stream().filter(run -> byName && run.name.equals(tool.name())).findFirst());
  }

  private boolean isOf(Call call, String name, Json input) {
    ToolCall asked = call.event.call();
    return asked.name().equals(name)
        && replaced.getOrDefault(asked.id(), asked.input()).equals(input);
  }

  /** Ends the runs that the CLI never reported. */
  synchronized void end() {
    ended = true;
    runs.forEach(Run::endSpan);
  }

  private Span start(Call call) {
    ToolCall tool = call.event.call();
    return start(Labels.of(tool), tool.kind(), tool.input(), call.parent, call.start);
  }

  private Span start(String name, ToolCall.Kind kind, Json input, Context parent, Instant at) {
    Span span =
        tracer
            .spanBuilder("execute_tool " + name)
            .setParent(parent)
            .setStartTimestamp(at)
            .setAttribute("gen_ai.operation.name", "execute_tool")
            .setAttribute("gen_ai.tool.name", name)
            .setAttribute("gen_ai.agent.name", engine)
            .setAttribute("agentcli.tool.kind", Labels.of(kind))
            .startSpan();
    if (content && input.exists()) {
      span.setAttribute("gen_ai.tool.call.arguments", input.toString());
    }
    return span;
  }
}
