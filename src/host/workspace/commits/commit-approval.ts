import { join } from "node:path";
import { z } from "zod";
import type { HookVerdict } from "../../../contract/landing.ts";
import { printable } from "../../file-names.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { commitTree, mergeTrees, pathsBetween } from "../git/history.ts";
import { copyPaths } from "../git/tree-files.ts";
import { branchRef, type LocalWorkspace, setRef, tipOf } from "../local-workspace.ts";
import type { BranchChecks } from "./branch-check.ts";
import { findHooks, type Proposal, runHooks } from "./commit-hooks.ts";

// What follows from the hooks' answer. No commit ever gets bytes that a hook wrote: they become a step of the run, and
// are checked and reviewed like any other.

export interface CommitTerms {
  /** The same when a landing is repeated. */
  readonly key?: string | undefined;
  /** For a commit of the whole change. */
  readonly message: string;
  /** Whether what the hooks make of the change's files becomes a step of the run. */
  readonly takesRewrites?: boolean | undefined;
  /** For a commit that does not hold the very tree that was checked. Hooks run on the same terms. */
  readonly checks?: BranchChecks | undefined;
}

export const DEFAULT_TIMEOUT_MS = 10 * 60_000;

const Rewrite = z.object({
  key: z.string().optional(),
  from: z.string(),
  to: z.string(),
  files: z.array(z.string()),
});

function recordOf({ paths }: LocalWorkspace): string {
  return join(paths.state, "rewrite.json");
}

/** Puts the commit to the user's hooks. If they let it pass, this gives the message as they have left it. */
export async function askHooks(
  workspace: LocalWorkspace,
  proposal: Proposal,
  { key, takesRewrites, checks }: CommitTerms,
  signal: AbortSignal | undefined,
): Promise<HookVerdict | { message: string }> {
  const { git, base } = workspace;
  const { tip } = proposal;
  const hooks = await findHooks(workspace, checks?.waived ?? []);
  if (hooks.names.length === 0) return { message: proposal.message };
  const terms = checks ?? { timeoutMs: DEFAULT_TIMEOUT_MS };
  const { message, refusal, trees } = await runHooks(workspace, hooks, proposal, terms, signal);

  // A formatter may go over the whole project, and the commit is to hold the team's change alone.
  const touched = new Set(await pathsBetween(git, base, tip));
  const files = (await pathsBetween(git, trees.before, trees.after, "M")).filter((path) => touched.has(path));
  if (takesRewrites && files.length > 0 && refusal?.status !== "timed_out") {
    const theirs = await copyPaths(workspace, files, { from: trees.after, into: trees.before });
    const { tree, conflicts } = await mergeTrees(git, { base: trees.before, ours: tip, theirs });
    if (conflicts.length === 0) {
      const to = await commitTree(git, tree, [tip], "What the commit hooks rewrote");
      const rewrite = { key, from: tip, to, files: files.map(printable) };
      await writeRecord(recordOf(workspace), rewrite);
      return takeRewrite(workspace, rewrite);
    }
  }
  return refusal ? { status: "refused", check: refusal } : { message };
}

/** The answer that took a rewrite may have been lost, and then nothing has checked the branch's new tip. */
export async function repeatRewrite(
  workspace: LocalWorkspace,
  { key }: CommitTerms,
): Promise<HookVerdict | undefined> {
  const rewrite = await readRecord(recordOf(workspace), Rewrite);
  return key && rewrite?.key === key ? takeRewrite(workspace, rewrite) : undefined;
}

async function takeRewrite(
  workspace: LocalWorkspace,
  { from, to, files }: z.infer<typeof Rewrite>,
): Promise<HookVerdict> {
  if ((await tipOf(workspace)) === from) await setRef(workspace, branchRef(workspace), to);
  return { status: "rewritten", files };
}
