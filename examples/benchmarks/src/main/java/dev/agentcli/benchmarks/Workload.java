package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Authored streams in the shapes that the CLIs print. A round is one message of 17 deltas, where
 * the protocol has deltas, and one tool call. Its output has 2 KB, or in every fiftieth round 64
 * KB.
 */
public enum Workload {
  CLAUDE(
      "claude",
      true,
      "{'type':'system','subtype':'init','session_id':'UUID','model':'claude-opus-5-6'}",
      "{'type':'stream_event','event':{'type':'content_block_delta','index':0,'delta':{'type':'text_delta','text':'DELTA'}},'session_id':'UUID','parent_tool_use_id':null,'uuid':'UUID','api_message_id':'msg_#'}",
      claudeBlock("{'type':'text','text':'TEXT'}")
          + claudeBlock(
              "{'type':'tool_use','name':'Read','input':{'file_path':'/workspace/src/Calculator.java'},'id':'toolu_#'}")
          + "{'type':'user','message':{'role':'user','content':[{'tool_use_id':'toolu_#','type':'tool_result','content':'OUTPUT'}]},'parent_tool_use_id':null,'session_id':'UUID','uuid':'UUID','timestamp':'2026-12-31T11:03:36.168Z'}",
      "{'is_error':false,'subtype':'success','result':'TEXT','session_id':'UUID','type':'result'}"),
  CODEX_EXEC(
      "codex",
      false,
      "{'type':'thread.started','thread_id':'UUID'}",
      "",
      """
      {'type':'item.completed','item':{'id':'item_#_0','type':'agent_message','text':'TEXT'}}
      {'type':'item.started','item':{'id':'item_#_1','type':'command_execution','command':'cat src/Calculator.java','aggregated_output':'','exit_code':null,'status':'in_progress'}}
      {'type':'item.completed','item':{'id':'item_#_1','type':'command_execution','command':'cat src/Calculator.java','aggregated_output':'OUTPUT','exit_code':0,'status':'completed'}}
      """,
      "{'type':'turn.completed','usage':{'input_tokens':100,'cached_input_tokens':40,'output_tokens':20}}"),
  CODEX_APP_SERVER(
      "codex",
      true,
      """
      {'id':3,'result':{'thread':{'id':'UUID'},'model':'gpt-5.5'}}
      {'id':4,'result':{'turn':{'id':'UUID'}}}
      """,
      "{'method':'item/agentMessage/delta','params':{'threadId':'UUID','turnId':'UUID','itemId':'msg_#','delta':'DELTA'}}",
      """
      {'method':'item/completed','params':{'item':{'type':'agentMessage','id':'msg_#','text':'TEXT','phase':null},'threadId':'UUID','turnId':'UUID'}}
      {'method':'item/started','params':{'item':{'type':'commandExecution','id':'call_#','command':'cat src/Calculator.java','cwd':'/workspace','status':'inProgress','aggregatedOutput':null,'exitCode':null,'durationMs':null},'threadId':'UUID','turnId':'UUID'}}
      {'method':'item/completed','params':{'item':{'type':'commandExecution','id':'call_#','command':'cat src/Calculator.java','cwd':'/workspace','status':'completed','aggregatedOutput':'OUTPUT','exitCode':0,'durationMs':6},'threadId':'UUID','turnId':'UUID'}}
      """,
      "{'method':'turn/completed','params':{'threadId':'UUID','turn':{'id':'UUID','status':'completed'}}}"),
  OPENCODE_RUN(
      "opencode1",
      false,
      "",
      "",
      openCodePart("step_start", "'type':'step-start'")
          + openCodePart(
              "text",
              "'type':'text','text':'TEXT','time':{'start':1798721129529,'end':1798721129565}")
          + openCodePart(
              "tool_use",
              "'type':'tool','tool':'read','callID':'call_#','state':{'status':'completed','input':{'filePath':'/workspace/src/Calculator.java'},'output':'OUTPUT','metadata':{'truncated':false},'title':'Calculator.java','time':{'start':1798721129560,'end':1798721129910}}")
          + openCodeStepEnd("tool-calls"),
      openCodeStepEnd("stop")),
  ACP(
      "acp",
      true,
      """
      {'jsonrpc':'2.0','id':1,'result':{'protocolVersion':1}}
      {'jsonrpc':'2.0','id':2,'result':{'sessionId':'UUID'}}
      """,
      acpUpdate(
          "agent_message_chunk", "'messageId':'msg_#','content':{'type':'text','text':'DELTA'}"),
      acpUpdate(
              "tool_call",
              "'toolCallId':'call_#','title':'read','kind':'read','status':'pending','locations':[{'path':'/workspace/src/Calculator.java'}],'rawInput':{'filePath':'/workspace/src/Calculator.java'}")
          + acpUpdate(
              "tool_call_update",
              "'toolCallId':'call_#','status':'completed','content':[{'type':'content','content':{'type':'text','text':'OUTPUT'}}]"),
      "{'jsonrpc':'2.0','id':3,'result':{'stopReason':'end_turn'}}"),
  ANTIGRAVITY(
      "antigravity",
      true,
      "{'event':'init','conversation_id':'UUID','init':{'cwd':'/workspace'}}",
      antigravityStep("#0", "ACTIVE", "'step_type':'agent_response','text_delta':'DELTA'"),
      antigravityStep(
              "#0",
              "DONE",
              "'step_type':'agent_response','usage':{'input_tokens':100,'output_tokens':20,'thinking_tokens':0,'cache_read_tokens':0,'total_tokens':120}")
          + antigravityTool("ACTIVE", "")
          + antigravityTool("DONE", ",'output':'OUTPUT'"),
      "{'event':'result','result':{'conversation_id':'UUID','status':'SUCCESS','response':'TEXT'}}");

  static final int ROUNDS = 1000;

  private static final int DELTAS = 17;
  private static final String DELTA = "twenty letters long ";
  private static final String UUID_TEXT = "01900000-0000-7000-8000-000000000001";

  /** 64 bytes of source code, with the escapes that JSON needs for it. */
  private static final String OUTPUT_LINE =
      "    return describe(\\\"sum\\\", first + second, options.verbose);\\n";

  /** The name that the testkit has for the CLI. */
  final String cli;

  final boolean streaming;
  private final String start;
  private final String delta;
  private final String rest;
  private final String end;

  Workload(String cli, boolean streaming, String start, String delta, String rest, String end) {
    this.cli = cli;
    this.streaming = streaming;
    this.start = start;
    this.delta = delta;
    this.rest = rest;
    this.end = end;
  }

  private static String claudeBlock(String block) {
    return "{'type':'assistant','message':{'id':'msg_#','type':'message','role':'assistant','model':'claude-opus-5-6','content':[%s],'stop_reason':null,'stop_sequence':null,'usage':{'input_tokens':100,'cache_creation_input_tokens':20,'cache_read_input_tokens':30,'output_tokens':1},'context_management':null},'parent_tool_use_id':null,'session_id':'UUID','uuid':'UUID','timestamp':'2026-12-31T11:03:17.102Z'}\n"
        .formatted(block);
  }

  private static String openCodePart(String type, String fields) {
    return "{'type':'%s','timestamp':1798721129876,'sessionID':'ses_d33ddc215ffeeQ9a9PYTM78Guy','part':{'id':'prt_2cc224c35001IlJKQreXM6#','messageID':'msg_2cc224a0f001f2S7qr2414#','sessionID':'ses_d33ddc215ffeeQ9a9PYTM78Guy',%s}}\n"
        .formatted(type, fields);
  }

  private static String openCodeStepEnd(String reason) {
    return (reason.equals("stop") ? openCodePart("step_start", "'type':'step-start'") : "")
        + openCodePart(
            "step_finish",
            "'type':'step-finish','reason':'%s','tokens':{'total':120,'input':100,'output':20,'reasoning':0,'cache':{'write':0,'read':0}},'cost':0.00014"
                .formatted(reason));
  }

  private static String acpUpdate(String type, String fields) {
    return "{'jsonrpc':'2.0','method':'session/update','params':{'sessionId':'UUID','update':{'sessionUpdate':'%s',%s}}}\n"
        .formatted(type, fields);
  }

  private static String antigravityStep(String index, String state, String fields) {
    return "{'event':'step_update','step_update':{'conversation_id':'UUID','step_index':%s,'state':'%s',%s}}\n"
        .formatted(index, state, fields);
  }

  private static String antigravityTool(String state, String output) {
    return antigravityStep(
        "#1",
        state,
        "'step_type':'tool','tool_name':'view_file','tool_info':{'name':'view_file','parameters':{'AbsolutePath':'/workspace/src/Calculator.java'}%s}"
            .formatted(output));
  }

  /** A whole turn. */
  byte[] stream(int rounds) {
    StringBuilder text = new StringBuilder(start());
    for (int round = 1; round <= rounds; round++) {
      text.append(round(round, round % 50 == 0 ? 64 << 10 : 2 << 10));
    }
    return text.append(end()).toString().getBytes(UTF_8);
  }

  /** A turn of one round. */
  byte[] withOneOutputOf(int bytes) {
    return (start() + round(1, bytes) + end()).getBytes(UTF_8);
  }

  String start() {
    return lines(start, 0);
  }

  String delta(String text) {
    return lines(delta, 1).replace("DELTA", text);
  }

  String end() {
    return lines(end, 0);
  }

  /** How many deltas, messages, tool starts and tool ends the rounds must give. */
  long events(int rounds) {
    return rounds * ((streaming ? DELTAS : 0) + 3L);
  }

  private String round(int number, int outputBytes) {
    return lines(delta, number).replace("DELTA", DELTA).repeat(DELTAS)
        + lines(rest, number)
            .replace("OUTPUT", OUTPUT_LINE.repeat(outputBytes / OUTPUT_LINE.length()));
  }

  private static String lines(String template, int round) {
    return template.isEmpty()
        ? ""
        : (template.strip() + "\n")
            .replace('\'', '"')
            .replace("#", Integer.toString(round))
            .replace("UUID", UUID_TEXT)
            .replace("TEXT", DELTA.repeat(DELTAS));
  }
}
