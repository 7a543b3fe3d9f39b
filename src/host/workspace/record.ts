import { createHash } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { RelayError } from "../../contract/errors.ts";
import type { Home } from "../../contract/home.ts";
import { BaseUpdate } from "../../contract/landing.ts";
import { Workspace } from "../../contract/workspace.ts";
import { readRecord } from "../files.ts";
import { Position } from "./landing/position.ts";
import { Source } from "./source.ts";

/** What the relay's home holds for one run. */
export interface RunPaths {
  /** Short, and unique to the run. It names the run's refs and worktrees, so they need no reserving. */
  readonly tag: string;
  readonly state: string;
  readonly record: string;
  readonly commands: string;
  readonly scratch: string;
  /** The run's own repository. Only the host writes to it. */
  readonly repository: string;
  /** The index of the latest snapshot of the user's files. */
  readonly projectIndex: string;
  readonly patchFile: string;
  /** The whole output of each run of a check. */
  readonly logs: string;
  /** What each check gave on each base. */
  readonly baselines: string;
  /** The user's uncommitted files, as they were before the change replaced or deleted them. */
  readonly replaced: string;
  /** What workers edited and does not land, once their worktrees are gone. */
  readonly leftOut: string;
  readonly worktrees: string;
}

export function runPaths(home: Home, runId: string): RunPaths {
  if (!/^\w[\w.-]*$/.test(runId)) {
    const message = `${JSON.stringify(runId)} is not a run id. Use letters, digits, "_", "." and "-".`;
    throw new RelayError("INVALID_INPUT", message);
  }
  const state = join(home.runs, runId, "workspace");
  const repository = join(state, "repository.git");
  return {
    tag: createHash("sha256").update(join(home.runs, runId)).digest("hex").slice(0, 8),
    state,
    record: join(state, "workspace.json"),
    commands: join(state, "commands"),
    scratch: join(state, "scratch"),
    repository,
    projectIndex: join(repository, "project.index"),
    patchFile: join(home.runs, runId, "changes.patch"),
    logs: join(home.runs, runId, "logs"),
    baselines: join(state, "baselines"),
    replaced: join(home.runs, runId, "replaced"),
    leftOut: join(home.runs, runId, "left-out"),
    worktrees: join(home.worktrees, runId),
  };
}

const WorkspaceRecord = z.object({
  workspace: Workspace,
  source: Source,
  /** The user's last commit when the base was taken. */
  head: z.string().optional(),
  baseTakenAt: z.number().optional(),
  /** Where the user was when the run began. */
  position: Position.default({}),
  /** A move of the base that no checks have followed yet, or its conflict that is not resolved. */
  update: BaseUpdate.optional(),
  /** During a conflict, the commit that has the whole change, with markers. */
  withMarkers: z.string().optional(),
  /** The change before the base moved under it. It holds for as long as the branch stays at `rebasedTip`. */
  original: z.object({ base: z.string(), tip: z.string(), rebasedTip: z.string() }).optional(),
  /** In a run that only commits an applied change, the tip whose files the user has already. */
  inFiles: z.string().optional(),
  /** The base has moved, and the run's branch is still to be set to this commit. */
  pendingTip: z.string().optional(),
  /** The run's repository is gone. The record stays so that the removal can be repeated, but opening starts afresh. */
  discarded: z.boolean().optional(),
  /** Written by 0.1.0, whose runs kept their commits and worktrees in the user's repository. */
  needsMigration: z.boolean().optional(),
});
export type WorkspaceRecord = z.infer<typeof WorkspaceRecord>;

const FirstRecord = WorkspaceRecord.pick({ workspace: true, discarded: true }).extend({
  repository: z.object({ root: z.string(), prefix: z.string(), gitDir: z.string(), commonDir: z.string() }),
});

/** Undefined until the workspace has been opened. */
export async function readWorkspaceRecord(home: Home, runId: string): Promise<WorkspaceRecord | undefined> {
  const paths = runPaths(home, runId);
  const record = await readRecord(paths.record, z.union([WorkspaceRecord, FirstRecord]));
  if (!record || "source" in record) return record;
  const { root, prefix, ...repository } = record.repository;
  const source = {
    root,
    prefix,
    diskSettings: [],
    ...(repository.gitDir !== paths.repository && { repository }),
  };
  return {
    workspace: record.workspace,
    discarded: record.discarded,
    source,
    position: {},
    needsMigration: true,
  };
}
