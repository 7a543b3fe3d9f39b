import type { Life } from "./time.ts";
import type { World } from "./world.ts";

/** Stands for what a provider's raw error holds, and must never reach the hub. */
export const SECRET = "sk-simulated0secret0key0123456789abcdef";

const tokens = { input: 100, output: 10, reasoning: 0, cache: { read: 0, write: 0 } };
const aborted = { name: "MessageAbortedError", data: { message: "Aborted" } };
const apiError = (statusCode: number) => ({
  name: "APIError",
  data: { message: `Refused. Authorization: Bearer ${SECRET}`, statusCode, responseBody: SECRET },
});

/** What the model will do with one prompt. */
interface Conduct {
  work?(): void;
  text?: string;
  /** Called when the text has been said in full. */
  onSaid?(): void;
  mishap?: "silence" | "hung tool" | "limit" | "retry" | "length" | "empty" | 401 | 402 | 500 | 529;
  /** The command that it runs in each request. With this it never ends its turn. */
  command?(request: number): string;
}

/** One turn of the fake OpenCode, with the events that the real one sends, in their order. */
export class FakeTurn {
  /** `ending` lies between the two idles of a failed turn, where a prompt is stored and never run. */
  phase: "running" | "retrying" | "hanging" | "ending" | "over" = "running";
  readonly session;
  readonly #world: World;
  readonly #life: Life;
  readonly #emit: (type: string, properties: object) => void;
  readonly #admit: () => Promise<void>;
  #reply;

  /** `admit` is the plugin's `chat.params` hook. */
  constructor(world: World, life: Life, session, { emit, admit }) {
    this.#world = world;
    this.#life = life;
    this.session = session;
    this.#emit = emit;
    this.#admit = admit;
  }

  async run({ mishap, work, text, onSaid, command }: Conduct) {
    this.#emit("session.status", { status: { type: "busy" } });
    this.#begin();
    if (!(await this.#request())) return;
    if (typeof mishap === "number") return this.#fail(apiError(mishap));
    if (mishap === "hung tool") this.#addPart({ type: "tool", tool: "bash", state: { status: "running" } });
    if (mishap === "silence" || mishap === "hung tool") {
      this.phase = "hanging";
      return;
    }
    if (mishap === "limit")
      return this.#retry(this.#world.random.between(2, 10) * 60_000, "account_rate_limit");
    if (mishap === "retry") {
      this.#retry(2000);
      await this.#life.sleep(2000);
      if (this.phase === "retrying") this.phase = "running";
      if (!(await this.#request())) return;
    }
    // OpenCode asks again without end after a stream with no finish reason.
    while (mishap === "empty") if (!(await this.#next("unknown"))) return;
    for (let count = 0; command; count++) {
      const state = { status: "completed", input: { command: command(count) }, output: "" };
      this.#addPart({ type: "tool", tool: "bash", state });
      if (!(await this.#next("tool-calls"))) return;
    }
    if (work && mishap !== "length") {
      work();
      if (!(await this.#next("tool-calls"))) return;
    }
    // A reply that is cut off has its marker, and none of the work.
    const { id } = this.#addPart({ type: "text", text });
    this.#emit("message.part.delta", { partID: id, delta: text });
    if (mishap !== "length") onSaid?.();
    this.#complete({ finish: mishap === "length" ? "length" : "stop" });
    this.#idle("over");
  }

  abort() {
    if (this.phase === "ending" || this.phase === "over") return;
    if (this.phase !== "retrying") return void this.#fail(aborted);
    this.#complete({});
    this.#idle("over");
  }

  /** OpenCode quits. The message keeps an abort that no user caused, and no event says so. */
  dispose() {
    Object.assign(this.#reply.info, { error: aborted, time: { completed: this.#life.now() } });
    this.phase = "over";
  }

  /** False if the turn was stopped before the answer came. */
  async #request() {
    await this.#admit();
    if (this.phase !== "running" || !this.#life.isAlive) return false;
    this.#world.referee.requested(this.session);
    await this.#life.sleep(this.#world.random.between(100, 2500));
    return this.phase === "running";
  }

  #next(finish: string) {
    this.#complete({ finish });
    this.#begin();
    return this.#request();
  }

  #addPart(fields: object) {
    const { info, parts } = this.#reply;
    const part = { id: `${info.id}-${parts.length}`, messageID: info.id, ...fields };
    parts.push(part);
    this.#emit("message.part.updated", { part });
    return part;
  }

  #retry(waitMs: number, reason?: string) {
    this.phase = "retrying";
    const message = reason ? `Usage limit reached for ${SECRET}` : "Overloaded";
    const status = { type: "retry", attempt: 1, message, next: this.#life.now() + waitMs };
    this.#emit("session.status", { status: { ...status, action: reason && { reason } } });
  }

  async #fail(error: object) {
    this.#emit("session.error", { error });
    this.#idle("ending");
    await this.#life.sleep(this.#world.random.between(5, 80));
    if (this.phase !== "ending") return;
    this.#complete({ error });
    this.#idle("over");
  }

  #begin() {
    const { messages } = this.session;
    const id = `msg_${this.session.info.id}_${messages.length}`;
    const { agent, model } = messages.findLast(({ info }) => info.role === "user").info;
    const info = { id, role: "assistant", agent, ...model, cost: 0.01, tokens, time: {} };
    this.#reply = { info, parts: [] };
    messages.push(this.#reply);
    this.#emit("message.updated", { info: { ...info } });
  }

  #complete(fields: object) {
    Object.assign(this.#reply.info, fields, { time: { completed: this.#life.now() } });
    this.#emit("message.updated", { info: { ...this.#reply.info } });
  }

  #idle(phase: "ending" | "over") {
    this.phase = phase;
    this.#emit("session.status", { status: { type: "idle" } });
    this.#emit("session.idle", {});
  }
}
