import { readFile, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { entryAt, ifPresent } from "../files.ts";
import { isInside, realPath } from "./paths.ts";
import { type Copy, redirectText } from "./redirect.ts";

/** Copies those of the user's `.env` files that a worktree lacks, and returns their paths in it. */
export async function copyEnvFiles(envFiles: readonly string[], copy: Copy): Promise<string[]> {
  const copied: string[] = [];
  for (const file of envFiles) {
    const path = relative(copy.checkout, file);
    const target = join(copy.worktree, path);
    // Through a link, the copy would be written somewhere else.
    const hasFolder = (await entryAt(dirname(target))) && isInside(copy.worktree, realPath(dirname(target)));
    const bytes = await ifPresent(readFile(file));
    if (!bytes || !hasFolder || (await entryAt(target))) continue;
    const text = bytes.toString();
    const redirected = redirectText(text, copy);
    await writeFile(target, redirected === text ? bytes : redirected, { mode: 0o600 });
    copied.push(path.replaceAll(sep, "/"));
  }
  return copied;
}
