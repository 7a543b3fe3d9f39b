import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isOver, type RunStatus } from "../../src/contract/status.ts";
import { oneLine } from "../../src/contract/text.ts";
import type { Usage } from "../../src/contract/usage.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Task } from "./tasks.ts";

/** What a workflow or the plain agent made of a task. */
export interface Attempt {
  /** Whether it gave the user a change as finished work. */
  readonly accepted: boolean;
  /** The project with that change, or with the last one that was checked. Undefined if there was none. */
  readonly tree: string | undefined;
  /** Why nothing was accepted. */
  readonly reason?: string;
  readonly usage: Usage;
}

/** Reads a run that has ended or stands still. Its patch file must not have been cleaned up yet. */
export async function attemptOf(
  { trees }: Evaluation,
  { start }: Task,
  run: RunStatus,
  directory: string,
): Promise<Attempt> {
  const { usage, outcome, detail } = run;
  if (outcome === "applied") return { accepted: true, tree: await trees.snapshot(directory, start), usage };
  const patchFile = detail?.changes?.fileCount ? detail.changes.patchFile : undefined;
  const patch = patchFile && existsSync(patchFile) ? await readFile(patchFile) : undefined;
  const reason = isOver(run)
    ? `${outcome}: ${run.nextStep}`
    : (run.attentionItems.map(({ kind, reason }) => `${kind}: ${reason}`)[0] ?? run.status);
  return {
    accepted: false,
    tree: patch && (await trees.patched(start, patch)),
    reason: oneLine(reason, 160),
    usage,
  };
}
