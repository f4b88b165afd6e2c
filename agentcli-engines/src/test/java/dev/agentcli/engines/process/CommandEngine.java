package dev.agentcli.engines.process;

import dev.agentcli.Capability;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/**
 * An engine with cat as its CLI, whose model runs the prompt as a command and answers with what it
 * got. A prompt that is a JSON object is the tool's whole input.
 */
record CommandEngine(CommandRules rules) implements Engine {
  @Override
  public Descriptor descriptor() {
    return new Descriptor("commands", List.of(), "Commands", List.of("cat"), List.of("/bin"), "");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    return new Installation(executable, "1", Set.of(), EnumSet.allOf(Capability.class));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    request.offerShell(rules);
    return new Launch.Start(installation.command().build(), "test", new Model());
  }

  private static final class Model implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      out.session("s1");
      if (!request.hasShell()) {
        out.finish(Verdict.completed(request.instructions().orElse("")));
        return;
      }
      Json given = Json.parse(request.prompt());
      Json input = given.isObject() ? given : Json.object("command", request.prompt());
      out.toolStarted(ToolCall.of("t1", ToolCall.Kind.MCP, "agentcli_" + HostServer.SHELL, input));
      out.mcp(
          Json.object(
              "id",
              1,
              "method",
              "tools/call",
              "params",
              Json.object("name", HostServer.SHELL, "arguments", input)),
          (response, later) -> {
            String text = response.get("result").list("content").get(0).string("text");
            later.toolFinished(
                "t1", Event.ToolFinished.Status.SUCCEEDED, text, OptionalInt.empty());
            later.message(text);
            later.completed();
          });
    }

    @Override
    public boolean accepts(Request next, Probes probes) {
      return true;
    }

    @Override
    public void record(Json record, Out out) {
      out.unknown();
    }
  }
}
