// What the level asks of the host's tool for commands, which takes the place of OpenCode's shell.
import { kindOf, matches } from "./level.js";

export const SHELL = "agentcli_run_command";

const FILE_TOOLS = ["read", "edit", "glob", "grep"];

/** Whether a subagent's own rules deny a command line, or a command in it. The host has the others. */
export function deniesCommand(rules, line) {
  const own = rules.filter((rule) => matches(kindOf(rule.tool), "bash"));
  const commands = [line, ...line.split(/[;&|\n()`]+/)].map((part) => part.trim()).filter(Boolean);
  return commands.some((command) => own.findLast((rule) => matches(rule.pattern, command))?.denies);
}

/** The calls that run or wait, in order. */
const calls = new Map();

/**
 * Waits until the earlier calls of the other kind have ended. Otherwise a command could put a link
 * in a file tool's way between the check of its path and its use.
 */
export async function enter(id, tool) {
  const isCommand = tool === SHELL;
  if (!isCommand && !FILE_TOOLS.includes(kindOf(tool))) return;
  leave(id);
  const others = [...calls.values()].filter((call) => call.isCommand !== isCommand);
  calls.set(id, { isCommand, ...Promise.withResolvers() });
  await Promise.all(others.map((call) => call.promise));
  if (!calls.has(id)) throw new Error("The call was cancelled");
}

export function leave(id) {
  calls.get(id)?.resolve();
  calls.delete(id);
}
