// The agents that a repository defines. Only their text, their model and their rules are taken.
import { level, settings } from "./host.js";

/**
 * The subagents, and the system prompt of the turn's own agent. If the repository has rules for
 * that one, they are added to the level's.
 */
export function repositoryAgents(leaveOut) {
  const agents = level.agents.flatMap((source) => {
    try {
      return [read(source)];
    } catch {
      leaveOut(source.file);
      return [];
    }
  });
  const own = agents.filter((agent) => agent.name === level.agent.base);
  level.rules.push(own.flatMap((agent) => agent.rules));
  return {
    system: own.findLast((agent) => agent.prompt)?.prompt ?? level.agent.prompt,
    subagents: agents.filter((agent) => agent.delegable && !own.includes(agent)),
  };
}

function read({ name, definition, markdown }) {
  const [, head = "", body = markdown] = markdown?.match(/^---\r?\n(.*?)\r?\n---[^\n]*\n?(.*)$/s) ?? [];
  const fields = definition ?? frontMatter(head);
  const text = (value) => (typeof value === "string" && value.trim()) || undefined;
  // OpenCode's own agents are never made subagents.
  const isOwn = ["build", "plan", "title", "summary", "compaction"].includes(name);
  return {
    name,
    description: text(fields.description),
    prompt: text(body ?? fields.prompt ?? fields.system),
    model: text(fields.model)?.startsWith("opencode/") && !settings.hosted ? undefined : text(fields.model),
    hidden: fields.hidden === true,
    delegable: !isOwn && fields.mode !== "primary" && !fields.disable && !fields.disabled,
    rules: rules(fields),
  };
}

/** OpenCode also takes a plain value with a colon in it, which YAML does not. */
const frontMatter = (text) =>
  Bun.YAML.parse(
    text.replace(/^(\w+): +([^"'>|[{\s].*: .*)$/gm, (_, key, value) => `${key}: ${JSON.stringify(value)}`),
  ) ?? {};

/** An agent's rules in order, from any of the three forms that they can have. */
export function rules({ tools, permission, permissions }) {
  const entries = (value) => Object.entries(typeof value === "string" ? { "*": value } : (value ?? {}));
  return [
    ...Object.entries(tools ?? {}).map(([tool, on]) => rule(tool, "*", on ? "allow" : "deny")),
    ...entries(permission).flatMap(([tool, value]) => entries(value).map((entry) => rule(tool, ...entry))),
    ...(permissions ?? []).map(({ action, resource, effect }) => rule(action, resource, effect)),
  ];
}

/** The level answers a question about a whole tool, but not one about certain files. */
const rule = (tool, pattern, effect) => ({
  tool,
  pattern,
  denies: effect === "deny" || (effect === "ask" && ["read", "edit"].includes(tool) && pattern !== "*"),
});
