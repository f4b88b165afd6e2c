package dev.agentcli;

import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** An engine with every capability, whose records map one to one onto {@link Out}. */
final class TwoWayEngine implements Engine {
  final List<Request> planned = new CopyOnWriteArrayList<>();
  volatile boolean asksToStop;
  volatile Runnable whenPlanning = () -> {};

  @Override
  public Descriptor descriptor() {
    return Descriptor.of("acme", "Acme", "acme");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    return new Installation(executable, "1", Set.of(), EnumSet.allOf(Capability.class));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    whenPlanning.run();
    planned.add(request);
    if (request.task() == Request.Task.LIST_SESSIONS
        || request.task() == Request.Task.READ_HISTORY) {
      return new Launch.Direct(
          report -> {
            report.listSession(
                "old",
                "<instructions>\nBe brief\n</instructions>\n\nFirst\nline",
                Instant.ofEpochSecond(1));
            report.listSession("new", "Second", Instant.ofEpochSecond(2));
            report.userMessage("u1", "Hello");
            report.toolStarted(ToolCall.of("t", ToolCall.Kind.READ, "read", Json.MISSING));
            return Verdict.completed("");
          });
    }
    return new Launch.Start(
        installation.command(request.session().map(Session::id).orElse("new")).build(),
        "test",
        new Lines(request.schema(), asksToStop));
  }

  private record Lines(Optional<Json> schema, boolean asksToStop) implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      if (request.task() == Request.Task.LIST_COMMANDS) {
        out.listCommand(new SlashCommand("review", "Reviews", ""));
        out.completed();
      } else {
        out.send(request.prompt());
      }
    }

    @Override
    public Set<Capability> switches() {
      return Set.of(Capability.MODEL);
    }

    @Override
    public boolean isSteerable() {
      return true;
    }

    @Override
    public void steer(String id, String text, Out out) {
      out.send(id);
    }

    @Override
    public boolean accepts(Request next, Probes probes) {
      return next.schema().equals(schema);
    }

    @Override
    public void answer(String id, boolean allowed, String reason, Out out) {
      out.send(id + (allowed ? " allowed" : " denied: " + reason));
    }

    @Override
    public boolean interrupt(Out out) {
      return asksToStop;
    }

    @Override
    public void record(Json json, Out out) {
      String text = json.string("text");
      ToolCall call =
          new ToolCall(
              json.string("id"),
              ToolCall.Kind.SHELL,
              json.get("name").exists() ? json.string("name") : "sh",
              Optional.of(text),
              json.list("paths").stream().map(Json::string).toList(),
              json);
      switch (json.string("type")) {
        case "start" -> out.session(json.string("id"));
        case "delta" -> out.textDelta(text);
        case "text" -> out.message(text);
        case "retry" -> out.retry("cut", Optional.empty());
        case "tool" -> out.toolStarted(call);
        case "ask" -> out.ask(call.id(), call, "", "");
        case "withdraw" -> out.withdraw(call.id());
        case "usage" ->
            out.usage(
                new Usage(
                    json.integer("tokens"),
                    OptionalLong.empty(),
                    OptionalLong.empty(),
                    OptionalLong.empty(),
                    OptionalLong.empty(),
                    json.decimal("cost"),
                    false));
        case "steered" -> out.steered(json.string("id"), true);
        case "question" ->
            out.question(
                "q",
                List.of(
                    new Field(
                        "",
                        "Colour?",
                        List.of(new Question.Choice("Red", "")),
                        false,
                        false,
                        false,
                        other -> true),
                    Field.of("", "Why?", List.of(), false)),
                (answers, later) -> later.send(answers.toString()));
        case "gauges" -> {
          out.context(new ContextUse(json.integer("tokens").orElseThrow(), OptionalLong.of(100)));
          out.quota(List.of(new Quota(text, 0.5, Optional.empty(), Optional.empty())));
        }
        case "unpriced" -> out.unpriced();
        case "rejected" ->
            out.retry(Failure.of(Failure.Kind.AUTHENTICATION, "401"), Optional.empty());
        case "after" -> out.after(Duration.ofSeconds(1), later -> later.message(text));
        case "probe" ->
            out.probe(
                probes -> json.list("reads").get(0).string(), (read, later) -> later.message(read));
        case "last" -> out.expectExit(true);
        case "more" -> out.expectExit(false);
        case "null" -> out.finish(Verdict.completed(null));
        case "false start" ->
            out.finish(new Verdict.FalseStart(Failure.of(Failure.Kind.CLI_ERROR, "locked")));
        case "checked" -> Sneaky.fail();
        case "done" -> out.completed();
        default -> out.unknown();
      }
    }
  }
}
