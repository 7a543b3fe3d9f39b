import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { RelayError } from "../../../contract/errors.ts";
import { duration } from "../../../contract/text.ts";
import { startTimeOf } from "../../checks/processes.ts";
import { namesIn, readRecord, removeAll, writeRecord } from "../../files.ts";
import { exclusively } from "../exclusive.ts";
import type { LocalWorkspace } from "../local-workspace.ts";

// One run at a time changes a checkout, whichever process hosts it. Each contender writes a ticket and then reads the
// others, so two that come at once see each other and both step back. No lock is ever broken: a ticket whose process
// is gone does not count. A lock that goes by a heartbeat would be taken from a host that is only suspended.

const Ticket = z.object({
  runId: z.string(),
  pid: z.number(),
  startTime: z.string().optional(),
  /** Set between a landing and its confirmation, which may never come. */
  expiresAt: z.number().optional(),
});
type Ticket = z.infer<typeof Ticket>;

const RESERVATION_MS = 30_000;
const LONGEST_WAIT_MS = 30 * 60_000;
const LONGEST_PAUSE_MS = 1000;

type Contender = Pick<LocalWorkspace, "home" | "source" | "runId">;

export interface LandingLock {
  /** Keeps other runs out after the work has ended, until this run's next turn or for a short while. */
  reserve(): void;
}

/** Gives the work sole use of the user's checkout. The signal ends only the wait. */
export function withLandingLock<Result>(
  contender: Contender,
  work: (lock: LandingLock) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const { runId } = contender;
  const folder = folderOf(contender);
  return exclusively(join(folder, runId), async () => {
    const file = join(folder, `${runId}.${randomUUID()}.json`);
    const ticket = { runId, pid: process.pid, startTime: await startTimeOf(process.pid) };
    let isReserved = false;
    try {
      await acquire(contender, file, ticket, signal);
      return await work({
        reserve() {
          isReserved = true;
        },
      });
    } finally {
      await (isReserved
        ? writeRecord(file, { ...ticket, expiresAt: Date.now() + RESERVATION_MS })
        : removeAll(file));
    }
  });
}

async function acquire(
  contender: Contender,
  file: string,
  ticket: Ticket,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
    await writeRecord(file, ticket);
    const holder = await findHolder(contender);
    if (!holder) return dropReservation(contender);
    await removeAll(file);
    signal?.throwIfAborted();
    if (performance.now() > deadline) {
      throw new RelayError(
        "CONFLICT",
        `${holder.runId} has been landing in ${contender.source.root} for ${duration(LONGEST_WAIT_MS)}. Its checks are slow, or its OpenCode (process ${holder.pid}) is suspended. Let it finish, then retry.`,
      );
    }
    await setTimeout(pauseMs * Math.random());
  }
}

async function findHolder(contender: Contender): Promise<Ticket | undefined> {
  for (const [file, ticket] of await readTickets(contender)) {
    const { runId, pid, startTime, expiresAt = Number.POSITIVE_INFINITY } = ticket;
    if (expiresAt < Date.now() || (await startTimeOf(pid)) !== startTime) await removeAll(file);
    else if (runId !== contender.runId) return ticket;
  }
  return undefined;
}

/** For a run whose confirmation has begun, or will not come. */
export async function dropReservation(contender: Contender): Promise<void> {
  for (const [file, { runId, expiresAt }] of await readTickets(contender))
    if (runId === contender.runId && expiresAt) await removeAll(file);
}

async function readTickets(contender: Contender): Promise<[string, Ticket][]> {
  const folder = folderOf(contender);
  const tickets: [string, Ticket][] = [];
  for (const name of (await namesIn(folder)).filter((each) => each.endsWith(".json"))) {
    const ticket = await readRecord(join(folder, name), Ticket);
    if (ticket) tickets.push([join(folder, name), ticket]);
  }
  return tickets;
}

function folderOf({ home, source }: Contender): string {
  return join(home.root, "landings", createHash("sha256").update(source.root).digest("hex").slice(0, 16));
}
