import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import type { CommandResult } from "../../contract/workspace.ts";
import { namesIn, readRecord, removeAll, writeRecord } from "../files.ts";
import { endMarked } from "../sandbox/process-marks.ts";
import { endProcessTree, startTimeOf } from "./processes.ts";
import { type CommandOptions, runCommand } from "./run-command.ts";

const ProcessRecord = z.object({
  pid: z.number().int().min(2),
  startTime: z.string(),
  mark: z.number().optional(),
});

/** The records of commands that this process still waits for, and which therefore are not orphans. */
const attended = new Set<string>();

/** Runs a command with a record in the folder, by which a later host can end it. */
export async function runRecorded(
  folder: string,
  command: string,
  options: CommandOptions,
): Promise<CommandResult> {
  const file = join(folder, `${randomUUID()}.json`);
  attended.add(file);
  try {
    return await runCommand(command, {
      ...options,
      async onSpawn(pid, mark) {
        const startTime = await startTimeOf(pid);
        if (startTime) await writeRecord(file, { pid, startTime, mark });
      },
    });
  } finally {
    await removeAll(file);
    attended.delete(file);
  }
}

export async function endRecorded(folder: string): Promise<void> {
  for (const name of await namesIn(folder)) {
    const file = join(folder, name);
    if (!name.endsWith(".json") || attended.has(file)) continue;
    const record = await readRecord(file, ProcessRecord);
    if (record && (await startTimeOf(record.pid)) === record.startTime) await endProcessTree(record.pid);
    if (record?.mark) await endMarked(record.mark);
    await removeAll(file);
  }
}

/** Ends the commands that an earlier host left running for a run, given the folder that holds its folders of records. */
export async function endAllRecorded(commands: string): Promise<void> {
  for (const place of await namesIn(commands)) await endRecorded(join(commands, place));
}
