// What the plugin tells the host beside OpenCode 2's own records.
import { report, settings } from "./host.js";

/** The most characters of a text that a report carries. */
const MAX_TEXT = 1000;

/** The call that started each subagent's session. */
const children = new Map();

export const parentOf = (sessionID) => children.get(sessionID)?.id;
export const callId = ({ sessionID, id }) => (children.has(sessionID) ? `${sessionID}:${id}` : id);

/** The plugin runs in a server, which shares only stderr with the process that the host started. */
export const tell = (name, params) => process.stderr.write(report(name, params));

const shortened = (value) =>
  JSON.parse(JSON.stringify(value, (_, part) => (typeof part === "string" ? part.slice(0, MAX_TEXT) : part)));

export async function watch(ctx) {
  await ctx.tool.transform((editor) =>
    editor.update("subagent", (tool) => {
      const delegate = tool.execute;
      tool.execute = (input, call) => {
        const parent = { tool: "subagent", id: callId(call), state: { input: shortened(input) } };
        // Its first progress names the session, before that has a prompt.
        const progress = (update) => {
          children.set(update.sessionID, parent);
          return call.progress(update);
        };
        return delegate(input, { ...call, progress });
      };
    }),
  );
  if (!settings.acp) await reportWhatRunHides(ctx);
  if (!settings.acp || settings.capped) reportSteps(ctx);
}

export function on(ctx, handlers) {
  (async () => {
    for await (const { type, data } of ctx.event.subscribe({ types: Object.keys(handlers) })) handlers[type]?.(data);
  })().catch(() => {});
}

/** `run` prints only the steps of the turn's own agent, and `acp` counts only when the turn has ended. */
function reportSteps(ctx) {
  on(ctx, {
    "session.step.ended"({ sessionID, finish, tokens, cost }) {
      if (children.has(sessionID) || (settings.acp && finish === "tool-calls")) tell("step", { tokens, cost });
    },
    "session.compaction.ended": ({ sessionID, tokens, cost }) =>
      tell("step", { tokens, cost, compacted: !children.has(sessionID) }),
  });
}

/** `run` prints neither the model nor anything that a subagent does. */
async function reportWhatRunHides(ctx) {
  let told;
  await ctx.session.hook("context", ({ sessionID, model: { providerID, id } }) => {
    const model = `${providerID}/${id}`;
    if (!children.has(sessionID) && model !== told) tell("model", { model: (told = model) });
  });
  const calls = new Map();
  on(ctx, {
    "session.tool.input.started": (data) => children.has(data.sessionID) && calls.set(callId(data), { tool: data.name }),
    "session.tool.called": (data) => Object.assign(calls.get(callId(data)) ?? {}, { input: data.input }),
    "session.tool.success": (data) => ended(data, { status: "completed", output: data.content[0]?.text }),
    "session.tool.failed": (data) => ended(data, { status: "error", error: data.error.message }),
  });
  function ended(data, end) {
    const id = callId(data);
    if (!calls.has(id)) return;
    const { tool, input } = calls.get(id);
    calls.delete(id);
    const state = shortened({ input, metadata: data.metadata, ...end });
    tell("tool", { parent: children.get(data.sessionID), part: { tool, id, state } });
  }
}
