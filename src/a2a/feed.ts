import type { Update } from "../machines/task/task.ts";
import { TOKENS } from "../relay/auth/callers.ts";
import type { Engine } from "../relay/engine/engine.ts";
import { readUpgraded } from "../relay/engine/journal.ts";
import type { Call } from "./call.ts";

const PAGE = 32;
const updateTypes: Update["type"][] = ["task.status", "task.artifact"];

interface Reader {
  caller: string;
  hasUpdates: boolean;
  hasEnded: boolean;
  wake(): void;
}

export interface FeedEntry {
  seq: number;
  update: Update;
  /** The chart's state at that position, dotted. */
  state: string;
}

/** Serves tasks' updates from their journals. A reader has only a position, so it cannot hold up a task or another reader. */
export class Feed {
  readonly #engine: Engine;
  readonly #readers = new Map<string, Set<Reader>>();

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.onCommit(({ entries }) => {
      for (const { stream, type, data } of entries) {
        if (stream === TOKENS && type === "token.revoked") this.#dismiss(String(data.name));
        for (const reader of this.#readers.get(stream) ?? []) {
          reader.hasUpdates = true;
          reader.wake();
        }
      }
    });
  }

  /** Every update after that position, past and future. Ends only when the caller hangs up or loses its token. */
  async *follow(stream: string, afterSeq: number, { caller, onHangUp }: Call): AsyncGenerator<FeedEntry> {
    const reader: Reader = { caller, hasUpdates: true, hasEnded: false, wake() {} };
    const readers = this.#readers.get(stream) ?? new Set();
    this.#readers.set(stream, readers.add(reader));
    onHangUp(() => end(reader));
    try {
      for (let position = afterSeq; !reader.hasEnded; ) {
        if (!reader.hasUpdates) await new Promise<void>((wake) => Object.assign(reader, { wake }));
        if (reader.hasEnded) return;
        reader.hasUpdates = false;
        const filter = { stream, afterSeq: position, types: updateTypes };
        const entries = await readUpgraded(this.#engine, "task", filter, PAGE);
        reader.hasUpdates ||= entries.length === PAGE;
        for (const { seq, type, data, state = "" } of entries) {
          if (reader.hasEnded) return;
          position = seq;
          yield { seq, update: { ...data, type } as Update, state };
        }
      }
    } finally {
      readers.delete(reader);
      if (readers.size === 0) this.#readers.delete(stream);
    }
  }

  #dismiss(caller: string): void {
    for (const readers of this.#readers.values())
      for (const reader of readers) if (reader.caller === caller) end(reader);
  }
}

function end(reader: Reader): void {
  reader.hasEnded = true;
  reader.wake();
}
