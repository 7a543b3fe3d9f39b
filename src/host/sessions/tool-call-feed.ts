import pLimit from "p-limit";
import type { Clock } from "../../contract/clock.ts";
import { KEPT_TOOL_CALLS, type ToolCallSummary } from "../../contract/live-work.ts";
import { isRecord } from "../../contract/records.ts";
import { oneLine } from "../../contract/text.ts";
import type { Mask } from "../secrets/mask.ts";
import type { ActivityEvent } from "./activity.ts";

/** Calls that follow each other closely are sent together. */
const GATHER_MS = 200;
const LONGEST_SUBJECT = 200;

/** The arguments that say what a call is about, the most telling first. */
const subjects = ["command", "pattern", "filePath", "path", "url", "query", "name"];

interface Dependencies {
  clock: Clock;
  mask: Mask;
  reloadMask(): Promise<Mask>;
  send(calls: ToolCallSummary[]): Promise<unknown>;
}

/** Tells the hub of the latest tool calls of a worker's turn. What cannot be sent is dropped, and holds nothing up. */
export class ToolCallFeed {
  /** The worker's directory, which is left out of paths once it is known. */
  directory: string | undefined;
  readonly #with: Dependencies;
  /** Their subjects are raw. */
  readonly #calls = new Map<string, ToolCallSummary>();
  #mask: Mask;
  #maskIsStale = false;
  readonly #sending = pLimit(1);
  #cancel: (() => void) | undefined;

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
    this.#mask = dependencies.mask;
  }

  take(event: ActivityEvent): void {
    if (event.type === "tool.started") this.#note(event.id, event, "running");
    if (event.type === "tool.ended")
      this.#note(event.id, event.result, event.result.failed ? "failed" : "done");
  }

  /** The turn is over, so a call that has not ended was cut short. */
  close(): void {
    const open = [...this.#calls.values()].filter(({ state }) => state === "running");
    for (const call of open) call.state = "failed";
    if (open.length > 0 || this.#cancel) this.#flush();
  }

  #note(
    id: string,
    { name, input }: { name: string; input?: unknown },
    state: ToolCallSummary["state"],
  ): void {
    const before = this.#calls.get(id);
    const subject = subjectOf(input);
    if (before?.state === state && before.subject === subject) return;
    const startedAt = before?.startedAt ?? this.#with.clock.now();
    this.#calls.set(id, { id, tool: name, subject, state, startedAt });
    const ended = [...this.#calls.values()].filter((call) => call.state !== "running");
    for (const call of ended.slice(0, -KEPT_TOOL_CALLS)) this.#calls.delete(call.id);
    // The turn may have made an env file. Reading those for every call would run git each time.
    this.#maskIsStale ||= /\.env/.test(subject);
    this.#cancel ??= this.#with.clock.after(GATHER_MS, () => this.#flush());
  }

  #flush(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    if (this.#sending.pendingCount === 0) this.#sending(() => this.#send()).catch(() => undefined);
  }

  async #send(): Promise<void> {
    const { reloadMask, send } = this.#with;
    const calls = [...this.#calls.values()];
    if (this.#maskIsStale) {
      this.#maskIsStale = false;
      this.#mask = await reloadMask();
    }
    // Masked before it is cut, since half of a secret would not be found.
    const prefix = this.directory ? `${this.directory}/` : "";
    const shown = (text: string): string => oneLine(this.#mask(text).replaceAll(prefix, ""), LONGEST_SUBJECT);
    await send(calls.map((call) => ({ ...call, tool: shown(call.tool), subject: shown(call.subject) })));
  }
}

function subjectOf(input: unknown): string {
  if (!isRecord(input)) return "";
  const patched = /^\*\*\* \w+ File: (.*)$/m.exec(String(input.patchText ?? ""))?.[1];
  return [...subjects.map((name) => input[name]), patched].find((value) => typeof value === "string") ?? "";
}
