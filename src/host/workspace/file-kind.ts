import { join } from "node:path";
import { entryAt, liesInFolders } from "../files.ts";

/** As git sees it: a folder is no entry, and neither is anything below a link. */
export async function kindOf(
  root: string,
  path: string,
): Promise<"file" | "executable" | "link" | undefined> {
  if (!(await liesInFolders(root, [path]))) return undefined;
  const entry = await entryAt(join(root, path));
  if (entry?.isSymbolicLink()) return "link";
  if (!entry?.isFile()) return undefined;
  return entry.mode & 0o100 ? "executable" : "file";
}
