import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { remoteRunId } from "../../../contract/cluster.ts";
import type { FilePage } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import type { Run } from "../../../machines/run/run.ts";
import { readPast } from "../../engine/past.ts";
import type { Relay } from "../../relay.ts";
import { readRun } from "../../runs/actors.ts";
import { listFiles, readFileDiff } from "./file-diffs.ts";
import { readPatchFile } from "./patch.ts";
import { remotePatch } from "./remote-runs.ts";

const LONGEST_PATCH_BYTES = 64 * 2 ** 20;

const whole = z.coerce.number().int().min(0);
const Query = z.object({
  at: whole.optional(),
  filter: z.string().default(""),
  offset: whole.default(0),
  limit: whole.max(1000).default(50),
});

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
    const { change } = (past?.snapshot?.context as Run | undefined) ?? now;
    if (!change) throw new RelayError("NOT_FOUND", `${runId} has no checked change yet.`);
    if (change.changes.diff !== undefined) return Buffer.from(change.changes.diff);
    if (change.tree !== now.change?.tree)
      throw new RelayError("NOT_FOUND", "Of a change this long, only the latest diff is kept.");
    return readPatchFile(home, runId, change.changes, LONGEST_PATCH_BYTES);
  }

  app.get<OfFile>("/runs/:runId/files", async ({ params, query }): Promise<FilePage> => {
    const { at, ...page } = Query.parse(query);
    const patch = await patchOf(params.runId, at);
    return { ...listFiles(patch, page), cut: patch.length > LONGEST_PATCH_BYTES };
  });

  app.get<OfFile>("/runs/:runId/files/:index", async ({ params, query }) => {
    const { at, ...page } = Query.parse(query);
    return readFileDiff(await patchOf(params.runId, at), whole.parse(params.index), page);
  });
}
