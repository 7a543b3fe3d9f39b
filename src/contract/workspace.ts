import { z } from "zod";

/** Where a run works. Only the host reads the paths and hashes in it. */
export const Workspace = z.object({
  runId: z.string(),
  /** The real path of the directory that OpenCode has open. It may lie below the repository's root. */
  project: z.string(),
  mode: z.enum(["worktree", "in-place"]),
  /** Why a run of 0.1.0 that was to be isolated works in place, as a sentence for the report. */
  whyInPlace: z.string().optional(),
  /** The commit in the run's own repository that holds the user's files as the run found them. */
  base: z.string(),
  /** Worktree mode: `team/<name>`, which gathers the merged steps. The user's repository gets it only at a hand-over. */
  branch: z.string().optional(),
  /** Worktree mode: a copy of the project that needs no setup. */
  plannerDirectory: z.string().optional(),
  /** Worktree mode: the command that merges the run's work so far into the user's files. */
  takeCommand: z.string().optional(),
  /** Inside git: the subjects of the user's latest commits, which show the style of their messages. */
  recentSubjects: z.array(z.string()).optional(),
  /** In place, inside git: the ref in the user's repository that keeps their files as they were. */
  recoveryRef: z.string().optional(),
});
export type Workspace = z.infer<typeof Workspace>;

export const CommandResult = z.object({
  command: z.string(),
  status: z.enum(["passed", "failed", "timed_out"]),
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  /** Both streams as they came, without terminal escapes. Long output loses its middle. */
  output: z.string(),
});
export type CommandResult = z.infer<typeof CommandResult>;

/** A worktree is one implementer's directory. In place there is only one: the project itself. */
export const WorktreeOpening = z.discriminatedUnion("status", [
  z.object({ status: z.literal("open"), directory: z.string() }),
  z.object({ status: z.literal("setup_failed"), result: CommandResult }),
]);
export type WorktreeOpening = z.infer<typeof WorktreeOpening>;

/** The locked files whose edits were undone. */
const reverted = z.array(z.string()).optional();

/** What came of taking an implementer's work into the run's result. */
export const Merge = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("merged"),
    files: z.array(z.string()),
    /** For a workspace that 0.1.0 opened, and that has since moved to a repository of its own. */
    takeCommand: z.string().optional(),
    reverted,
  }),
  z.object({ status: z.literal("unchanged"), reverted }),
  /** Nothing was merged yet: the work adds a file that nobody named. These are all the new files that would ship. */
  z.object({ status: z.literal("new_files"), files: z.array(z.string()) }),
  z.object({ status: z.literal("conflict"), files: z.array(z.string()) }),
  /** The work undid what the user had in these files, which is now back in the worktree. Some may have markers. */
  z.object({ status: z.literal("restored"), files: z.array(z.string()), conflicts: z.array(z.string()) }),
]);
export type Merge = z.infer<typeof Merge>;

export const ChangedFile = z.object({
  path: z.string(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  from: z.string().optional(),
  /** Lines. Both are 0 for a binary file. */
  added: z.number(),
  removed: z.number(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** The run's result so far, against its base. */
export const Changes = z.object({
  /** At most 500; `fileCount` has the true number. */
  files: z.array(ChangedFile),
  fileCount: z.number(),
  /** Changed files that decide what the checks do: tests, check scripts, manifests and relay settings. */
  affectChecks: z.array(z.string()),
  /** Files that a worker edited and that do not land: ignored ones, carried ones, and what setup made. */
  leftOut: z.array(z.string()).optional(),
  /** What the user must run, because the change alters the dependencies. */
  install: z.array(z.string()).optional(),
  /** Left out when long. */
  diff: z.string().optional(),
  /** The whole change in the form that `git apply` takes. */
  patchFile: z.string(),
});
export type Changes = z.infer<typeof Changes>;

/** The copy of a patch with its secrets masked. It exists only if there are any. */
export function maskedPatchOf(patchFile: string): string {
  return `${patchFile}.masked`;
}

export const TreeComparison = z.object({ tree: z.string(), changedFiles: z.array(z.string()) });
export type TreeComparison = z.infer<typeof TreeComparison>;

export const Removal = z.object({
  worktrees: z.number(),
  /** A branch of the run's that stays in the user's repository. */
  keptBranch: z.string().optional(),
  /** Set when the run's repository stays, because it holds work that has not landed. */
  takeCommand: z.string().optional(),
  /** The folder with what workers edited or stashed, and that no landing or take command brings. */
  leftOut: z.string().optional(),
});
export type Removal = z.infer<typeof Removal>;
