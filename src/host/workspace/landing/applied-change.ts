import { createReadStream } from "node:fs";
import { RelayError } from "../../../contract/errors.ts";
import { listed } from "../../../contract/text.ts";
import { printable } from "../../file-names.ts";
import { entryAt } from "../../files.ts";
import { resolveRevision } from "../git/history.ts";
import { withScratchIndex } from "../git/snapshot.ts";
import type { Repositories } from "../local-workspace.ts";
import { type RunPaths, readWorkspaceRecord } from "../record.ts";
import { snapshotOf } from "./base-move.ts";
import { readKeptChange } from "./landing-log.ts";

// What an earlier run put in the user's files, read back after its repository is gone.

/** Two trees of the reading run's repository. They need hold no file but those in which they differ. */
export interface AppliedChange {
  readonly before: string;
  readonly after: string;
}

/** The user's `apply.whitespace` must neither refuse a line nor repair one. */
const applyToIndex = ["apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace"];

/** A run of 0.1.0 has left only its patch. Rejects, with the files' names, if that no longer fits the user's files. */
export async function readAppliedChange(
  repositories: Repositories,
  { runId, paths }: { runId: string; paths: RunPaths },
): Promise<AppliedChange> {
  const kept = await readKeptChange(repositories, runId);
  if (kept) {
    await repositories.git.run(["unpack-objects", "-q"], createReadStream(kept.pack));
    return kept;
  }
  if (!(await entryAt(paths.patchFile)))
    throw new RelayError("NOT_FOUND", `The change of ${runId} is gone: there is no ${paths.patchFile}`);
  const change =
    (await fromOriginals(repositories, runId, paths.patchFile)) ??
    (await fromUserTree(repositories, paths.patchFile));
  if (!Array.isArray(change)) return change;
  throw new RelayError(
    "CONFLICT",
    `Later edits overlap the change of ${runId} in ${listed(change, 30)}. Your files are untouched. Its patch is ${paths.patchFile}`,
  );
}

/** A patch names the blobs that it was made from. They are still there if the user had committed them. */
async function fromOriginals(
  { git, home, paths, user }: Repositories,
  runId: string,
  patch: string,
): Promise<AppliedChange | undefined> {
  // It names none for a file that was only renamed or made executable, which git then looks up in an index.
  const record = await readWorkspaceRecord(home, runId);
  let start = "--empty";
  for (const commit of [
    user && (await resolveRevision(user.git, "HEAD")),
    record?.head,
    record?.workspace.base,
  ])
    if (commit && (await resolveRevision(git, `${commit}^{tree}`))) start = commit;

  return withScratchIndex({ git, scratch: paths.scratch }, async (indexed, file) => {
    const isBuilt = await withScratchIndex({ git, scratch: paths.scratch }, async (known) => {
      await known.run(["read-tree", start]);
      return known.holds(["apply", `--build-fake-ancestor=${file}`, patch]);
    });
    if (!isBuilt) return undefined;
    const before = await indexed.attempt(["write-tree"]);
    if (before.code !== 0 || !(await indexed.holds([...applyToIndex, patch]))) return undefined;
    return { before: before.stdout.toString().trim(), after: await indexed.run(["write-tree"]) };
  });
}

/** The user's files are one side, whether they have the change or lack it. Otherwise it names those that are neither. */
async function fromUserTree(repositories: Repositories, patch: string): Promise<AppliedChange | string[]> {
  const { git, paths } = repositories;
  const now = await snapshotOf(repositories);
  return withScratchIndex({ git, scratch: paths.scratch }, async (indexed) => {
    await indexed.run(["read-tree", now]);
    const reversed = await indexed.attempt([...applyToIndex, "--reverse", patch]);
    if (reversed.code === 0) return { before: await indexed.run(["write-tree"]), after: now };
    if (await indexed.holds([...applyToIndex, patch]))
      return { before: now, after: await indexed.run(["write-tree"]) };
    const misfits = reversed.stderr.matchAll(
      /^error: (.+): (?:patch does not apply|does not exist|already)/gm,
    );
    return [...new Set([...misfits].map(([, path = ""]) => printable(path)))];
  });
}
