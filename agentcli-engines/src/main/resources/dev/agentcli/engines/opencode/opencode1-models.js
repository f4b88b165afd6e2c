// Which model answers on OpenCode 1 when nobody has named one.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { settings } from "./host.js";

function stored(variable, usual, name) {
  try {
    const folder = process.env[variable] || path.join(os.homedir(), ".local", usual);
    return JSON.parse(fs.readFileSync(path.join(folder, "opencode", name), "utf8"));
  } catch {
    return {};
  }
}

/** The models that the user has picked in the terminal, the last one first. */
const picked = () => stored("XDG_STATE_HOME", "state", "model.json").recent ?? [];

/** OpenCode's free models answer without a sign-in, and it takes one when it has no other. */
export function leaveOutHostedModels(config) {
  const named = [config.model, ...Object.values(config.agent ?? {}).map((agent) => agent?.model)];
  const chosen =
    settings.hosted ||
    named.some((model) => model?.startsWith("opencode/")) ||
    (!config.model && picked()[0]?.providerID === "opencode");
  const signedIn =
    process.env.OPENCODE_API_KEY ||
    config.provider?.opencode?.options?.apiKey ||
    stored("XDG_DATA_HOME", "share", "auth.json").opencode;
  if (!chosen && !signedIn) config.disabled_providers = [...(config.disabled_providers ?? []), "opencode"];
}

/** The model that the terminal would take. OpenCode's ACP server takes its own favourite. */
export async function terminalsModel(client, config, agent) {
  const [, providerID, modelID] = config.agent?.[agent]?.model?.match(/^([^/]+)\/(.+)/) ?? [];
  if (modelID) return { providerID, modelID };
  const { providers, default: best } = (await client.config.providers()).data;
  const recent = picked().find((one) => providers.find(({ id }) => id === one.providerID)?.models[one.modelID]);
  const configured = Object.keys(config.provider ?? {});
  const first = providers.find(({ id }) => configured.length === 0 || configured.includes(id));
  return recent ?? (first && { providerID: first.id, modelID: best[first.id] });
}
