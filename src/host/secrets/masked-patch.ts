import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import { limits } from "../../contract/limits.ts";
import { maskedPatchOf } from "../../contract/workspace.ts";
import { readEnvironmentRecord } from "../environment/record.ts";
import { removeAll } from "../files.ts";
import type { LocalWorkspace } from "../workspace/local-workspace.ts";
import { loadMask, type Mask, maskValues } from "./mask.ts";

/** If the draft of the run's patch has a secret, writes the copy that other agents get in its place. */
export async function writeMaskedPatch(
  { home, env, runId, project, paths }: LocalWorkspace,
  draft: string,
): Promise<void> {
  const copy = maskedPatchOf(paths.patchFile);
  if ((await stat(draft)).size > limits.sentPatchBytes) return removeAll(copy);
  const bytes = await readFile(draft);
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  const patch = bytes.toString(encoding);
  const mask = await loadMask([env, (await readEnvironmentRecord(home, runId)).env], [project]);
  const masked = maskPatch(patch, mask);
  await (masked === patch ? removeAll(copy) : writeFileAtomic(copy, Buffer.from(masked, encoding)));
}

/**
 * Keeps the number of lines, so that the patch still applies. In the project's own lines only the user's values are
 * masked: a sample key there is no secret, and the patch would not apply without it.
 */
function maskPatch(patch: string, mask: Mask): string {
  const lineCount = (text: string): number => text.split("\n").length;
  return patch.replace(/((?:\+[^\n]*\n)+)|[^\n]*\n/g, (lines, added: string | undefined) => {
    if (!added) return maskValues(lines, mask.values ?? []);
    const masked = mask(added.replace(/(^|\n)\+/g, "$1")).slice(0, -1);
    const padded = masked + "\n".repeat(lineCount(added) - 1 - lineCount(masked));
    return `+${padded.replaceAll("\n", "\n+")}\n`;
  });
}
