import { randomUUID } from "node:crypto";
import { mkdir, rename, statfs, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { createKeyedQueue } from "../../contract/keyed-queue.ts";
import { entryAt, namesIn, readRecord, removeAll } from "../files.ts";
import { removeGradually } from "./folders.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
/** Counted from when an entry was made, so that nothing is trusted for ever. */
const LIFETIME_MS = 7 * DAY_MS;
const RECORD = "entry.json";
/** The folder for entries that are being made, taken apart or deleted. Each name begins with when that began. */
const TRANSIT = "transit";

const oneSweepAtATime = createKeyedQueue();

const Record = z.object({ id: z.string(), bytes: z.number(), expiresAt: z.number() });

export interface CacheEntry {
  /** Differs between two entries that have had the same name. */
  readonly id: string;
  readonly folder: string;
}

/**
 * Folders that only save time, shared by all runs and processes of one relay home. An entry appears and disappears
 * whole, by a rename. No method rejects: whatever goes wrong is a miss, and the caller does the work itself.
 */
export class Cache {
  readonly #folder: string;
  readonly #limitBytes: number;

  constructor(folder: string, limitBytes: number) {
    this.#folder = folder;
    this.#limitBytes = limitBytes;
  }

  /** `fill` writes into an empty folder, and returns its size, or undefined if it is not worth keeping. */
  async put(
    name: string,
    fill: (draft: CacheEntry, roomBytes: number) => Promise<number | undefined>,
    lifetimeMs = LIFETIME_MS,
  ): Promise<void> {
    await this.#inTransit(async (folder) => {
      const id = randomUUID();
      const room = await this.#limitWith(0);
      if (room === 0) return;
      await mkdir(folder);
      const bytes = await fill({ id, folder }, room);
      if (bytes === undefined || bytes > room) return;
      await writeFile(
        join(folder, RECORD),
        JSON.stringify({ id, bytes, expiresAt: Date.now() + lifetimeMs }),
      );
      await this.drop(name);
      await rename(folder, join(this.#folder, name));
    });
    await this.#trim().catch(() => {});
    // Deleting gigabytes takes minutes. If the process ends first, the next one goes on.
    oneSweepAtATime(this.#folder, () => this.#sweep()).catch(() => {});
  }

  /** Lends an entry for reading. It may be evicted meanwhile, so `read` must verify what it copies. */
  async read<Result>(
    name: string,
    read: (entry: CacheEntry) => Promise<Result>,
  ): Promise<Result | undefined> {
    const folder = join(this.#folder, name);
    const record = await this.#recordOf(name);
    if (!record) return undefined;
    const now = new Date();
    return utimes(folder, now, now)
      .then(() => read({ id: record.id, folder }))
      .catch(() => undefined);
  }

  /** Takes out one of the entries whose names begin so, for this caller alone. What `use` leaves of it is deleted. */
  async take(prefix: string, use: (folder: string) => Promise<void>): Promise<boolean> {
    for (const name of await namesIn(this.#folder).catch(() => [])) {
      if (!name.startsWith(prefix) || !(await this.#recordOf(name))) continue;
      let isTaken = false;
      const isUsed = await this.#inTransit(async (folder) => {
        await rename(join(this.#folder, name), folder);
        isTaken = true;
        await use(folder);
      });
      if (isTaken) return isUsed;
    }
    return false;
  }

  /** The entry is gone at once. Its files get a name that is long overdue, so the sweep after a `put` deletes them. */
  async drop(name: string): Promise<void> {
    await rename(join(this.#folder, name), join(this.#folder, TRANSIT, `0-${randomUUID()}`)).catch(() => {});
  }

  /** Undefined if the entry is missing, damaged or too old. */
  async #recordOf(name: string): Promise<z.infer<typeof Record> | undefined> {
    const record = await readRecord(join(this.#folder, name, RECORD), Record).catch(() => undefined);
    return record && record.expiresAt > Date.now() && this.#limitBytes > 0 ? record : undefined;
  }

  /** Gives the work a path that nobody else knows, deletes it afterwards, and says whether the work succeeded. */
  async #inTransit(work: (path: string) => Promise<void>): Promise<boolean> {
    const transit = join(this.#folder, TRANSIT);
    const path = join(transit, `${Date.now()}-${randomUUID()}`);
    try {
      await mkdir(transit, { recursive: true, mode: 0o700 });
      await work(path);
      return true;
    } catch {
      return false;
    } finally {
      await removeAll(path).catch(() => {});
    }
  }

  /** Deletes what was dropped, and what a crash left. */
  async #sweep(): Promise<void> {
    const transit = join(this.#folder, TRANSIT);
    for (const name of await namesIn(transit))
      if (Number.parseInt(name, 10) < Date.now() - DAY_MS)
        await removeGradually(join(transit, name)).catch(() => {});
  }

  /** Evicts what has expired, and then what was used longest ago. */
  async #trim(): Promise<void> {
    const names = (await namesIn(this.#folder)).filter((name) => name !== TRANSIT);
    const entries = await Promise.all(
      names.map(async (name) => ({
        name,
        bytes: (await this.#recordOf(name))?.bytes,
        usedAt: (await entryAt(join(this.#folder, name)))?.mtimeMs ?? 0,
      })),
    );
    const limit = await this.#limitWith(entries.reduce((sum, { bytes = 0 }) => sum + bytes, 0));
    let kept = 0;
    for (const { name, bytes } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      if (bytes === undefined || kept + bytes > limit) await this.drop(name);
      else kept += bytes;
    }
  }

  /** The size that the cache may have. What it holds now counts as free space. */
  async #limitWith(heldBytes: number): Promise<number> {
    const { bavail, bsize } = await statfs(this.#folder);
    return Math.min(this.#limitBytes, (bavail * bsize + heldBytes) / 4);
  }
}
