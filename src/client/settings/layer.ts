import { readFileSync } from "node:fs";
import { getNodeValue } from "jsonc-parser";
import { messageOf } from "../../contract/errors.ts";
import { decodeText } from "../decode-text.ts";
import { isSettingsFile, settingsFilesIn } from "./files.ts";
import { parseJsonc, repeatedKeys } from "./jsonc.ts";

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
  const [source, duplicate] = settingsFilesIn(folder);
  if (!source) return undefined;
  const refused = (issue: string): Layer => ({ source, written: {}, issues: [issue] });
  if (!isSettingsFile(source))
    return refused(
      "Settings are read only from a JSON file named team-relay.json. Rename this one, or move it away.",
    );
  if (duplicate) return refused(`${duplicate} exists too. Join the two into one file.`);
  try {
    const text = decodeText(readFileSync(source));
    const tree = parseJsonc(text);
    return { source, written: tree ? getNodeValue(tree) : {}, issues: tree ? repeatedKeys(text, tree) : [] };
  } catch (error) {
    return refused(error instanceof SyntaxError ? error.message : `It cannot be read: ${messageOf(error)}`);
  }
}
