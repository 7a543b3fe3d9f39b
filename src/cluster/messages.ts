import { once } from "node:events";
import { createPostgresRelayBackend, Relay } from "bullmq";
import pLimit from "p-limit";
import type { Pool } from "pg";
import { z } from "zod";
import { ClusterWorker } from "../contract/cluster.ts";
import { forwardedOperations } from "../contract/cluster-client.ts";
import { errorCodes, messageOf, RelayError } from "../contract/errors.ts";

const REPLY_PATIENCE_MS = 20_000;
/** A worker's lease says whether it is online. This only bounds how long a dead worker's last load is stored. */
const KEEP_LOAD_MS = 7 * 24 * 3600_000;

const Call = z.object({
  id: z.uuid(),
  operation: z.enum(forwardedOperations),
  input: z.record(z.string(), z.unknown()),
});
type Call = z.infer<typeof Call>;

const Reply = z.object({
  output: z.unknown().optional(),
  error: z.object({ code: z.enum(errorCodes).catch("INTERNAL"), message: z.string() }).optional(),
});

/** Resolves once no more calls come in. */
export type StopAnswering = () => Promise<void>;

/** What the machines tell each other, over BullMQ's publish and subscribe. Its leases say who is there. */
export class Messages {
  readonly #relay: Relay<Pool>;

  constructor(pool: Pool, leaseMs?: number) {
    this.#relay = new Relay<Pool>({
      connection: pool,
      backend: createPostgresRelayBackend,
      namespace: "team-relay",
      leaseDuration: leaseMs,
    });
    // It connects again by itself. Each method below rejects on its own account.
    this.#relay.on("error", () => {});
  }

  /** Tells every hub that a run, or the list of workers, has changed. One that misses it reads again later. */
  async announce(stream: string): Promise<void> {
    await this.#relay.publish("changes", stream).catch(() => undefined);
  }

  async onChange(listener: (stream: string) => void): Promise<void> {
    await this.#relay.subscribe("changes", ({ data }) => {
      if (typeof data === "string") listener(data);
    });
  }

  /** Calls the worker that has the run. Resolves with no reply if none has it, or it does not answer. */
  async call(runId: string, call: Omit<Call, "id">): Promise<{ output: unknown } | "nobody" | "silence"> {
    const id = crypto.randomUUID();
    const replies = new EventTarget();
    let reply: z.infer<typeof Reply> | undefined;
    const subscription = await this.#relay.subscribe(`replies.${id}`, ({ data }) => {
      reply = Reply.safeParse(data).data;
      replies.dispatchEvent(new Event("reply"));
    });
    try {
      const { endpoints } = await this.#relay.publish(`calls.${runId}`, { id, ...call });
      if (endpoints === 0) return "nobody";
      const signal = AbortSignal.timeout(REPLY_PATIENCE_MS);
      if (!reply) await once(replies, "reply", { signal }).catch(() => undefined);
    } finally {
      await subscription.unsubscribe().catch(() => undefined);
    }
    if (reply?.error) throw new RelayError(reply.error.code, reply.error.message);
    return reply ? { output: reply.output } : "silence";
  }

  /** Answers the calls for a run, one at a time. */
  async answer(runId: string, handle: (call: Call) => Promise<unknown>): Promise<StopAnswering> {
    const inOrder = pLimit(1);
    const subscription = await this.#relay.subscribe(`calls.${runId}`, ({ data }) => {
      const call = Call.safeParse(data).data;
      if (!call) return;
      inOrder(async () => {
        const reply = await handle(call).then(
          (output) => ({ output }),
          (error) => ({ error: { code: error?.code, message: messageOf(error) } }),
        );
        await this.#relay.publish(`replies.${call.id}`, reply);
      }).catch(() => undefined);
    });
    return async () => {
      await subscription.unsubscribe().catch(() => undefined);
      await inOrder(() => {});
    };
  }

  async reportLoad(worker: ClusterWorker): Promise<void> {
    await this.#relay.publish(`workers.${this.#relay.nodeId}`, worker, { retain: KEEP_LOAD_MS });
    await this.announce("workers");
  }

  async workers(): Promise<ClusterWorker[]> {
    const [nodes, notes] = await Promise.all([this.#relay.getNodes(), this.#relay.getRetained()]);
    const present = new Set(
      nodes.filter(({ leaseUntil }) => leaseUntil > Date.now()).map(({ id }) => `workers.${id}`),
    );
    return notes
      .flatMap(
        ({ topic, data }) => (present.has(topic) && ClusterWorker.safeParse(JSON.parse(data)).data) || [],
      )
      .sort((a, b) => a.name.localeCompare(b.name));
  }

  async close(): Promise<void> {
    await this.#relay.deleteRetained(`workers.${this.#relay.nodeId}`).catch(() => undefined);
    await this.#relay.close();
  }
}
