import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getNodeValue } from "jsonc-parser";
import { messageOf } from "../../contract/errors.ts";
import { decodeText } from "../decode-text.ts";
import { parseJsonc, repeatedKeys } from "./jsonc.ts";

export const settingsFileNames = ["team-relay.json", "team-relay.jsonc"];

/** Settings as one source gave them, before validation. */
export interface Layer {
  /** What a message calls the source: a file's path, or a name. */
  readonly source: string;
  readonly written: unknown;
  /** What was wrong with the source itself. */
  readonly issues: readonly string[];
}

/** The settings file in a folder, or undefined when there is none. */
export function readLayer(folder: string): Layer | undefined {
  const [source, duplicate] = settingsFileNames.map((name) => join(folder, name)).filter(isPresent);
  if (!source) return undefined;
  if (duplicate)
    return { source, written: {}, issues: [`${duplicate} exists too. Join the two into one file.`] };
  try {
    const text = decodeText(readFileSync(source));
    const tree = parseJsonc(text);
    return { source, written: tree ? getNodeValue(tree) : {}, issues: tree ? repeatedKeys(text, tree) : [] };
  } catch (error) {
    const issue = error instanceof SyntaxError ? error.message : `It cannot be read: ${messageOf(error)}`;
    return { source, written: {}, issues: [issue] };
  }
}

/** A folder and its parents up to the git root. Outside git the parents are no part of the project. */
export function projectFolders(start: string): string[] {
  const folders = [];
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
    if (folder === dirname(folder)) return [resolve(start)];
  }
}

/** Unlike `existsSync`, true for a broken link or a closed folder, whose settings must not be skipped in silence. */
export function isPresent(file: string): boolean {
  try {
    return Boolean(lstatSync(file));
  } catch (error) {
    return !["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
  }
}
