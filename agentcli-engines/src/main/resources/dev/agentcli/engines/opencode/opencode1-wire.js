// What the plugin adds to OpenCode 1's own records on stdout, and the answers that it takes from stdin.
import { report, settings } from "./host.js";
import { kindOf } from "./level.js";
import { leave } from "./shell.js";

const KINDS = { read: "read", glob: "search", grep: "search", edit: "edit", bash: "execute", webfetch: "fetch" };
const STATUSES = { running: "in_progress", completed: "completed", error: "failed" };
const OPTIONS = [
  { optionId: "once", kind: "allow_once", name: "Allow once" },
  { optionId: "reject", kind: "reject_once", name: "Reject" },
];

/** For each subagent's session, the call that started it and the session at the top. */
const children = new Map();
const waiting = new Map();
let questions = 0;

export const parentOf = (sessionID) => children.get(sessionID)?.parent.callID;
export const callId = ({ sessionID, callID }) => (children.has(sessionID) ? `${sessionID}:${callID}` : callID);

export const tell = (name, params) => process.stdout.write(report(name, params));
const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");

function describe({ tool, sessionID, callID }, input) {
  const child = children.get(sessionID);
  return {
    toolCallId: callId({ sessionID, callID }),
    title: tool,
    kind: KINDS[kindOf(tool)] ?? "other",
    rawInput: input,
    ...(child && { _meta: { "opencode/child-session": { id: child.parent.callID } } }),
  };
}

/** Asks the host about a call, as the protocol has it, and gives whether it may run. */
export async function ask(call, input, edits) {
  const toolCall = describe(call, input);
  if (edits) {
    toolCall.locations = edits.map(({ path }) => ({ path }));
    toolCall.content = edits.map(({ path, texts }) => ({ type: "diff", path, ...texts() }));
  }
  const params = { toolCall, options: OPTIONS, _meta: { agentcli: true } };
  const result = await request("session/request_permission", call.sessionID, params);
  return result?.outcome?.optionId === "once";
}

/** Puts the model's questions to the host, in the form that OpenCode 2 gives them. */
async function answer(sessionID, asked) {
  const properties = {};
  for (const [index, { header, question, options, multiple }] of asked.entries()) {
    const choices = options.map(({ label, description }) => ({ const: label, title: label, description }));
    const kind = multiple ? { type: "array", items: { anyOf: choices } } : { type: "string", oneOf: choices };
    properties[`q${index}`] = { title: header, description: question, ...kind };
    properties[`q${index}_custom`] = { type: "string" };
  }
  const params = { mode: "form", message: "Questions", requestedSchema: { type: "object", properties } };
  const { action, content } = (await request("elicitation/create", sessionID, params)) ?? {};
  if (action !== "accept") return undefined;
  return asked.map((_, index) => [content[`q${index}`] ?? [], content[`q${index}_custom`] ?? []].flat());
}

function request(method, sessionID, params) {
  if (questions === 0) listen();
  const id = `agentcli-${++questions}`;
  send({ id, method, params: { sessionId: children.get(sessionID)?.root ?? sessionID, ...params } });
  return new Promise((resolve) => waiting.set(id, resolve));
}

function listen() {
  const decoder = new TextDecoder();
  let rest = "";
  process.stdin.on("data", (chunk) => {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => /^\{[^{]*"id": ?"agentcli-/.test(line))) {
      const { id, result } = JSON.parse(line);
      waiting.get(id)?.(result);
      waiting.delete(id);
    }
  });
}

let forking;

/** Forks a session before a message, once, and answers as OpenCode 2's API does. */
export function fork(client) {
  const { session, before } = settings.fork;
  const make = async () => {
    const { data, error, response } = await client.session.messages({ path: { id: session } });
    if (!data) return response.status === 404 ? { _tag: "SessionNotFoundError" } : { message: JSON.stringify(error) };
    // At an id that it does not know, OpenCode would copy everything.
    if (!data.some(({ info }) => info.id === before && info.role === "user")) return { _tag: "MessageNotFoundError" };
    const made = await client.session.fork({ path: { id: session }, body: { messageID: before }, throwOnError: true });
    return { data: { id: made.data.id } };
  };
  forking ??= make()
    .catch((error) => ({ message: error?.message ?? JSON.stringify(error) }))
    .then((answer) => tell("forked", answer));
}

/** The hook that tells the host of steps, retries, errors and subagents. */
export function watcher(client) {
  /** Each session's last message from the model, with the length of its text so far. */
  const messages = new Map();
  const texts = new Set();

  function subagentCalled(part, child) {
    const { status, input, output, error, metadata } = part.state;
    if (settings.acp && STATUSES[status]) {
      const update = { sessionUpdate: "tool_call_update", ...describe(part, input), status: STATUSES[status] };
      if (status !== "running") {
        update.content = [{ type: "content", content: { type: "text", text: output ?? error } }];
        update.rawOutput = { metadata, error };
      }
      send({ method: "session/update", params: { sessionId: child.root, update } });
    } else if (status === "completed" || status === "error") {
      tell("tool", { parent: child.parent, part: { ...part, callID: callId(part) } });
    }
  }

  const handlers = {
    "message.updated"({ info }) {
      if (info.role !== "assistant" || messages.get(info.sessionID)?.id >= info.id) return;
      messages.set(info.sessionID, { id: info.id, length: 0 });
      if (children.has(info.sessionID)) return;
      if (info.summary) tell("summary", { messageID: info.id });
      else tell("model", { model: `${info.providerID}/${info.modelID}` });
    },
    "message.part.delta"({ sessionID, partID, delta }) {
      if (texts.has(partID) && messages.has(sessionID)) messages.get(sessionID).length += delta.length;
    },
    "message.part.updated"({ part }) {
      const child = children.get(part.sessionID);
      if (part.type === "text") {
        if (part.time?.end) texts.delete(part.id);
        else texts.add(part.id);
      } else if (part.type === "step-finish" && (child || settings.acp)) {
        const { messageID, reason, tokens, cost } = part;
        tell("step", child ? { tokens, cost } : { messageID, reason, tokens, cost });
      } else if (part.type === "tool") {
        const { tool, state } = part;
        if (state.status === "completed" || state.status === "error") leave(callId(part));
        if (tool === "task" && state.metadata?.sessionId) {
          const parent = { tool, callID: callId(part), state: { input: state.input } };
          children.set(state.metadata.sessionId, { parent, root: child?.root ?? part.sessionID });
        }
        if (child) subagentCalled(part, child);
      }
    },
    "session.status"({ sessionID, status }) {
      if (status.type !== "retry" || children.has(sessionID) || !settings.acp) return;
      const { id, length } = messages.get(sessionID) ?? {};
      tell("retry", { messageID: id, after: length, message: status.message, delay: Math.max(0, status.next - Date.now()) });
    },
    "session.error"({ sessionID, error }) {
      if (settings.acp && sessionID && !children.has(sessionID)) tell("error", error);
    },
    async "question.asked"({ id, sessionID, questions: asked }) {
      const answers = settings.acp && (await answer(sessionID, asked));
      const headers = { "content-type": "application/json" };
      await client._client.post({ url: `/question/${id}/${answers ? "reply" : "reject"}`, headers, body: { answers } });
    },
    // OpenCode passes on no question of a subagent's, which would wait for ever.
    async "permission.asked"({ id, sessionID, permission, metadata, tool }) {
      if (!children.has(sessionID)) return;
      const call = { tool: permission, sessionID, callID: tool?.callID ?? id };
      const allowed = settings.acp ? await ask(call, metadata) : settings.full;
      await client.postSessionIdPermissionsPermissionId({
        path: { id: sessionID, permissionID: id },
        body: { response: allowed ? "once" : "reject" },
      });
    },
  };
  return async ({ event }) => handlers[event.type]?.(event.properties);
}
