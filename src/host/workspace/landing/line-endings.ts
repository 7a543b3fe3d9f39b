import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { onDisk } from "../../file-names.ts";
import { entryAt } from "../../files.ts";
import type { Git } from "../git/git.ts";
import type { BlobChange } from "../git/history.ts";

// With `autocrlf`, a stash or a checkout during a run may change every line ending of a file. That is no conflict:
// the file is merged with the endings that the run found, and lands with those that the user has now.

/** The user's blob with the line endings of the base's. Undefined if it has them already. */
export async function withEndingsOfBase(
  git: Git,
  { before, after }: BlobChange,
): Promise<string | undefined> {
  const [found, text] = await Promise.all([textOfBlob(git, before), textOfBlob(git, after)]);
  const [from, to] = [endingOf(text), endingOf(found)];
  if (!from || !to || from === to) return undefined;
  return git.run(["hash-object", "-w", "--stdin"], Buffer.from(text.replaceAll(from, to), "latin1"));
}

/** Gives the copy that is about to land the line endings of the user's file, unless the team changed them. */
export async function keepLineEndings(
  git: Git,
  copies: string,
  path: string,
  team: BlobChange,
): Promise<void> {
  const copy = join(copies, path);
  const theirs = endingOf(await textOfFile(join(git.folder, path)));
  if (!theirs) return;
  const text = await textOfFile(copy);
  const ours = endingOf(text);
  if (!ours || ours === theirs) return;
  if (endingOf(await textOfBlob(git, team.before)) !== endingOf(await textOfBlob(git, team.after))) return;
  await writeFile(onDisk(copy), text.replaceAll(ours, theirs), "latin1");
}

/** A larger file counts as binary, and is not read. */
const MAX_TEXT_BYTES = 64 * 2 ** 20;

async function textOfFile(file: string): Promise<string> {
  const entry = await entryAt(file);
  return entry?.isFile() && entry.size <= MAX_TEXT_BYTES ? asText(await readFile(onDisk(file))) : "";
}

async function textOfBlob(git: Git, blob: string | undefined): Promise<string> {
  if (!blob || Number(await git.run(["cat-file", "-s", blob])) > MAX_TEXT_BYTES) return "";
  return asText(await git.bytes(["cat-file", "blob", blob]));
}

function asText(bytes: Buffer): string {
  return bytes.includes(0) ? "" : bytes.toString("latin1");
}

/** Undefined for mixed endings, or none. */
function endingOf(text: string): string | undefined {
  const crlf = text.includes("\r\n");
  if (crlf === /(?<!\r)\n/.test(text)) return undefined;
  return crlf ? "\r\n" : "\n";
}
