package dev.agentcli;

import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** An engine with every capability, whose records map one to one onto {@link Out}. */
final class TwoWayEngine implements Engine {
  final List<Request> planned = new CopyOnWriteArrayList<>();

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
    planned.add(request);
    return new Launch.Start(
        installation.command(request.session().map(Session::id).orElse("new")).build(),
        "test",
        new Lines(request.schema()));
  }

  private record Lines(Optional<Json> schema) implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      out.send(request.prompt());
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
    public void record(Json json, Out out) {
      String text = json.string("text");
      ToolCall call =
          new ToolCall(
              json.string("id"),
              ToolCall.Kind.SHELL,
              "sh",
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
        case "done" -> out.completed();
        default -> out.unknown();
      }
    }
  }
}
