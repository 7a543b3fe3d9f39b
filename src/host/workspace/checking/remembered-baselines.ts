// What the checks gave on a tree, for later runs that start from it. Only a clean pass is remembered, and it is only
// used to confirm another clean pass. So an outdated memory can neither excuse a failure nor blame one on a change.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { keyOf, keyOfFiles, keyOfMachine } from "../../cache/keys.ts";
import { cacheOf } from "../../cache/open-cache.ts";
import { failuresOf } from "../../checks/comparison.ts";
import { readEnvironmentRecord } from "../../environment/record.ts";
import { readRecord } from "../../files.ts";
import { CheckOutcome, type CheckRunner } from "./check-runner.ts";

const LIFETIME_MS = 24 * 60 * 60 * 1000;
const FILE = "outcome.json";

export interface RememberedBaselines {
  recall(tree: string, command: string): Promise<CheckOutcome | undefined>;
  /** Passes over an outcome that is no clean pass. */
  remember(tree: string, outcome: CheckOutcome): Promise<void>;
}

/** It passed at the first try, and changed no tracked file. */
export function isCleanPass({ run, rewritten }: CheckOutcome): boolean {
  return run.result.status === "passed" && failuresOf(run).length + run.flaky.length + rewritten.length === 0;
}

/** To be called before the checks run, so that what changes meanwhile is not taken for what they ran with. */
export async function rememberedBaselines({ worktree, needs }: CheckRunner): Promise<RememberedBaselines> {
  const { workspace } = worktree;
  const { env, sandbox, envFiles, python } = await readEnvironmentRecord(workspace.home, workspace.runId);
  const [cache, ...keys] = await Promise.all([
    cacheOf(workspace),
    keyOfMachine(workspace.env),
    keyOfFiles(envFiles),
  ]);
  const conditions = keyOf(workspace.source, needs.setup, needs.carry, env, sandbox, python, keys);
  const nameOf = (tree: string, command: string): string => `baseline-${keyOf(conditions, tree, command)}`;

  return {
    recall: (tree, command) =>
      cache.read(nameOf(tree, command), ({ folder }) => readRecord(join(folder, FILE), CheckOutcome)),

    async remember(tree, outcome) {
      if (!isCleanPass(outcome)) return;
      // The log belongs to the run, and may be pruned with it.
      const { logFile: _, ...result } = outcome.run.result;
      const bytes = Buffer.from(JSON.stringify({ ...outcome, run: { ...outcome.run, result } }));
      const write = async ({ folder }: { folder: string }): Promise<number> => {
        await writeFile(join(folder, FILE), bytes);
        return bytes.length;
      };
      await cache.put(nameOf(tree, result.command), write, LIFETIME_MS);
    },
  };
}
