// A baseline is what a check gives on the base. A suite may have 50,000 tests, so it stays on the host's disk.
import { join } from "node:path";
import { keyOf } from "../../cache/keys.ts";
import { differences } from "../../checks/comparison.ts";
import type { CheckRun } from "../../checks/run-check.ts";
import { readEnvironmentRecord } from "../../environment/record.ts";
import { readRecord, writeRecord } from "../../files.ts";
import { treeOf } from "../git/history.ts";
import { CheckOutcome, type CheckRunner, SetupFailure } from "./check-runner.ts";
import { isCleanPass, type RememberedBaselines } from "./remembered-baselines.ts";

/** What the checks gave on a change. */
interface Results {
  readonly outcomes: readonly CheckOutcome[];
  /** For each check, the tracked files that it changed in any pass. */
  readonly rewrote?: readonly string[][];
}

export interface Baselines {
  /** One for each check. If any is missing, the checks run on the base. */
  load(): Promise<CheckOutcome[]>;
  /** One for each check, if an earlier run saw all of them pass on this tree, and this run has not run them there. */
  recall(): Promise<CheckOutcome[] | undefined>;
  /**
   * Checks a change, and returns the baselines to judge it by. Remembered ones stand only if there is nothing to judge.
   * Otherwise the checks run on the base, and `check` runs once more if they no longer pass there.
   */
  against<Checked extends Results>(
    check: (before: readonly CheckOutcome[]) => Promise<Checked>,
  ): Promise<Checked & { before: readonly CheckOutcome[] }>;
  save(command: string, outcome: CheckOutcome): Promise<void>;
}

/** A baseline holds for one tree, one command and one environment. Without `remembered`, none is recalled. */
export async function baselinesOf(
  runner: CheckRunner,
  base: string,
  remembered?: RememberedBaselines,
): Promise<Baselines> {
  const { git, paths, home, runId } = runner.worktree.workspace;
  const { env, sandbox } = await readEnvironmentRecord(home, runId);
  const tree = await treeOf(git, base);
  const conditions = [tree, runner.needs.setup, runner.needs.carry, env, sandbox];
  const fileOf = (command: string): string => join(paths.baselines, `${keyOf(command, conditions)}.json`);
  const save: Baselines["save"] = (command, outcome) => writeRecord(fileOf(command), outcome);
  const readStored = (): Promise<(CheckOutcome | undefined)[]> =>
    Promise.all(runner.checks.map((command) => readRecord(fileOf(command), CheckOutcome)));

  async function recall(): Promise<CheckOutcome[] | undefined> {
    const stored = await readStored();
    if (stored.every((outcome) => outcome !== undefined)) return undefined;
    const known = await Promise.all(
      runner.checks.map((command, index) => stored[index] ?? remembered?.recall(tree, command)),
    );
    return known.every((outcome): outcome is CheckOutcome => outcome !== undefined && isCleanPass(outcome))
      ? known
      : undefined;
  }

  async function load(): Promise<CheckOutcome[]> {
    const stored = await readStored();
    if (stored.every((outcome) => outcome !== undefined)) return stored;
    try {
      const outcomes = await runner.runAll(base);
      for (const [index, outcome] of outcomes.entries())
        if (!stored[index]) await save(outcome.run.result.command, outcome);
      return outcomes.map((outcome, index) => stored[index] ?? outcome);
    } catch (error) {
      if (!(error instanceof SetupFailure)) throw error;
      return stored.map((outcome) => outcome ?? { run: notRun(error), rewritten: [] });
    }
  }

  const against: Baselines["against"] = async (check) => {
    const recalled = await recall();
    const expected = recalled ?? (await load());
    const checked = await check(expected);
    if (!recalled || passAsBefore(checked, recalled)) return { ...checked, before: expected };
    const before = await load();
    return { ...(before.every(isCleanPass) ? checked : await check(before)), before };
  };

  return { save, recall, load, against };
}

function passAsBefore({ outcomes, rewrote = [] }: Results, remembered: readonly CheckOutcome[]): boolean {
  if (rewrote.flat().length > 0) return false;
  return outcomes.every((outcome, index) => {
    const before = remembered[index]?.run;
    return before && isCleanPass(outcome) && differences(outcome.run, before).missing.length === 0;
  });
}

/** It excuses no failure. */
function notRun({ result }: SetupFailure): CheckRun {
  return { result, tests: [], errors: [], counted: 0, neverRan: true, flaky: [], unsteady: [] };
}
