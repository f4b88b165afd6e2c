package dev.agentcli;

import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Timeout;

/** An engine whose records map one to one onto the calls with which a CLI reaches the host. */
@Timeout(60)
abstract class HostFixture extends TwoWayFixture {
  /** The server of each process that was planned. */
  final List<HostServer> servers = new CopyOnWriteArrayList<>();

  @Override
  Agent.Builder agent() {
    return Agent.builder(new Calling()).launcher(launcher).directory(directory);
  }

  /** The next process, once it has its prompt. */
  Puppet started() throws InterruptedException {
    Puppet cli = cli();
    cli.received.take();
    return cli;
  }

  static <T> List<T> events(Turn turn, Class<T> type) {
    return StreamSupport.stream(turn.events().spliterator(), false)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  private final class Calling implements Engine {
    @Override
    public Descriptor descriptor() {
      return engine.descriptor();
    }

    @Override
    public Installation inspect(Path executable, Probes probes) {
      return engine.inspect(executable, probes);
    }

    @Override
    public Launch plan(Request request, Installation installation, Probes probes) {
      servers.add(request.hostServer());
      if (request.prompt().equals("refuse")) {
        throw new RequestRefusedException("Refused");
      }
      return new Launch.Start(
          installation.command().build(), "test", new Lines(request.hostServer()));
    }
  }

  private record Lines(HostServer server) implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      out.send(request.prompt());
    }

    @Override
    public boolean accepts(Request next, Probes probes) {
      return next.hostServer().equals(server) && !next.prompt().equals("afresh");
    }

    @Override
    public void answer(String id, boolean allowed, String reason, Out out) {
      out.send(id + " " + allowed);
    }

    @Override
    public void called(String name, Json body, Consumer<Json> reply, Out out) {
      out.beforeTool(
          name,
          call(body),
          (decision, unused) -> reply.accept(Json.object("reason", decision.reason())));
    }

    @Override
    public void record(Json json, Out out) {
      String id = json.string("id");
      switch (json.string("type")) {
        case "start" -> out.session(id);
        case "text" -> out.message(json.string("text"));
        case "tool" -> out.toolStarted(call(json));
        case "ran" ->
            out.toolFinished(id, Event.ToolFinished.Status.SUCCEEDED, "", OptionalInt.empty());
        case "ask" -> out.ask(id, call(json), "", "");
        case "hook" ->
            (json.isTrue("sub") ? out.within("parent") : out)
                .beforeTool(
                    id,
                    call(json),
                    (decision, later) ->
                        later.send(
                            decision.isDenied()
                                + " "
                                + decision.reason()
                                + decision.input().orElse(Json.MISSING)));
        case "withdraw" -> out.withdraw(id);
        case "mcp" -> out.mcp(json.get("message"), (reply, later) -> later.send(reply.toString()));
        default -> out.completed();
      }
    }

    private static ToolCall call(Json json) {
      return new ToolCall(
          json.string("id"),
          ToolCall.Kind.SHELL,
          json.string("name"),
          Optional.of(json.string("text")),
          List.of(),
          Json.object());
    }
  }
}
