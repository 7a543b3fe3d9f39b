import { join } from "node:path";
import { entryAt } from "../../files.ts";
import type { IgnoredFile } from "../worktrees/ignored-work.ts";
import type { Baselines } from "./baselines.ts";
import type { CheckOutcome, CheckRunner } from "./check-runner.ts";
import { type Checked, checkUntilSettled } from "./regenerated.ts";
import { isCleanPass, passAsBefore } from "./remembered-baselines.ts";

export interface Observation extends Checked {
  /** What the checks give on the base. Unset if the tip is the base. */
  readonly before?: readonly CheckOutcome[];
  /** The workers' ignored files that the checks did not make themselves. */
  readonly absent: IgnoredFile[];
}

/** Runs the checks on the run's tip, and on its base unless a remembered baseline settles the matter. */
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
  const against = async (before: readonly CheckOutcome[]): Promise<Observation> => ({
    ...(await withAbsent(await checkUntilSettled(runner, tip, before))),
    before,
  });

  if (isBase) return withAbsent({ commit: tip, outcomes: await runner.runAll(tip), rewrote: [] });
  const recalled = await baselines.recall();
  if (!recalled) return against(await baselines.load());
  const observed = await against(recalled);
  if (observed.rewrote.flat().length === 0 && passAsBefore(observed.outcomes, recalled)) return observed;
  const before = await baselines.load();
  return before.every(isCleanPass) ? { ...observed, before } : against(before);
}
