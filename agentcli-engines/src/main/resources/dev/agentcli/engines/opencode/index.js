// agentcli's plugin for OpenCode 2, which takes a folder with a file of this name.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { repositoryAgents, rules } from "./agents.js";
import { DECLINED, asTyped, beforeTool, forbidden, hookInstalled, level, settings, steer, titleOf } from "./host.js";
import { ALLOW, BEYOND, FORBID, contains, kindOf, matches, real } from "./level.js";
import { callId, on, parentOf, tell, watch } from "./opencode2-wire.js";
import { SHELL, deniesCommand, enter, leave } from "./shell.js";

const HOST = "agentcli";
const ACTIONS = { bash: "shell", task: "subagent" };

const expand = (file) => file.replace(/^~(?=\/|$)/, () => os.homedir());

export default {
  id: "agentcli",
  async setup(ctx) {
    const ask = asker(ctx);
    await watch(ctx);
    // Ahead of the level, which so judges a changed input.
    await ctx.tool.hook("execute.before", async (call) => {
      call.input = (await beforeTool(call.tool, callId(call), call.input, parentOf(call.sessionID))) ?? call.input;
    });
    if (level) await confine(ctx);
    await ctx.permission.hook("evaluate", async (event) => {
      if (event.effect === "deny") return;
      if (event.metadata?.agentcli) {
        // Also outranks an "always" that the user has saved.
        event.effect = "ask";
        return;
      }
      const verdict = level ? await judge(ctx, event).catch(() => FORBID) : event.effect === "ask" ? BEYOND : ALLOW;
      if (verdict === ALLOW) {
        event.effect = "allow";
      } else if (verdict === FORBID || (level && !level.handler)) {
        Object.assign(event, { effect: "deny", message: forbidden(event.action) });
      } else if (settings.acp) {
        Object.assign(event, (await ask(event)) ? { effect: "allow" } : { effect: "deny", message: DECLINED });
      }
    });
    await offerServersDirectly(ctx);
    await awaitHostTools(ctx);
    await serveChat(ctx);
    await hookInstalled();
  },
};

/**
 * Asks the host in a question of the plugin's own, since a no to one of OpenCode's ends the turn.
 * It asks one at a time, since a no also answers all that are waiting.
 */
function asker(ctx) {
  let last = Promise.resolve();
  return ({ sessionID, agent, action, resources, metadata, source }) => {
    const question = { sessionID, agent, action, resources, source };
    question.metadata = JSON.parse(JSON.stringify({ ...metadata, agentcli: true }));
    last = last.then(() => ctx.permission.assert(question)).then(() => true, () => false);
    return last;
  };
}

async function judge(ctx, { action, resources, metadata }) {
  // A question about the use of the path follows.
  if (action === "external_directory" || level.isServers(action)) return ALLOW;
  // These include the rules that come from no file, such as an organisation's.
  const usual = await ctx.agent.get({ agentID: level.agent.base }).catch(() => undefined);
  const denied = (resource) =>
    usual?.data.permissions.findLast((rule) => matches(rule.action, action) && matches(rule.resource, resource))
      ?.effect === "deny";
  if (resources.some(denied)) return FORBID;
  return level.judge(action, action === "glob" || action === "grep" ? [expand(metadata?.path ?? ".")] : resources);
}

async function confine(ctx) {
  const { system, subagents } = repositoryAgents((file) => tell("left-out", { file }));
  await ctx.agent.transform((editor) => {
    editor.update(level.agent.name, (agent) => Object.assign(agent, system && { system }));
    editor.update("explore", (agent) => agent.permissions.push({ action: SHELL, resource: "*", effect: "allow" }));
    for (const { name, description, model, hidden, prompt, rules: its } of subagents) {
      editor.update(name, (agent) => {
        const [, providerID, id] = model?.match(/^([^/]+)\/([^#]+)/) ?? [];
        Object.assign(agent, { hidden, mode: "subagent" }, description && { description });
        Object.assign(agent, prompt && { system: prompt }, id && { model: { providerID, id } });
        for (const { tool, pattern, denies } of its) {
          const action = ACTIONS[kindOf(tool)] ?? kindOf(tool);
          agent.permissions.push({ action, resource: pattern, effect: denies ? "deny" : "allow" });
          if (action === "shell" && !denies) agent.permissions.push({ action: SHELL, resource: "*", effect: "allow" });
        }
      });
    }
  });
  // A subagent has the tools of its own rules.
  await ctx.session.hook("context", ({ tools }) => {
    for (const name of Object.keys(tools)) {
      if (!level.offers(name)) delete tools[name];
    }
  });
  await ctx.tool.hook("execute.before", async (call) => {
    const { tool, input, agent } = call;
    if (!level.offers(tool)) throw new Error(forbidden(tool));
    // The turn could end before such a call did.
    if (input?.background) call.input = { ...input, background: false };
    if (tool === SHELL && agent !== level.agent.name) {
      const { data } = await ctx.agent.get({ agentID: agent });
      if (deniesCommand(rules(data), String(input?.command))) throw new Error(forbidden(tool));
    }
    await enter(callId(call), tool);
  });
  const ended = (call) => leave(callId(call));
  on(ctx, { "session.tool.success": ended, "session.tool.failed": ended });
  await ctx.tool.transform((editor) =>
    editor.update("read", (tool) => {
      const read = tool.execute;
      tool.execute = (input, call) => readWithoutInstructions(ctx, read, input, call);
    }),
  );
}

/**
 * A read adds each AGENTS.md above the file to its session, and has no switch for that. If one of
 * them must stay out, the read is made in a session that is then thrown away.
 */
async function readWithoutInstructions(ctx, read, input, call) {
  const target = real(path.resolve(level.directory, expand(input.path)));
  const unwanted = [];
  for (let folder = target; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const file = path.join(folder, "AGENTS.md");
    const loaded = fs.existsSync(file) && !contains(path.dirname(real(file)), level.directory);
    if (loaded && !level.takesInstructions(file)) unwanted.push(file);
  }
  if (unwanted.length === 0) return read(input, call);
  for (const file of unwanted) {
    if (!level.untrusted && contains(level.repository, file)) tell("left-out", { file });
  }
  const spare = await ctx.session.create({ parentID: call.sessionID, title: "agentcli", agent: call.agent });
  try {
    return await read(input, { ...call, sessionID: spare.id });
  } finally {
    await ctx.session.remove({ sessionID: spare.id });
  }
}

/** Otherwise the model would reach the host's tools only by a script for the tool "execute". */
async function offerServersDirectly(ctx) {
  await ctx.mcp.transform((editor) => {
    for (const [name, server] of editor.list()) {
      if (settings.servers.includes(name)) server.codemode = false;
    }
  });
}

/** OpenCode offers a server's tools 100 ms after it has connected, and would call the model without them. */
async function awaitHostTools(ctx) {
  if (!settings.servers.includes(HOST)) return;
  const isOffered = async () => (await ctx.tool.list()).some((tool) => tool.options?.namespace === HOST);
  let offered;
  await ctx.session.hook("prompt", () => (offered ??= until(isOffered)));
}

/** The host ends the turn if the server did not start. A prompt is not held for ever all the same. */
async function until(holds) {
  const deadline = Date.now() + 10_000;
  while (!(await holds()) && Date.now() < deadline) await new Promise((wake) => setTimeout(wake, 5));
}

async function serveChat(ctx) {
  let titled = !settings.titles;
  await ctx.session.hook("prompt", async ({ sessionID, prompt }) => {
    if (settings.acp) prompt.text = asTyped(prompt.text);
    if (titled) return;
    titled = true;
    await ctx.session.update({ sessionID, title: titleOf(prompt.text) }).catch(() => {});
  });
  await ctx.tool.hook("execute.after", async ({ sessionID }) => {
    if (parentOf(sessionID)) return;
    await steer((text) => ctx.session.prompt({ sessionID, text, delivery: "steer", resume: false }));
  });
  await ctx.tool.transform((editor) => {
    if (!settings.questions) return editor.remove("question");
    editor.update("question", (tool) => {
      const ask = tool.execute;
      // OpenCode's own error for a question that is declined would end the turn.
      tool.execute = (input, call) => ask(input, call).catch(() => Promise.reject(new Error(DECLINED)));
    });
  });
}
