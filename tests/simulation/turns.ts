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

/** One turn of the fake OpenCode, with the events that the real one sends, in their order. */
export class FakeTurn {
  /** `ending` lies between the two idles of a failed turn, where a prompt is stored and never run. */
  phase: "running" | "retrying" | "hanging" | "ending" | "over" = "running";
  readonly session;
  readonly #world: World;
  readonly #life: Life;
  readonly #emit: (type: string, properties: object) => void;
  #reply;

  constructor(world: World, life: Life, session, emit) {
    this.#world = world;
    this.#life = life;
    this.session = session;
    this.#emit = emit;
  }

  /** `conduct` is what the model will do. */
  async run(conduct: { work?(): void; text?: string; failure?: "hang" | "limit" | "retry" | 401 | 529 }) {
    const { failure, work, text } = conduct;
    this.#emit("session.status", { status: { type: "busy" } });
    this.#begin();
    if (!(await this.#goesOn())) return;
    if (typeof failure === "number") return this.#fail(apiError(failure));
    if (failure === "hang") this.phase = "hanging";
    if (failure === "limit") this.#retry(this.#world.random.between(2, 10) * 60_000, "account_rate_limit");
    if (failure === "hang" || failure === "limit") return;
    if (failure === "retry") this.#retry(2000);
    if (work) {
      if (!(await this.#goesOn())) return;
      work();
      this.#complete({ finish: "tool-calls" });
      this.#begin();
    }
    if (!(await this.#goesOn())) return;
    const part = { id: `${this.#reply.info.id}-text`, messageID: this.#reply.info.id, type: "text", text };
    this.#reply.parts.push(part);
    this.#emit("message.part.updated", { part });
    this.#emit("message.part.delta", { partID: part.id, delta: text });
    this.#complete({ finish: "stop" });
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

  async #goesOn() {
    await this.#life.sleep(this.#world.random.between(100, 2500));
    if (this.phase === "retrying") this.phase = "running";
    return this.phase === "running";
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
    const info = { id, role: "assistant", providerID: "fake", cost: 0.01, tokens, time: {} };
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
