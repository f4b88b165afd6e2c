package dev.agentcli.testkit.internal.cli.claude;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.HomeFiles;
import dev.agentcli.testkit.internal.cli.Sessions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The parts of a chat, as Claude Code says and stores them. */
final class ClaudeChat implements ChatWire {
  private static final String TOOL = "AskUserQuestion";

  private final Claude cli;

  ClaudeChat(Claude cli) {
    this.cli = cli;
  }

  @Override
  public boolean isSteering(Json message) {
    return message.string("type").equals("user");
  }

  @Override
  public String takeSteering(Json message) {
    started(message.string("uuid"));
    return message.get("message").string("content");
  }

  /** Tells the host that its message of this id is being answered. */
  void started(String id) {
    cli.emit(json("{'type':'command_lifecycle','command_uuid':$,'state':'started'}", id));
  }

  @Override
  public Optional<String> ask(String question, List<String> choices) throws InterruptedException {
    List<Json> options =
        choices.stream().map(label -> json("{'label':$,'description':''}", label)).toList();
    Json input =
        json(
            "{'questions':[{'question':$,'header':'','options':$,'multiSelect':false}]}",
            question,
            options);
    return cli.useAskingTool(TOOL, input, answered -> answered.get("answers").string(question));
  }

  @Override
  public void compacted() {
    cli.emit(
        json(
            "{'type':'system','subtype':'compact_boundary','compact_metadata':{'trigger':'auto'}}"));
  }

  @Override
  public void quota(List<Quota> windows) {
    Json all = Json.object();
    for (Quota window : windows) {
      all =
          all.with(
              window.name(),
              json(
                  "{'utilization':$,'resetsAt':$}",
                  window.used(),
                  window.resetsAt().map(Instant::getEpochSecond)));
    }
    cli.emit(
        json(
            "{'type':'rate_limit_event','rate_limit_info':{'status':'allowed','unifiedWindows':$}}",
            all));
  }

  /** The engine reads sessions from files. Those of a real home are not the fake's to add to. */
  @Override
  public void remembered(List<Sessions.Entry> history) {
    Optional<Path> home = HomeFiles.home(cli, "CLAUDE_CONFIG_DIR");
    if (home.isEmpty()) {
      return;
    }
    String project = PathText.of(cli.nextCall.directory).replaceAll("[^a-zA-Z0-9]", "-");
    Path file =
        PathText.resolve(
            PathText.resolve(home.get().resolve(".claude/projects"), project),
            cli.session() + ".jsonl");
    try {
      Files.createDirectories(file.getParent());
      Files.writeString(
          file, history.stream().map(entry -> row(entry) + "\n").collect(Collectors.joining()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    cli.sessions.keepIn(cli.session(), file);
  }

  private Json row(Sessions.Entry entry) {
    Json row =
        switch (entry.kind()) {
          case USER -> json("{'type':'user','message':{'role':'user','content':$}}", entry.text());
          case MODEL ->
              json(
                  "{'type':'assistant','message':{'content':[{'type':'text','text':$}]}}",
                  entry.text());
          case COMPACTION -> json("{'type':'system','subtype':'compact_boundary'}");
        };
    return row.with("uuid", entry.id())
        .with("sessionId", cli.session())
        .with("cwd", cli.nextCall.directory);
  }
}
