package dev.agentcli.testkit.internal.cli.copilot;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.HomeFiles;
import dev.agentcli.testkit.internal.cli.Sessions;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Copilot's compactions, and the files from which a host reads its past sessions. */
record CopilotChat(Copilot cli) implements ChatWire {
  @Override
  public void compacted() {
    cli.event("session.compaction_complete", Json.object("success", true));
  }

  @Override
  public void remembered(List<Sessions.Entry> history) {
    Optional<Path> home = HomeFiles.home(cli, "COPILOT_HOME");
    if (home.isEmpty()) {
      return;
    }
    Path folder = PathText.resolve(home.get().resolve(".copilot/session-state"), cli.session());
    // A JSON string is a YAML one too.
    HomeFiles.replace(
        folder.resolve("workspace.yaml"),
        "cwd: %s\nname: %s\n"
            .formatted(Json.of(cli.nextCall.directory), Json.of(history.get(0).text())));
    Sessions.Entry entry = history.get(history.size() - 1);
    Json content = Json.object("content", entry.text());
    Json event =
        switch (entry.kind()) {
          case USER -> Json.object("type", "user.message", "data", content);
          case MODEL -> Json.object("type", "assistant.message", "data", content);
          case COMPACTION -> json("{'type':'session.compaction_complete','data':{'success':true}}");
        };
    HomeFiles.append(folder.resolve("events.jsonl"), event.with("id", entry.id()) + "\n");
  }
}
