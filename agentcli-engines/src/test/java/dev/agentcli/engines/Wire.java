package dev.agentcli.engines;

import dev.agentcli.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Each CLI's answers to the probes, and the records of a good run. All of it is authored. */
enum Wire {
  CLAUDE(
      "claude",
      "2.1.358 (Claude Code)",
      "--print --output-format --input-format --verbose --setting-sources --strict-mcp-config --tools --permission-mode --settings --append-system-prompt --model --effort --add-dir --resume --fork-session --disallowedTools --include-partial-messages",
      "{'type':'system','subtype':'init','session_id':'ID','model':'m'}",
      "{'type':'assistant','message':{'id':'m1','content':[{'type':'tool_use','id':'t1','name':'Read','input':{'file_path':'a.txt'}}]}}",
      "{'type':'user','message':{'content':[{'type':'tool_result','tool_use_id':'t1','content':'OUTPUT'}]}}",
      "{'type':'assistant','message':{'id':'m2','content':[{'type':'text','text':'ANSWER'}]}}",
      "{'is_error':false,'subtype':'success','result':'ANSWER','session_id':'ID','usage':{'input_tokens':60,'cache_read_input_tokens':40,'output_tokens':20},'type':'result'}"),
  /** A version that is driven over exec. */
  CODEX(
      "codex",
      "codex-cli 0.141.0",
      "  resume\n  fork\n--json --skip-git-repo-check --sandbox --ignore-rules --disable --config --model --add-dir --output-schema --dangerously-bypass-approvals-and-sandbox",
      "{'type':'thread.started','thread_id':'ID'}",
      "{'type':'item.started','item':{'id':'item_0','type':'command_execution','command':'cat a.txt','status':'in_progress'}}",
      "{'type':'item.completed','item':{'id':'item_0','type':'command_execution','command':'cat a.txt','aggregated_output':'OUTPUT','exit_code':0,'status':'completed'}}",
      "{'type':'item.completed','item':{'id':'item_1','type':'agent_message','text':'ANSWER'}}",
      "{'type':'turn.completed','usage':{'input_tokens':100,'cached_input_tokens':40,'output_tokens':20}}"),
  OPENCODE_1(
      "opencode",
      "1.19.5",
      "--format --agent --dir --pure --model --variant --session --fork --auto --title",
      openCode("'callID':'c1'")),
  OPENCODE_2(
      "opencode",
      "opencode v2.2.5",
      "--format --agent --standalone --model --session --fork --auto --title",
      openCode("'id':'c1'")),
  ANTIGRAVITY(
      "antigravity",
      "1.5.2",
      "--input-format --output-format --disable-slash-commands --settings --mode --model --effort --add-dir --conversation --print-timeout --dangerously-skip-permissions",
      "{'event':'init','conversation_id':'ID','init':{}}",
      "{'event':'step_update','step_update':{'step_index':1,'state':'ACTIVE','step_type':'tool','tool_name':'view_file','tool_info':{'parameters':{'AbsolutePath':'a.txt'}}}}",
      "{'event':'step_update','step_update':{'step_index':1,'state':'DONE','step_type':'tool','tool_name':'view_file','tool_info':{'output':'OUTPUT'}}}",
      "{'event':'step_update','step_update':{'step_index':2,'state':'DONE','step_type':'agent_response','text_delta':'ANSWER','usage':{'input_tokens':60,'cache_read_tokens':40,'output_tokens':20}}}",
      "{'event':'result','result':{'conversation_id':'ID','status':'SUCCESS','response':'ANSWER'}}");

  static final String ANSWER = "Grüße\u2028世界\u0085🙂";

  final String engine;
  final String version;
  final String help;
  private final String records;

  Wire(String engine, String version, String help, String... records) {
    this.engine = engine;
    this.version = version;
    this.help = help;
    this.records = String.join("\n", records);
  }

  private static String[] openCode(String callId) {
    return new String[] {
      "{'type':'step_start','sessionID':'ID','part':{'messageID':'m1'}}",
      "{'type':'tool_use','sessionID':'ID','part':{"
          + callId
          + ",'tool':'read','state':{'status':'completed','input':{'path':'a.txt'},'output':'OUTPUT'}}}",
      "{'type':'step_finish','sessionID':'ID','part':{'reason':'tool-calls'}}",
      "{'type':'step_start','sessionID':'ID','part':{'messageID':'m2'}}",
      "{'type':'text','sessionID':'ID','part':{'text':'ANSWER','time':{'end':1}}}",
      "{'type':'step_finish','sessionID':'ID','part':{'reason':'stop','tokens':{'input':60,'output':20,'cache':{'read':40}}}}"
    };
  }

  String sessionId() {
    return engine.equals("opencode") ? "ses_1" : "01900000-0000-7000-8000-000000000001";
  }

  /** Lines of JSON from text with single quotes, in which 'ID' is the session's id. */
  String lines(String... records) {
    return String.join("\n", records).replace("'ID'", "'" + sessionId() + "'").replace('\'', '"')
        + "\n";
  }

  /** A start, one tool call, the answer and the final record, each with its line end. */
  List<String> records() {
    return records
        .replace("ANSWER", ANSWER)
        .lines()
        .map(this::lines)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  String goodRun() {
    return String.join("", records());
  }

  int answerIndex() {
    return records().size() - 2;
  }

  /** What a probe prints, or empty if these arguments start a turn. */
  Optional<String> probe(List<String> arguments, Path directory) {
    return Optional.ofNullable(
        switch (arguments.contains("--help") ? "--help" : arguments.get(0)) {
          case "--help" -> help;
          case "--version" -> version;
          case "features" -> "hooks  stable  true\nplugins  stable  true\n";
          case "mcp" -> "[]";
          case "sandbox" -> "";
          case "api" ->
              Json.object("data", Json.object("location", Json.object("directory", directory)))
                  .toString();
          case "db" -> Json.of(List.of(Json.object("directory", directory))).toString();
          default -> null;
        });
  }
}
