import type { Job as QueuedJob } from "bullmq";
import { z } from "zod";
import { RunStatus } from "../../contract/status.ts";
import { storable } from "../database.ts";
import type { Lock } from "./lock.ts";

const Entry = z.object({
  /** Written before its branch is pushed. */
  result: RunStatus.optional(),
  amendment: z.string().optional(),
});
type Entry = z.infer<typeof Entry>;

/** What a worker leaves for whichever worker has the job after it. It only grows. */
export interface JobLog {
  add(entry: Entry): Promise<void>;
  /** The oldest first. */
  read<Kind extends keyof Entry>(kind: Kind): Promise<NonNullable<Entry[Kind]>[]>;
}

export function jobLogOf(queued: QueuedJob, lock: Lock, lines: () => Promise<string[]>): JobLog {
  return {
    async add(entry) {
      await lock.whileHeld(() => queued.log(JSON.stringify(storable(entry))));
    },
    read: async (kind) => entriesIn(await lock.whileHeld(lines), kind),
  };
}

export function entriesIn<Kind extends keyof Entry>(lines: string[], kind: Kind): NonNullable<Entry[Kind]>[] {
  return lines.flatMap((line) => Entry.safeParse(JSON.parse(line)).data?.[kind] ?? []);
}
