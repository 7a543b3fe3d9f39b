import { z } from "zod";
import { CheckResult } from "./checks.ts";
import { Pushed } from "./pull-requests.ts";

/** The forms in which an accepted change can be delivered. */
export const landModes = ["apply", "branch", "commit", "pr"] as const;

/** Whether that form writes the change to the user's files. The others hand it over as a branch. */
export function landsInFiles(mode: (typeof landModes)[number]): boolean {
  return mode === "apply" || mode === "commit";
}

/** How the user takes a change that is not in their files. */
const handOver = {
  /** Missing if no branch could hold the change alone. */
  branch: z.string().optional(),
  /** Merges the change by hand. */
  command: z.string(),
};

/**
 * The user is on another branch or in the middle of a rebase, the change could not be checked with their files, or the
 * branch may not be pushed. `reason` is in sentences.
 */
const Postponement = z.object({ status: z.literal("postponed"), ...handOver, reason: z.string() });
export type Postponement = z.infer<typeof Postponement>;

/** Where an accepted change ended up. */
export const Landing = z.discriminatedUnion("status", [
  /** It is in the user's tree as uncommitted edits. */
  z.object({
    status: z.literal("applied"),
    /** The files that it deleted and the user had not committed, and the folder that has their copies. */
    deleted: z.object({ files: z.array(z.string()), savedIn: z.string() }).optional(),
    /** The tree had moved again, and these files were merged with the change and not checked in the worktree. */
    unchecked: z.array(z.string()).optional(),
  }),
  z.object({
    status: z.literal("on_branch"),
    branch: z.string(),
    command: z.string(),
    pushed: Pushed.optional(),
  }),
  /** It conflicts with the user's edits to these files. */
  z.object({ status: z.literal("collided"), ...handOver, files: z.array(z.string()) }),
  Postponement,
  /** A branch was asked for, but the change builds on what the user's last commit lacks. */
  z.object({
    status: z.literal("withheld"),
    command: z.string(),
    /** The files whose change cannot be told apart from uncommitted work, or else the uncommitted files. */
    files: z.array(z.string()),
    /** The checks that fail without the uncommitted work. */
    checks: z.array(CheckResult).optional(),
  }),
]);
export type Landing = z.infer<typeof Landing>;

/** The user's tree has changed since the checks ran. It is now the workspace's base, and their files are untouched. */
export const BaseUpdate = z.discriminatedUnion("status", [
  /** The change merged cleanly with these changed files. */
  z.object({ status: z.literal("moved"), base: z.string(), files: z.array(z.string()) }),
  /** When the first worktree is next opened, these files have conflict markers. */
  z.object({
    status: z.literal("conflict"),
    base: z.string(),
    files: z.array(z.string()),
    /** The runs whose landed changes it conflicts with. Empty if it conflicts with the user's edits. */
    runs: z.array(z.string()),
  }),
]);
export type BaseUpdate = z.infer<typeof BaseUpdate>;

/** The user's commit hooks did not let the change pass as it is. Their files are untouched. */
export const HookVerdict = z.discriminatedUnion("status", [
  z.object({ status: z.literal("refused"), check: CheckResult }),
  /** What the hooks made of these files is a step of the run now, which nothing has judged yet. */
  z.object({ status: z.literal("rewritten"), files: z.array(z.string()) }),
]);
export type HookVerdict = z.infer<typeof HookVerdict>;

/** What came of committing a change that is in the user's files. */
export const Committing = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("committed"),
    /** Missing if the user's last commit had the change already. */
    commit: z.string().optional(),
    /** Missing on a detached HEAD. */
    branch: z.string().optional(),
    message: z.string(),
  }),
  /** `reason` is one sentence or more. */
  z.object({ status: z.literal("not_committed"), reason: z.string() }),
]);
export type Committing = z.infer<typeof Committing>;

/** What came of taking a change out of the user's files. After a refusal they are untouched. */
export const Undoing = z.discriminatedUnion("status", [
  z.object({ status: z.literal("undone"), files: z.array(z.string()), fileCount: z.number() }),
  z.object({ status: z.literal("refused"), reason: z.string() }),
]);
export type Undoing = z.infer<typeof Undoing>;

/** What the checks said in the user's own directory, once the change was applied. */
export const Confirmation = z.object({
  /**
   * `passed`: no failure that was not known. `failed_alike`: they fail without the change too, so it was put back.
   * `taken_out`: the change broke them, and is no longer in the user's files. `withdrawn`: it was taken out with no
   * verdict, because the run was canceled or nothing could check it.
   */
  status: z.enum(["passed", "failed_alike", "taken_out", "withdrawn"]),
  /** With the change. After a failure, `comparison` is against the run without it. */
  checks: z.array(CheckResult),
  /** With `taken_out`, the workspace's base. It follows the user's files, so that the implementer sees their edits. */
  base: z.string().optional(),
  /** Files that the user or a check changed meanwhile, and the folder that has them as they were before. */
  overwritten: z.object({ files: z.array(z.string()), savedIn: z.string() }).optional(),
  /** Where a change waits that nothing could check. */
  landing: Postponement.optional(),
});
export type Confirmation = z.infer<typeof Confirmation>;

export function isDelivered({ status }: Landing): boolean {
  return status === "applied" || status === "on_branch";
}
