import { chmod, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Confirmation } from "../../../contract/landing.ts";
import { runCheck } from "../../checks/run-check.ts";
import type { CommandOptions } from "../../checks/run-command.ts";
import { onDisk, printable } from "../../file-names.ts";
import { entryAt, ifPresent, removeAll, removeEmptyFolders } from "../../files.ts";
import type { ExtraLimits } from "../../sandbox/mounts.ts";
import { canOverlay, commandOptions } from "../command-options.ts";
import { joinFields } from "../git/git.ts";
import { pathsBetween } from "../git/history.ts";
import { withScratchIndex } from "../git/snapshot.ts";
import { filesOf } from "../git/tree-files.ts";
import { type LocalWorkspace, tipOf } from "../local-workspace.ts";
import { inWorktree } from "../worktrees/worktree.ts";
import { snapshotOf } from "./base-move.ts";
import type { ProjectChecks } from "./suspects.ts";

export interface ConfirmationPlan extends Omit<ProjectChecks, "run"> {
  /** For each check. */
  readonly timeoutMs: number;
  /** For the branch of a change that has to be taken out unchecked. */
  readonly message: string;
}

const MAX_LISTED_FILES = 200;

/**
 * Runs checks on the user's own files, and leaves those as they were. What the checks write goes to an overlay. Where
 * the system has none, a check's write cannot always be told from the user's. Then only the new files that the checks
 * also made in the check directory are removed, and whatever was replaced or removed is saved.
 */
export class UserDirectory {
  readonly plan: ConfirmationPlan;
  readonly signal: AbortSignal | undefined;
  readonly #workspace: LocalWorkspace;
  readonly #savedIn: string;
  readonly #overwritten = new Set<string>();

  constructor(workspace: LocalWorkspace, plan: ConfirmationPlan, signal: AbortSignal | undefined) {
    this.plan = plan;
    this.signal = signal;
    this.#workspace = workspace;
    this.#savedIn = join(workspace.paths.replaced, "during-confirmation");
  }

  /** `before` is a snapshot of the files as they are now. The checks of one call see what each other wrote. */
  async check<Result>(before: string, work: (project: ProjectChecks) => Promise<Result>): Promise<Result> {
    const { scratch, commands, logs } = this.#workspace.paths;
    const folder = join(scratch, "overlay");
    const overlaid = await this.#withOverlay(folder);
    const options = { ...(overlaid ?? (await this.#options({}))), records: join(commands, "project"), logs };
    try {
      return await work({ ...this.plan, run: (command) => runCheck(command, options) });
    } finally {
      await removeOverlay(folder);
      if (!overlaid) await this.#tidy(before);
    }
  }

  overwritten(): Pick<Confirmation, "overwritten"> {
    const files = [...this.#overwritten].slice(0, MAX_LISTED_FILES).map(printable);
    return files.length > 0 ? { overwritten: { files, savedIn: this.#savedIn } } : {};
  }

  /** No check may write the user's index, refs, config or hooks. */
  #options(limits: Partial<ExtraLimits>): Promise<CommandOptions> {
    const { user, project } = this.#workspace;
    const extra = { readOnly: user ? [user.commonDir] : [], hiddenFiles: [], ...limits };
    return commandOptions(this.#workspace, project, this.plan.timeoutMs, this.signal, extra);
  }

  /** Undefined if the system cannot mount one. */
  async #withOverlay(folder: string): Promise<CommandOptions | undefined> {
    const layer = { writes: join(folder, "writes"), work: join(folder, "work") };
    await removeOverlay(folder);
    for (const each of Object.values(layer)) await mkdir(each, { recursive: true, mode: 0o700 });
    const options = await this.#options({ checkout: "overlay", layer });
    return (await canOverlay(options)) ? options : undefined;
  }

  async #tidy(before: string): Promise<void> {
    const { git, source } = this.#workspace;
    const after = await snapshotOf(this.#workspace);
    if (after === before) return;
    const changed = await pathsBetween(git, before, after, "a");
    const replaced = changed.filter((path) => !this.#overwritten.has(path));
    await this.#save(before, replaced);
    for (const path of replaced) this.#overwritten.add(path);

    const leftovers = await this.#madeByChecks(await pathsBetween(git, before, after, "A"));
    await this.#save(after, leftovers);
    for (const path of leftovers) {
      await rm(onDisk(join(source.root, path)), { force: true });
      await removeEmptyFolders(source.root, path);
    }
  }

  /** Those of the new files that lie in the check directory too, and are no part of its tree. */
  async #madeByChecks(added: readonly string[]): Promise<string[]> {
    if (added.length === 0) return [];
    const workspace = this.#workspace;
    const known = new Set(await filesOf(workspace.git, await tipOf(workspace)));
    return inWorktree(workspace, "check", async ({ folder }) => {
      const made: string[] = [];
      for (const path of added) if (!known.has(path) && (await entryAt(join(folder, path)))) made.push(path);
      return made;
    });
  }

  async #save(tree: string, paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return;
    const { projectGit: git, paths: own } = this.#workspace;
    await mkdir(this.#savedIn, { recursive: true, mode: 0o700 });
    await withScratchIndex({ git, scratch: own.scratch }, async (indexed) => {
      await indexed.run(["read-tree", tree]);
      const options = ["--force", `--prefix=${this.#savedIn}/`, "-z", "--stdin"];
      await indexed.run(["checkout-index", ...options], joinFields(paths));
    });
  }
}

/** The kernel leaves a folder in it that nobody may read. */
async function removeOverlay(folder: string): Promise<void> {
  await ifPresent(chmod(join(folder, "work", "work"), 0o700));
  await removeAll(folder);
}
