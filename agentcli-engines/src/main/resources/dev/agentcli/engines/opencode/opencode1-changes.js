// What a call of one of OpenCode 1's editing tools would change.
import fs from "node:fs";
import path from "node:path";

const HEADER = /^\s*\*\*\* *(Add File|Update File|Delete File|Move to):(.*)$/s;

/** Each file's path, with a function that gives its text before and after. Null is no file. */
export function changes(tool, args, directory) {
  const whole = (file) => (path.isAbsolute(file) ? file : directory + path.sep + file);
  const change = (file, after, from = file) => ({
    path: whole(file),
    texts() {
      const before = read(whole(from));
      return { oldText: from === file ? before : read(whole(file)), newText: after(before ?? "") };
    },
  });
  if (tool === "write") return [change(args.filePath, () => args.content)];
  if (tool === "edit") {
    const replace = args.replaceAll ? "replaceAll" : "replace";
    const edit = change(args.filePath, (text) => text[replace](args.oldString, () => args.newString));
    // OpenCode also finds a text that differs in its white space, and then only the parts are known.
    const parts = { oldText: args.oldString, newText: args.newString };
    return [{ ...edit, texts: () => ((read(edit.path) ?? "").includes(args.oldString) ? edit.texts() : parts) }];
  }
  return sections(args.patchText).flatMap(({ action, file, lines, moves }) => {
    if (action === "Delete File") return [change(file, () => null)];
    if (action === "Add File") return [change(file, () => lines.map((line) => `${line.slice(1)}\n`).join(""))];
    const after = (text) => patched(text, lines);
    if (moves.length === 0) return [change(file, after)];
    return [change(file, () => null), ...moves.map((target) => change(target, after, file))];
  });
}

const read = (file) => (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, "utf8") : null);

function sections(patch) {
  const found = [];
  for (const line of patch.split("\n")) {
    const [, action, name] = line.match(HEADER) ?? [];
    if (action === "Move to" && found.at(-1)?.action === "Update File") found.at(-1).moves.push(name.trim());
    else if (action) found.push({ action, file: name.trim(), lines: [], moves: [] });
    else if (/^[-+ @]/.test(line)) found.at(-1)?.lines.push(line);
  }
  return found;
}

/** A hunk whose lines are not found is shown at the end. */
function patched(text, lines) {
  const result = text.split("\n");
  let from = 0;
  for (const hunk of lines.join("\n").split(/^@@.*\n?/m).filter(Boolean)) {
    const side = (other) => hunk.split("\n").filter((line) => line && line[0] !== other).map((line) => line.slice(1));
    const [before, after] = [side("+"), side("-")];
    const fits = (_, at) => at >= from && before.every((line, i) => result[at + i]?.trim() === line.trim());
    const at = before.length > 0 ? result.findIndex(fits) : -1;
    from = at < 0 ? result.length - 1 : at;
    result.splice(from, at < 0 ? 0 : before.length, ...after);
    from += after.length;
  }
  return result.join("\n");
}
