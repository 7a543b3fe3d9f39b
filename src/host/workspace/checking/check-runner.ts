import { z } from "zod";
import type { CommandResult } from "../../../contract/workspace.ts";
import { differences, runTwice } from "../../checks/comparison.ts";
import { type CheckOptions, CheckRun, runCheck } from "../../checks/run-check.ts";
import { realPath } from "../../environment/paths.ts";
import { commandOptions } from "../command-options.ts";
import { joinFields } from "../git/git.ts";
import { pathsBetween, treeOf } from "../git/history.ts";
import { entriesBetween, TreeEntry } from "../git/tree-files.ts";
import { projectTree } from "../project-tree.ts";
import { trackedTree, type Worktree } from "../worktrees/worktree.ts";
import type { WorktreeNeeds } from "../worktrees/worktree-opening.ts";
import { openCheckDirectory } from "./check-directory.ts";

/** What one check gave, and what it made of the tracked files. */
export const CheckOutcome = z.object({ run: CheckRun, rewritten: z.array(TreeEntry) });
export type CheckOutcome = z.infer<typeof CheckOutcome>;

/** Stands for the user's own directory, where a run in place is checked. */
export const IN_PLACE = Symbol("in place");

/** The files to check: a commit, which goes in the check directory, or the user's own. */
export type Subject = string | typeof IN_PLACE;

export class SetupFailure extends Error {
  readonly result: CommandResult;

  constructor(result: CommandResult) {
    super(`The setup command \`${result.command}\` failed:\n${result.output}`);
    this.result = result;
  }
}

/** Runs a list of checks for whoever holds the check directory. If that cannot be set up, it rejects with SetupFailure. */
export class CheckRunner {
  readonly worktree: Worktree;
  readonly checks: readonly string[];
  readonly needs: WorktreeNeeds;
  readonly signal: AbortSignal | undefined;

  constructor(worktree: Worktree, checks: readonly string[], needs: WorktreeNeeds, signal?: AbortSignal) {
    this.worktree = worktree;
    this.checks = checks;
    this.needs = needs;
    this.signal = signal;
  }

  /** Makes a clean start, and says how commands run there. */
  async open(subject: Subject): Promise<CheckOptions> {
    if (subject === IN_PLACE) return this.optionsIn(this.worktree.workspace.project);
    const opening = await openCheckDirectory(this.worktree, subject, this.needs, this.signal);
    if (opening.status === "setup_failed") throw new SetupFailure(opening.result);
    return this.optionsIn(opening.directory);
  }

  async optionsIn(directory: string): Promise<CheckOptions> {
    const { workspace, commands: records } = this.worktree;
    const options = await commandOptions(workspace, realPath(directory), this.needs.timeoutMs, this.signal);
    return { ...options, records, logs: workspace.paths.logs };
  }

  /**
   * Runs every check, since one round of rework should see all failures. A check runs once more if it fails, unless it
   * only fails as its baseline does.
   */
  async runAll(subject: Subject, baselines: readonly CheckOutcome[] = []): Promise<CheckOutcome[]> {
    const { git } = this.worktree.workspace;
    const options = await this.open(subject);
    const outcomes: CheckOutcome[] = [];
    let before = subject === IN_PLACE ? await this.#treeNow(subject) : await treeOf(git, subject);
    for (const [index, command] of this.checks.entries()) {
      const baseline = baselines[index]?.run;
      let attempts = 0;
      const run = await runTwice(
        async () => {
          // Or a test that rewrites what it expects would pass the second time.
          if (attempts++ > 0 && subject !== IN_PLACE) await this.#restore(before);
          return runCheck(command, options);
        },
        (first) => baseline !== undefined && differences(first, baseline).newFailures.length === 0,
      );
      const after = await this.#treeNow(subject);
      const added = new Set(subject === IN_PLACE ? await pathsBetween(git, before, after, "A") : []);
      const rewritten = (await entriesBetween(git, before, after)).filter(({ path }) => !added.has(path));
      outcomes.push({ run, rewritten });
      before = after;
    }
    return outcomes;
  }

  /** Runs one check from a clean start, after those before it, on whose output it may depend. */
  async runOne(subject: Subject, index: number): Promise<CheckRun> {
    const options = await this.open(subject);
    if (subject !== IN_PLACE)
      for (const command of this.checks.slice(0, index)) await runCheck(command, options);
    return runCheck(this.checks[index] ?? "", options);
  }

  #treeNow(subject: Subject): Promise<string> {
    return subject === IN_PLACE ? projectTree(this.worktree.workspace) : trackedTree(this.worktree);
  }

  async #restore(tree: string): Promise<void> {
    const { git } = this.worktree;
    const paths = await pathsBetween(git, await trackedTree(this.worktree), tree, "d");
    if (paths.length === 0) return;
    const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.run(
      ["restore", `--source=${tree}`, ...fromInput],
      joinFields(paths.map((path) => `:(literal)${path}`)),
    );
  }
}
