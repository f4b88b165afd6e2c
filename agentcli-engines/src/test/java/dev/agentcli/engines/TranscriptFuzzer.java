package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A target of .ci/fuzz: whatever a saved session holds, it can be listed, and its history has its
 * tools paired. The input is the transcript's lines, Codex's turns or OpenCode's rows. The seeds
 * are authored.
 */
public final class TranscriptFuzzer {
  private static final String ID = "0000000a-0000-4000-8000-000000000001";
  private static final String OPENCODE =
      """
      {'type':'user','text':'One'}
      {'type':'reasoning','text':'Hm','content':[{'type':'reasoning','text':'Hm'},{'type':'text','text':'Uno'}]}
      {'type':'tool','tool':'bash','callID':'c','state':{'status':'completed','input':{'command':'ls'},'output':'a','metadata':{'exit':0}}}
      {'type':'text','text':'Uno','content':[{'type':'tool','name':'edit','id':'d','state':{'input':{'filePath':'a'},'error':{'message':'No'}}}]}
      """;
  private static final Map<String, String> SEEDS =
      Map.of(
          "claude",
          """
          {'type':'user','uuid':'1','parentUuid':null,'cwd':'$CWD','message':{'content':'<command-name>/a</command-name><command-args>b</command-args>'}}
          {'type':'assistant','uuid':'2','parentUuid':'1','message':{'model':'m','content':[{'type':'thinking','thinking':'Hm'},{'type':'text','text':'Uno'},{'type':'tool_use','id':'c','name':'Edit','input':{'file_path':'a'}}]}}
          {'type':'user','uuid':'3','parentUuid':'2','toolUseResult':{'filePath':'a','structuredPatch':[{'oldStart':1,'oldLines':1,'newStart':1,'newLines':1,'lines':['-a','+b']}]},'message':{'content':[{'type':'tool_result','tool_use_id':'c','content':'ok'}]}}
          {'type':'system','uuid':'4','subtype':'compact_boundary'}
          {'uuid':'5','parentUuid':'4','attachment':{'type':'queued_command','commandMode':'prompt','prompt':'Two'}}
          {'type':'custom-title','customTitle':'Named'}
          """,
          "gemini",
          """
          {'sessionId':'$ID'}
          {'id':'1','type':'user','content':[{'text':'One'}]}
          {'id':'2','type':'gemini','model':'m','content':'Uno','thoughts':[{'subject':'Hm'}],'toolCalls':[{'id':'c','name':'run_shell_command','args':{'command':'ls'},'status':'success','result':[{'functionResponse':{'response':{'output':'Output: a\\nExit Code: 1'}}}]}]}
          {'$set':{'summary':'Named','messages':[{'id':'3','type':'gemini','content':[{'text':'Got it. Thanks for the'}]}]}}
          {'$rewindTo':'3'}
          """,
          "copilot",
          """
          {'type':'user.message','id':'1','data':{'content':'One'}}
          {'type':'assistant.message','data':{'content':'Uno','reasoningText':'Hm'}}
          {'type':'tool.execution_start','data':{'toolCallId':'c','toolName':'view','arguments':{'path':'a'}}}
          {'type':'subagent.started','agentId':'s','data':{'toolCallId':'c'}}
          {'type':'tool.execution_complete','data':{'toolCallId':'c','success':true,'result':{'content':'a'}}}
          {'type':'session.compaction_complete','data':{'success':true}}
          """,
          "codex",
          """
          {'id':'1','items':[{'type':'userMessage','content':[{'type':'text','text':'One'}]},{'type':'reasoning','summary':['Hm']},{'type':'agentMessage','text':'Uno'},{'type':'contextCompaction'}]}
          {'id':'2','items':[{'type':'commandExecution','id':'c','command':'bash -lc ls','status':'completed','exitCode':0},{'type':'fileChange','id':'d','status':'completed','changes':[{'path':'a','kind':{'type':'add'},'diff':'a'}]}]}
          """,
          "opencode1",
          OPENCODE,
          "opencode2",
          OPENCODE);

  private static TranscriptFuzzer chosen;

  private final String engine;
  private final Path home;
  private final Path file;
  private final Agent agent;
  private final Session session;
  private volatile List<Json> rows = List.of();

  TranscriptFuzzer(String engine, Path folder) throws IOException {
    this.engine = engine;
    home = folder.toRealPath();
    String name = engine.replaceFirst("\\d", "");
    session = Session.of(name, name.equals("opencode") ? "ses_1" : ID);
    file =
        home.resolve(
            switch (engine) {
              case "claude" ->
                  ".claude/projects/%s/%s.jsonl"
                      .formatted(home.toString().replaceAll("[^a-zA-Z0-9]", "-"), ID);
              case "gemini" -> ".gemini/tmp/own/chats/session-1-0000000a.jsonl";
              default -> ".copilot/session-state/" + ID + "/events.jsonl";
            });
    Files.createDirectories(file.getParent());
    Files.writeString(
        Files.createDirectories(home.resolve(".gemini")).resolve("projects.json"),
        Json.object("projects", Map.of(home.toString(), "own")).toString());
    Agent.Builder builder = new AcpPeer().agent(Engines.load().engine(name), home);
    agent =
        switch (engine) {
          case "claude" -> builder.launcher(new Replay(Wire.CLAUDE, "")).build();
          case "codex" -> new CodexPeer(this::serveTurns).agent().build();
          case "opencode1" -> builder.launcher(database(Wire.OPENCODE_1)).build();
          case "opencode2" -> builder.launcher(database(Wire.OPENCODE_2)).build();
          default -> builder.build();
        };
  }

  private void serveTurns(CodexPeer codex) throws InterruptedException {
    codex.reply("initialize", "{}");
    codex.reply("thread/read", "{}");
    Json id = codex.await("thread/turns/list").get("id");
    codex.print(Json.object("id", id, "result", Json.object("data", rows)) + "\n");
  }

  /** An OpenCode that cannot load the session, so that its rows are read. */
  private ProcessLauncher database(Wire wire) {
    return new ProcessLauncher() {
      @Override
      public Lookup find(List<String> names, List<String> places, Map<String, String> variables) {
        return new Replay(wire, "").find(names, places, variables);
      }

      @Override
      public RunningProcess launch(Command command) {
        if (String.join(" ", command.arguments())
            .matches("debug paths db|.* from \\w*message .*")) {
          Json all = Json.of(rows.stream().map(TranscriptFuzzer::stored).toList());
          return new Replay(wire, all.toString()).process(command);
        }
        if (!command.arguments().contains("acp")) {
          return new Replay(wire, "").launch(command);
        }
        // It ends with its input, or each run would wait out the grace period.
        return new MemoryProcess(command)
            .running(
                process -> {
                  process.stdout(OpenCodeHistoryTest.FAILED_LOAD.getBytes(UTF_8));
                  process.readAll();
                  return 0;
                });
      }
    };
  }

  private static Json stored(Json row) {
    String role = row.string("type").equals("user") ? "user" : "assistant";
    return Json.object("id", role, "type", role, "message", Json.object("role", role).toString())
        .with("part", row.toString())
        .with("data", row.toString());
  }

  /** Takes the folder of the corpus, where it puts the first input, and "transcript/ENGINE". */
  public static void fuzzerInitialize(String[] arguments) throws IOException {
    Path corpus = Path.of(arguments[0]);
    chosen =
        new TranscriptFuzzer(
            arguments[1].replace("transcript/", ""),
            Files.createDirectories(corpus.resolveSibling("home")));
    Files.write(corpus.resolve("session"), chosen.seed());
    assertThat(chosen.run(chosen.seed())).hasAtLeastOneElementOfType(Event.ToolFinished.class);
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    chosen.run(input);
  }

  byte[] seed() {
    return SEEDS
        .get(engine)
        .replace("'$CWD'", Json.of(home).toString())
        .replace("$ID", ID)
        .replace('\'', '"')
        .getBytes(UTF_8);
  }

  List<Event> run(byte[] saved) throws IOException {
    if (engine.matches("codex|opencode.")) {
      rows = new String(saved, UTF_8).lines().map(Json::parse).filter(Json::isObject).toList();
    } else {
      Files.write(file, saved);
      agent.sessions().forEach(info -> assertThat(info.title()).doesNotContain("\n"));
    }
    List<Event> history;
    try {
      history = agent.history(session);
    } catch (AgentException e) {
      assertThat(e.getMessage()).containsAnyOf("SESSION_NOT_FOUND", "Internal error");
      return List.of();
    }
    Set<String> running = new HashSet<>();
    for (Event event : history) {
      if (event instanceof Event.ToolStarted tool) {
        assertThat(running.add(tool.id())).isTrue();
      } else if (event instanceof Event.ToolFinished tool) {
        assertThat(running.remove(tool.id())).isTrue();
      }
      assertThat(event.toJson().toString()).startsWith("{\"type\":");
    }
    assertThat(running).isEmpty();
    return history;
  }
}
