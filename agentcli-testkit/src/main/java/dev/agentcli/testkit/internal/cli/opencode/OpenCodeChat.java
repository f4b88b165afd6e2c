package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.Usage;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.cli.HostClient;
import dev.agentcli.testkit.internal.cli.Sessions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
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
    if (!settings.isTrue("questions")) {
      return Optional.empty();
    }
    Json form =
        json(
            "{'sessionId':$,'mode':'form','message':'','requestedSchema':{'type':'object','properties':{'q0':{'type':'string','description':$,'oneOf':$}}}}",
            cli.session(),
            question,
            choices.stream().map(label -> Json.object("const", label)).toList());
    Json content = cli.call(cli.request("elicitation/create", form)).get("result").get("content");
    return Optional.of(content.string("q0") + content.string("q0_custom"));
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
    try {
      Path draft =
          Files.createTempFile(Files.createDirectories(home.resolve(".opencode")), "config", "");
      Files.writeString(draft, Json.object("command", commands).toString());
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Prints the session's history, as the answer to a request to load it begins. */
  void replayHistory() {
    for (Sessions.Entry entry : cli.sessions.history(cli.session())) {
      if (entry.kind() != Sessions.Entry.Kind.COMPACTION) {
        cli.update(
            entry.kind() == Sessions.Entry.Kind.USER ? "user_message_chunk" : "agent_message_chunk",
            json("{'messageId':$,'content':{'type':'text','text':$}}", entry.id(), entry.text()));
      }
    }
  }
}
