package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The protocol that docs/plugins.md quotes, on a CLI in memory. */
class TwoWayPluginTest {
  static final class Chat implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      String text = PromptText.escaped(request.prompt(), "/");
      out.send(Json.object("type", "prompt", "text", text) + "\n");
    }

    @Override
    public void record(Json json, Out out) {
      switch (json.string("type")) {
        case "start" -> out.session(json.string("id"));
        case "text" -> out.message(json.string("text"));
        case "done" -> out.completed();
        default -> out.unknown();
      }
    }

    @Override
    public boolean accepts(Request next, Probes probes) {
      return true;
    }
  }

  private static final class Acme implements Engine {
    @Override
    public Descriptor descriptor() {
      return new Descriptor("acme", List.of(), "Acme", List.of("acme"), List.of(), "");
    }

    @Override
    public Installation inspect(Path executable, Probes probes) {
      return new Installation(
          executable, "", Set.of(), Set.of(Capability.FULL, Capability.RESUME, Capability.WARM));
    }

    @Override
    public Launch plan(Request request, Installation installation, Probes probes) {
      return new Launch.Start(installation.command().build(), "chat", new Chat());
    }
  }

  /** Numbers the prompts of each process, and exits only when its stdin is closed. */
  private static final class Cli implements ProcessLauncher {
    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return new Lookup(Optional.of(Path.of("acme").toAbsolutePath()), List.of());
    }

    @Override
    public RunningProcess launch(Command command) {
      return new MemoryProcess(command)
          .running(
              process -> {
                for (int turn = 1; process.readLine().isPresent(); turn++) {
                  process.println(Json.object("type", "start", "id", "s1").toString());
                  process.println(Json.object("type", "text", "text", "Turn " + turn).toString());
                  process.println(Json.object("type", "done").toString());
                }
                return 0;
              });
    }
  }

  @Test
  void aVerdictEndsTheTurnAndOnlyAConversationKeepsTheProcess(@TempDir Path directory) {
    Agent agent =
        Agent.builder(new Acme())
            .launcher(new Cli())
            .directory(directory)
            .access(Access.FULL)
            .build();

    assertThat(agent.run("Go").text()).isEqualTo("Turn 1");
    try (Conversation chat = agent.open()) {
      assertThat(chat.run("Go").text()).isEqualTo("Turn 1");
      assertThat(chat.run("Go").text()).isEqualTo("Turn 2");
    }
  }
}
