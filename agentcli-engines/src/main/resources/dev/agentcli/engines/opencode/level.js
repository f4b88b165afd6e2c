// What an access level allows. Each path is checked when it is used, with its links followed.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const ALLOW = "allow";
/** Beyond the level, and so for the host's approval handler to decide. */
export const BEYOND = "beyond";
/** Denied whatever a handler would say. */
export const FORBID = "forbid";

const MAX_LINKS = 40;
const SEPARATOR = process.platform === "win32" ? /[\\/]/ : "/";
const KINDS = {
  write: "edit",
  patch: "edit",
  apply_patch: "edit",
  multiedit: "edit",
  shell: "bash",
  subagent: "task",
};

/** The name under which version 1's rules know a tool of either version. */
export const kindOf = (tool) => (Object.hasOwn(KINDS, tool) ? KINDS[tool] : tool);

export function contains(folder, file) {
  const relative = path.relative(folder, file);
  return !path.isAbsolute(relative) && relative.split(path.sep)[0] !== "..";
}

/** Where the system would open or create this absolute path. A ".." follows the link before it. */
export function real(file, links = 0) {
  let at = path.parse(file).root;
  for (const name of file.slice(at.length).split(SEPARATOR)) {
    const next = path.join(at, name);
    const entry = fs.lstatSync(next, { throwIfNoEntry: false });
    if (!entry?.isSymbolicLink()) {
      at = entry ? fs.realpathSync.native(next) : next;
    } else if (fs.existsSync(next)) {
      at = fs.realpathSync.native(next);
    } else if (links < MAX_LINKS) {
      const target = fs.readlinkSync(next);
      at = real(path.isAbsolute(target) ? target : at + path.sep + target, links + 1);
    } else {
      throw new Error(`Too many links in ${file}`);
    }
  }
  return at;
}

/** OpenCode's wildcards, in which a closing " *" also matches nothing. */
export function matches(pattern, text) {
  const home = pattern.replace(/^(~|\$HOME)(?=\/|$)/, () => os.homedir());
  const source = home
    .replaceAll("\\", "/")
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".")
    .replace(/ \.\*$/, "( .*)?");
  return new RegExp(`^${source}$`, "s").test(text.replaceAll("\\", "/"));
}

export class Level {
  constructor(settings) {
    Object.assign(this, settings);
  }

  offers(tool) {
    return this.tools.includes(kindOf(tool)) || this.isServers(tool);
  }

  /** Whether a tool is from one of the host's MCP servers. */
  isServers(tool) {
    return this.servers.some((server) => tool.startsWith(`${server}_`));
  }

  /** The verdict on a call, whose subjects are its paths, an address or a name. */
  judge(tool, subjects) {
    const kind = kindOf(tool);
    const verdicts = subjects.map((subject) => this.#judge(kind, subject));
    if (!this.offers(tool) || verdicts.length === 0 || verdicts.includes(FORBID)) return FORBID;
    return verdicts.includes(BEYOND) ? BEYOND : ALLOW;
  }

  /** Whether the model may be given this file of the repository as instructions. */
  takesInstructions(file) {
    return !this.untrusted && contains(this.repository, real(file));
  }

  #judge(kind, subject) {
    if (kind === "edit") return this.#edit(this.#names(subject));
    if (["read", "glob", "grep"].includes(kind)) return this.#read(kind, this.#names(subject));
    if (this.denies(kind, subject)) return FORBID;
    return /^web(fetch|search)$/.test(kind) && !this.network ? BEYOND : ALLOW;
  }

  /** Tools differ on whether they cancel a ".." out before they open a path, so both count. */
  #names(written) {
    const whole = path.isAbsolute(written) ? written : this.directory + path.sep + written;
    const plain = path.resolve(whole);
    return { plain, targets: [real(whole), real(plain)] };
  }

  #edit({ plain, targets }) {
    if (this.#deniesFile("edit", [plain, ...targets])) return FORBID;
    const writable = (file) =>
      this.roots.some((root) => contains(root, file) && !isProtected(path.relative(root, file)));
    const disguised =
      this.roots.some((root) => contains(root, plain) && isProtected(path.relative(root, plain))) ||
      this.configuration.some((place) => targets.some((file) => contains(real(place), file)));
    return this.writes && !disguised && targets.every(writable) ? ALLOW : BEYOND;
  }

  #read(kind, { plain, targets }) {
    const names = [plain, ...targets];
    if (this.#deniesFile("read", names)) return FORBID;
    const readable = (file) => this.readable.some((folder) => contains(folder, file));
    // Only the user's own links are followed out, as among their skills. A command can make others.
    const usersOwn = readable(plain) && ![this.repository, ...this.roots].some((root) => contains(root, plain));
    const inside = targets.every(readable) || (!this.untrusted && usersOwn);
    if (inside && !(kind === "read" && names.some(isSecret))) return ALLOW;
    return this.untrusted ? FORBID : BEYOND;
  }

  /** Whether the user's rules or the repository's deny this, under any of its spellings. */
  denies(kind, ...spellings) {
    const applies = (rule) =>
      matches(kindOf(rule.tool), kind) && spellings.some((text) => matches(rule.pattern, text));
    return !this.isServers(kind) && this.rules.some((rules) => rules.findLast(applies)?.denies);
  }

  #deniesFile(kind, files) {
    const outside = (file) => !this.readable.some((folder) => contains(folder, file));
    return files.some(
      (file) =>
        this.denies(kind, path.relative(this.base, file), file) ||
        (outside(file) && this.denies("external_directory", file)),
    );
  }
}

/** Git and OpenCode run what these name. Some file systems ignore case, and closing dots. */
const isProtected = (relative) =>
  relative.split(path.sep).some((name) => /^(\.git|\.opencode|opencode\.jsonc?)[. ]*(:|$)/i.test(name));

/** By default OpenCode asks before it reads these. */
const isSecret = (file) => /\.env(\..*)?$/i.test(path.basename(file)) && !file.endsWith(".env.example");
