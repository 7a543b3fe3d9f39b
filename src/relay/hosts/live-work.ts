import { LRUCache } from "lru-cache";
import { KEPT_TOOL_CALLS, type ToolCallSummary } from "../../contract/live-work.ts";
import { isOver, type RunStatus } from "../../contract/status.ts";
import { workerId } from "../../machines/worker/worker.ts";

const KEPT_WORKERS = 2000;

/** The latest tool calls of each worker. They live in memory only, so they never grow the journal. */
export class LiveWork {
  readonly #calls = new LRUCache<string, ToolCallSummary[]>({ max: KEPT_WORKERS });
  readonly #listeners = new Set<(runId: string) => void>();

  /** Takes all that a host remembers of the worker's current turn. Calls of earlier turns stay while there is room. */
  report(worker: string, calls: ToolCallSummary[]): void {
    const earlier = (this.#calls.get(worker) ?? [])
      .filter(({ id }) => !calls.some((call) => call.id === id))
      // Their host died, or its last report was lost.
      .map((call) => (call.state === "running" ? { ...call, state: "failed" as const } : call));
    const all = [...earlier, ...calls];
    const isKept = ({ state }: ToolCallSummary, index: number): boolean =>
      state === "running" || index >= all.length - KEPT_TOOL_CALLS;
    this.#calls.set(worker, all.filter(isKept));
    for (const listener of this.#listeners) listener(worker.slice(0, worker.indexOf(".")));
  }

  onChange(listener: (runId: string) => void): void {
    this.#listeners.add(listener);
  }

  /** The status, with what each worker is doing. Only a detailed one lists the calls. */
  addTo(status: RunStatus): RunStatus {
    const hasStopped = isOver(status) || status.attentionItems.some(({ kind }) => kind === "host_away");
    const workers = status.workers.map((worker) => {
      const isInTurn = !hasStopped && (worker.state === "progress" || worker.health === "waiting");
      const calls = this.#calls
        .get(workerId(status.runId, worker.alias))
        ?.filter(({ state }) => isInTurn || state !== "running");
      const current = calls?.findLast(({ state }) => state === "running");
      const action = current && `${current.tool} ${current.subject}`.trim();
      return { ...worker, action, toolCalls: status.detail && calls };
    });
    return { ...status, workers };
  }
}
