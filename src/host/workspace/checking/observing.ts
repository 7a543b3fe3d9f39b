import { join } from "node:path";
import { entryAt } from "../../files.ts";
import type { IgnoredFile } from "../worktrees/ignored-work.ts";
import type { Baselines } from "./baselines.ts";
import type { CheckOutcome, CheckRunner } from "./check-runner.ts";
import { type Checked, checkUntilSettled } from "./regenerated.ts";

export interface Observation extends Checked {
  /** What the checks give on the base. Unset if the tip is the base. */
  readonly before?: readonly CheckOutcome[];
  /** The workers' ignored files that the checks did not make themselves. */
  readonly absent: IgnoredFile[];
}

/** Runs the checks on the run's tip, and on its base if need be. */
export async function observe(
  runner: CheckRunner,
  { tip, isBase, ignored }: { tip: string; isBase: boolean; ignored: readonly IgnoredFile[] },
  baselines: Baselines,
): Promise<Observation> {
  async function withAbsent(checked: Checked): Promise<Observation> {
    const absent: IgnoredFile[] = [];
    for (const file of ignored)
      if (!(await entryAt(join(runner.worktree.folder, file.path)))) absent.push(file);
    return { ...checked, absent };
  }

  if (isBase) return withAbsent({ commit: tip, outcomes: await runner.runAll(tip), rewrote: [] });
  return baselines.against(async (before) => withAbsent(await checkUntilSettled(runner, tip, before)));
}
