import { listed, oneLine } from "../../contract/text.ts";

/** Without a sandbox, nobody can tell a worker's edit of the user's files from the user's own. */
export function describeCheckoutChanges(alias: string, files: readonly string[]): string {
  const names = listed(files.map((file) => oneLine(file, 200)));
  return `Your checkout changed while ${alias} ran a command with no sandbox: ${names}. If that was not you, it was possibly the worker. Nothing was reverted.`;
}
