import { createReadStream } from "node:fs";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Patch } from "../../../contract/dashboard.ts";
import { RelayError } from "../../../contract/errors.ts";
import type { Home } from "../../../contract/home.ts";
import type { Changes } from "../../../contract/workspace.ts";
import type { Reader } from "../../engine/snapshots.ts";
import { readRun } from "../../runs/actors.ts";

const LONGEST_BYTES = 2 * 2 ** 20;

/** The change that was too long for the run's snapshot. */
export async function readPatch(reader: Reader, home: Home, runId: string): Promise<Patch> {
  const changes = (await readRun(reader, runId)).context.change?.changes;
  if (!changes) throw new RelayError("NOT_FOUND", `${runId} has no checked change yet.`);
  const bytes = await readPatchFile(home, runId, changes, LONGEST_BYTES);
  return { text: bytes.toString("utf8", 0, LONGEST_BYTES), cut: bytes.length > LONGEST_BYTES };
}

/** One byte more than `most` shows that the file is longer. Only the run's own folder is read, whatever a host has said. */
export function readPatchFile(home: Home, runId: string, changes: Changes, most: number): Promise<Buffer> {
  const file = join(home.runs, runId, basename(changes.patchFile));
  return buffer(createReadStream(file, { end: most, highWaterMark: 2 ** 20 })).catch((cause: unknown) => {
    throw new RelayError("NOT_FOUND", `The patch is no longer at ${file}.`, { cause });
  });
}
