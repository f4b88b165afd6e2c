// agentcli's plugin for OpenCode 1, which runs it in the process that the host started.
import fs from "node:fs";
import path from "node:path";
import { repositoryAgents, rules } from "./agents.js";
import { DECLINED, asTyped, beforeTool, forbidden, hookInstalled, level, settings, steer, titleOf } from "./host.js";
import { ALLOW, BEYOND, kindOf } from "./level.js";
import { changes } from "./opencode1-changes.js";
import { leaveOutHostedModels, terminalsModel } from "./opencode1-models.js";
import { ask, callId, fork, parentOf, tell, watcher } from "./opencode1-wire.js";
import { SHELL, deniesCommand, enter } from "./shell.js";

/** The hooks by which a plugin signs in or adds a provider. */
const SIGN_IN = [
  "auth",
  "provider",
  "config",
  "dispose",
  "chat.params",
  "chat.headers",
  "experimental.chat.system.transform",
];
const BUILT_IN = ["read", "glob", "grep", "skill", "task", "todowrite", "edit", "bash", "webfetch", "websearch", "question"];
const NEVER = ["invalid", "lsp", "execute", "codesearch", "plan_enter", "plan_exit"];

/** Each agent's own rules, and each subagent's session's agent. */
const agentRules = new Map();
const agentOf = new Map();

/** The list of all plugins' hooks that each of this plugin's has been put on. */
const lists = new WeakMap();
const push = Array.prototype.push;

export default {
  id: "agentcli",
  // OpenCode loads either all plugins or none, and gives none of them the list of the others. But
  // next it pushes this one's hooks onto that list. If it ever does not, the turn's agent stays
  // undefined.
  get server() {
    if (level) {
      Array.prototype.push = function (...items) {
        if (lists.has(items[0])) lists.set(items[0], this);
        return push.apply(this, items);
      };
    }
    return plugin;
  },
};

async function plugin({ client, worktree }) {
  Array.prototype.push = push;
  let resolved;
  let prompt;
  const hooks = {
    async config(config) {
      resolved = config;
      leaveOutHostedModels(config);
      if (level) {
        for (const other of lists.get(hooks).filter((listed) => listed !== hooks)) {
          for (const name of Object.keys(other)) SIGN_IN.includes(name) || delete other[name];
        }
        confine(config);
      }
      if (settings.acp) tell("ready", { model: config.model });
      // Not awaited: OpenCode answers no request until this hook has returned.
      if (settings.fork) fork(client);
      await hookInstalled();
    },
    event: watcher(client),
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parentOf(sessionID)) agentOf.set(sessionID, message.agent);
      if (settings.picksModel && !resolved.model && !parentOf(sessionID)) {
        const model = await terminalsModel(client, resolved, message.agent);
        message.model = { ...message.model, ...model };
      }
      if (!parentOf(sessionID)) {
        const first = parts.find((part) => part.text);
        if (settings.acp && first) first.text = asTyped(first.text);
        if (settings.dropsVariant) delete message.model.variant;
        if (!prompt && settings.titles) {
          const title = titleOf(first?.text ?? "");
          await client.session.update({ path: { id: sessionID }, body: { title } });
        }
        prompt = message;
      }
      // They were for OpenCode's start, and are not for its commands.
      for (const name of settings.startVariables) delete process.env[name];
    },
    async "tool.execute.before"(call, { args }) {
      const input = await beforeTool(call.tool, callId(call), args, parentOf(call.sessionID));
      if (input) {
        // OpenCode goes on with this very object.
        for (const name of Object.keys(args)) delete args[name];
        Object.assign(args, input);
      }
      if (level) await keepLevel(call, args, worktree);
    },
    async "tool.execute.after"({ tool, sessionID }, result) {
      if (level && tool === "read") leaveOutInstructions(result);
      if (parentOf(sessionID)) return;
      await steer((text) => {
        const { agent, model } = prompt;
        const body = { noReply: true, agent, model, variant: model.variant, parts: [{ type: "text", text }] };
        return client.session.prompt({ path: { id: sessionID }, body, throwOnError: true });
      });
    },
  };
  lists.set(hooks, undefined);
  return hooks;
}

/** Changes the configuration, as OpenCode has resolved it from all of the user's sources. */
function confine(config) {
  for (const name of Object.keys(config.mcp ?? {})) {
    if (settings.acp || !settings.servers.includes(name)) delete config.mcp[name];
  }
  config.skills = { ...config.skills, paths: [...level.skills, ...(config.skills?.paths ?? [])] };
  const { system, subagents } = repositoryAgents((file) => tell("left-out", { file }));
  const agents = (config.agent ??= {});
  const { name, base, model } = level.agent;
  const own = { ...agents[base], name, mode: "primary", disable: false, hidden: false };
  Object.assign(own, model && { model }, system && { prompt: system });
  // OpenCode would ask about these. The level decides them before it gets that far.
  const usual = rules({ permission: { read: "allow", question: "allow", external_directory: "allow", doom_loop: "allow" } });
  const top = rules(config);
  for (const [name, agent] of Object.entries(agents)) agentRules.set(name, rules(agent));
  for (const { name, description, prompt, model, hidden, rules: its } of subagents) {
    agentRules.set(name, [...its, ...denials(top), ...denials(agentRules.get(name) ?? [])]);
    const agent = { ...agents[name], mode: "subagent", hidden };
    agents[name] = Object.assign(agent, description && { description }, prompt && { prompt }, model && { model });
  }
  for (const [name, its] of agentRules) {
    // A subagent has the host's shell unless its rules switch OpenCode's off.
    const last = its.findLast((rule) => rule.tool === "*" || kindOf(rule.tool) === "bash");
    const shell = { tool: SHELL, pattern: "*", denies: Boolean(last?.denies && last.pattern === "*") };
    agents[name].permission = permission([...its, shell]);
  }
  const servers = settings.servers.map((server) => ({ tool: `${server}_*`, pattern: "*", denies: false }));
  config.permission = permission([...usual, ...top, ...servers]);
  // Last, since without this agent the turn does not start.
  agents[name] = { ...own, permission: permission([...rules(own), ...servers]) };
}

const denials = (list) => list.filter((rule) => rule.denies && rule.tool !== "*");

/** These rules with no question left in them, and with the tools of the level only. */
function permission(list) {
  const hidden = [...BUILT_IN.filter((tool) => !level.offers(tool)), ...NEVER, ...level.customTools];
  const all = [...list, ...hidden.map((tool) => ({ tool, pattern: "*", denies: true }))];
  const result = {};
  for (const { tool, pattern, denies } of all) {
    // The last rule that matches wins, so each goes to the end.
    const key = kindOf(tool);
    const patterns = pattern === "*" ? {} : (result[key] ?? {});
    delete result[key];
    delete patterns[pattern];
    result[key] = { ...patterns, [pattern]: denies ? "deny" : "allow" };
  }
  // Some tools take no patterns, not even this one.
  const plain = (patterns) => (Object.keys(patterns).join() === "*" ? patterns["*"] : patterns);
  return Object.fromEntries(Object.entries(result).map(([tool, patterns]) => [tool, plain(patterns)]));
}

async function keepLevel(call, args, worktree) {
  const { tool } = call;
  if (tool === SHELL && deniesCommand(agentRules.get(agentOf.get(call.sessionID)) ?? [], String(args.command))) {
    throw new Error(forbidden(tool));
  }
  await enter(callId(call), tool);
  const edits = kindOf(tool) === "edit" ? changes(tool, args, level.directory) : undefined;
  const subjects = edits?.map((edit) => edit.path) ?? [subject(tool, args)];
  const verdict = level.judge(tool, subjects.map(String));
  if (verdict === BEYOND && level.handler) {
    if (!(await ask(call, args, edits))) throw new Error(DECLINED);
  } else if (verdict !== ALLOW) {
    throw new Error(forbidden(tool));
  }
  if (tool === "task") {
    // The turn could end before such a call did.
    delete args.background;
    // OpenCode would read each file that the prompt names after an "@", past every rule.
    args.prompt = args.prompt.replace(/(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)/g, (mention, name) =>
      name && (name.startsWith("~/") || fs.existsSync(path.resolve(worktree, name))) ? `\`${mention}\`` : mention,
    );
  }
}

function subject(tool, args) {
  const fields = { read: "filePath", glob: "path", grep: "path", skill: "name", task: "subagent_type", webfetch: "url" };
  return args[fields[tool]] || ".";
}

/** A read comes back with the instruction files above its file, and has no switch for that. */
function leaveOutInstructions(result) {
  const loaded = result.metadata?.loaded ?? [];
  const kept = loaded.filter((file) => level.takesInstructions(file));
  const closing = "\n</content>";
  // Each line of the file itself begins with its number.
  const end = result.output.indexOf(closing);
  if (kept.length === loaded.length || end < 0) return;
  const texts = kept.map((file) => `Instructions from: ${file}\n${fs.readFileSync(file, "utf8")}`);
  result.output = result.output.slice(0, end) + closing;
  if (kept.length > 0) result.output += `\n\n<system-reminder>\n${texts.join("\n\n")}\n</system-reminder>`;
  result.metadata.loaded = kept;
  for (const file of loaded) {
    if (!level.untrusted && !kept.includes(file)) tell("left-out", { file });
  }
}
