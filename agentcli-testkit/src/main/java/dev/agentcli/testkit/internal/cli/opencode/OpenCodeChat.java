package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.Usage;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.HomeFiles;
import dev.agentcli.testkit.internal.cli.HostClient;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The parts of a chat, as OpenCode and the host's plugin say them.
 *
 * @param settings the plugin's
 * @param first whether it is version 1
 */
record OpenCodeChat(OpenCodeAcp cli, Json settings, boolean first) implements ChatWire {
  @Override
  public List<Json> fetchSteering() {
    return settings.get("steering").exists()
        ? post("take", Json.object()).list("messages")
        : List.of();
  }

  @Override
  public String takeSteering(Json message) {
    post("taken", Json.object("id", message.get("id")));
    return message.string("text");
  }

  private Json post(String name, Json body) {
    Json host = settings.get("steering");
    return HostClient.post(
            URI.create(host.string(name)),
            Map.of("Authorization", host.string("authorization")),
            body)
        .join();
  }

  @Override
  public Optional<String> ask(String question, List<String> choices) throws InterruptedException {
    return settings.isTrue("questions")
        ? Optional.of(cli.elicit("description", question, choices))
        : Optional.empty();
  }

  @Override
  public void compacted() {
    String id = cli.nextId("msg_");
    if (first) {
      cli.announce("_agentcli/summary", Json.object("messageID", id));
      cli.announce("_agentcli/step", OpenCode.step("stop", Usage.of(0, 0)).with("messageID", id));
    } else {
      cli.update("compaction_update", json("{'compactionId':$,'status':'completed'}", id));
    }
  }

  /**
   * Keeps the fake's commands in its own home's configuration, which is where a host reads them.
   */
  void saveCommands(FakeState state) {
    Json commands = Json.object();
    for (SlashCommand command : state.commands) {
      commands =
          commands.with(
              command.name(),
              Json.object(
                      "description", command.description(), "argument-hint", command.argumentHint())
                  .with("template", command.name() + " $ARGUMENTS"));
    }
    Path home = state.home.get();
    Path file = home.resolve(".opencode/config.json");
    if (commands.fields().isEmpty() && !Files.exists(file)) {
      return;
    }
    HomeFiles.replace(file, Json.object("command", commands).toString());
  }
}
