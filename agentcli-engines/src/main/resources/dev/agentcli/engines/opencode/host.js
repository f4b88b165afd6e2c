// What both versions' plugins have from the host, and the words in which they answer the model.
import fs from "node:fs";
import { Level } from "./level.js";

export const settings = JSON.parse(fs.readFileSync(new URL("settings.json", import.meta.url), "utf8"));

/** Absent at AS_CONFIGURED and FULL. */
export const level = settings.level && new Level({ ...settings.level, servers: settings.servers });

export const forbidden = (tool) => `Permission denied: ${tool} may not do this here. Go on without it`;
export const DECLINED = "The user declined this call. Go on without it";

/** A report as one line. The host knows it by its method. */
export const report = (name, params) =>
  JSON.stringify({ jsonrpc: "2.0", method: `_agentcli/${name}`, params }) + "\n";

async function post({ authorization }, url, body) {
  const headers = { authorization, "content-type": "application/json" };
  // The host has its own time limit, which may be longer than Bun's.
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body), timeout: false });
  if (!response.ok) throw new Error("The host could not be asked about this call");
  return response.json();
}

/** A host that has a hook sends no prompt until it hears this. */
export const hookInstalled = async () => settings.hook && post(settings.hook, settings.hook.installed, {});

/** Puts a call to the host's hook, and gives any input that is to replace its own. Throws unless it may run. */
export async function beforeTool(tool, id, input, parent) {
  if (!settings.hook) return undefined;
  const decision = await post(settings.hook, settings.hook.call, { tool, id, state: { input }, parent });
  if (decision.proceed !== true) throw new Error(decision.reason ?? DECLINED);
  return decision.input;
}

/**
 * Fetches the messages that steer the turn, and has each added to the session. It is called as a
 * tool ends, since only then is the model sure to be called again.
 */
export async function steer(add) {
  const { steering } = settings;
  if (!steering) return;
  try {
    for (const { id, text } of (await post(steering, steering.take, {})).messages ?? []) {
      await add(text);
      await post(steering, steering.taken, { id });
    }
  } catch {
    // The host counts a message as not taken until it hears otherwise.
  }
}

/** A new session's title, in place of the one that OpenCode would call a model for. */
export const titleOf = (prompt) => prompt.replace(/^\u2060/, "").trim().split("\n")[0].slice(0, 100) || "agentcli";

/** The host puts a word joiner before a leading slash, to get it past OpenCode's commands. */
export const asTyped = (text) => text.replace(/^\u2060(?=\s*\/)/, "");
