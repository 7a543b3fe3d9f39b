import { createReadStream } from "node:fs";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { CheckReport } from "../../../contract/checks.ts";
import { remoteRunId } from "../../../contract/cluster.ts";
import type { FilePage } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import type { Changes } from "../../../contract/workspace.ts";
import type { Run } from "../../../machines/run/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { lastPosition, readUpgraded } from "../../engine/journal.ts";
import { readPast } from "../../engine/past.ts";
import type { Relay } from "../../relay.ts";
import { readRun } from "../../runs/actors.ts";
import { listFiles, readFileDiff } from "./file-diffs.ts";
import { Position, paging, wholeNumber } from "./queries.ts";
import { remotePatch } from "./remote-runs.ts";

const LONGEST_PATCH_BYTES = 64 * 2 ** 20;

const Query = paging(50, 1000).extend({ ...Position.shape, filter: z.string().default("") });

interface OfFile {
  Params: { runId: string; index?: string };
}

/** A run's change, a page of files or of one file's lines at a time. */
export function serveChange(app: FastifyInstance, { engine, cluster }: Relay, home: Home): void {
  async function patchOf(runId: string, at: number | undefined): Promise<Buffer> {
    if (remoteRunId(runId)) return remotePatch(await (await cluster.client()).status(runId));
    const { context: now } = await readRun(engine, runId);
    const past =
      at === undefined ? undefined : await readPast(engine, { id: runId, machine: "run", stream: runId }, at);
    const latest = now.change ?? (await lastCheckedChange(engine, now));
    const then = past?.snapshot?.context as Run | undefined;
    const change = then ? then.change : latest;
    if (!change) throw new RelayError("NOT_FOUND", `${runId} has no checked change yet.`);
    if (change.changes.diff !== undefined) return Buffer.from(change.changes.diff);
    if (change.tree !== latest?.tree)
      throw new RelayError("NOT_FOUND", "Of a change this long, only the latest diff is kept.");
    return readPatchFile(home, runId, change.changes);
  }

  app.get<OfFile>("/runs/:runId/files", async ({ params, query }): Promise<FilePage> => {
    const { at, ...page } = Query.parse(query);
    const patch = await patchOf(params.runId, at);
    return { ...listFiles(patch, page), cut: patch.length > LONGEST_PATCH_BYTES };
  });

  app.get<OfFile>("/runs/:runId/files/:index", async ({ params, query }) => {
    const { at, ...page } = Query.parse(query);
    return readFileDiff(await patchOf(params.runId, at), wholeNumber.parse(params.index), page);
  });
}

/** During rework a run's context has no change, but its journal has the last one that was checked. */
export async function lastCheckedChange(engine: Engine, { id }: Run): Promise<Run["change"]> {
  const filter = { stream: id, kinds: ["event"], types: ["checks.run.done"] };
  const last = await lastPosition(engine, filter);
  // Before the first merge, a check only takes the baseline.
  const merge =
    last && (await lastPosition(engine, { stream: id, types: ["lane.merge.done"], upToSeq: last.seq }));
  if (!last || !merge) return null;
  const [entry] = await readUpgraded(engine, "run", { ...filter, afterSeq: last.seq - 1 }, 1);
  return CheckReport.pick({ tree: true, changes: true }).safeParse(entry?.data.result).data ?? null;
}

/** Reads one byte past the limit, which shows that the file is longer. Only the run's own folder is read, whatever path a host gave. */
function readPatchFile(home: Home, runId: string, { patchFile }: Changes): Promise<Buffer> {
  const file = join(home.runs, runId, basename(patchFile));
  const stream = createReadStream(file, { end: LONGEST_PATCH_BYTES, highWaterMark: 2 ** 20 });
  return buffer(stream).catch((cause: unknown) => {
    throw new RelayError("NOT_FOUND", `The patch is no longer at ${file}.`, { cause });
  });
}
