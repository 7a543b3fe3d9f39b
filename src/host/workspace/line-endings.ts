import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { entryAt } from "./files.ts";
import type { Git } from "./git.ts";

/**
 * Gives a checked-out copy the line endings of the user's file. With `autocrlf` git stores either kind as LF
 * and checks out only one, which would rewrite every line of a file that the user keeps in the other.
 */
export async function keepLineEndings(
  git: Git,
  trees: string[],
  copies: string,
  path: string,
): Promise<void> {
  const copy = join(copies, path);
  const theirs = endingOf(await textOf(join(git.folder, path)));
  if (!theirs) return;
  const text = await textOf(copy);
  const ours = endingOf(text);
  if (!ours || ours === theirs) return;
  for (const tree of trees) {
    // If git stores the difference, a step made it on purpose.
    const stored = await git.attempt(["cat-file", "blob", `${tree}:${path}`]);
    if (stored.code !== 0 || stored.stdout.includes("\r\n")) return;
  }
  await writeFile(copy, text.replaceAll(ours, theirs), "latin1");
}

async function textOf(file: string): Promise<string> {
  if (!(await entryAt(file))?.isFile()) return "";
  const bytes = await readFile(file);
  return bytes.includes(0) ? "" : bytes.toString("latin1");
}

/** Undefined for mixed endings, or none. */
function endingOf(text: string): string | undefined {
  const crlf = text.includes("\r\n");
  if (crlf === /(?<!\r)\n/.test(text)) return undefined;
  return crlf ? "\r\n" : "\n";
}
