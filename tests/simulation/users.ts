import { RelayError } from "../../src/contract/errors.ts";
import { newRunId } from "../../src/contract/runs.ts";
import { prepareRun, startRun } from "../../src/host/team/start-run.ts";
import { submit } from "../../src/relay/tasks/submission.ts";
import { isPaused } from "./audit.ts";
import { connectToHub } from "./network.ts";
import { type FakeOpenCode, PROJECT } from "./opencode.ts";
import type { World } from "./world.ts";

const TRY_AGAIN = ["HUB_UNAVAILABLE", "STORAGE_FAILED"];

/** The user at the keyboard, the agents in a room and an A2A peer. Each writes down what was acknowledged. */
export class Users {
  readonly #world: World;
  readonly #hub;
  /** The OpenCode in which each of the user's sessions is open. */
  readonly #windows = new Map<string, FakeOpenCode>();

  constructor(world: World) {
    this.#world = world;
    this.#hub = connectToHub(world, world.outside);
  }

  /** Resolves when all that the scenario asks for has been asked of the hub. */
  async act() {
    const { runs, tasks } = this.#world.scenario;
    await Promise.all([
      ...runs.map((origin) => (origin === "a2a" ? this.#submit("team", "<team>") : this.#startRun())),
      ...Array.from({ length: tasks }, (_, index) => this.#submit("session", `<task ${index}>`)),
      this.#chat(),
      this.#meddle(),
    ]);
  }

  /** Does what the status suggests, and nothing that it does not. */
  async attend() {
    const { disk, referee } = this.#world;
    for (const sessionID of disk.owed.members) {
      await this.#returnTo(sessionID);
      if (await isPaused(this.#world, sessionID)) await this.#ask("session_resume", { sessionID });
    }
    for (const { runId, status, attentionItems } of await this.#openRuns()) {
      const waits = status === "blocked" || status === "paused";
      referee.demand(!waits || attentionItems.length > 0, `${runId} is ${status} and gives no reason.`);
      for (const { suggestedAction: action, targetAlias, kind } of attentionItems) {
        if (["wait", "answer", "reopen"].includes(action)) continue;
        if (kind === "paused") referee.pausedRuns.delete(runId);
        await this.#intervene({ runId, action, targetAlias, interrupt: kind === "stalled" || undefined });
      }
    }
  }

  async #startRun() {
    const runId = newRunId();
    const { id } = await this.#inOpenCode((_, { api }) => api.createSession(PROJECT, {}));
    await this.#inOpenCode(async (context, { host }) => {
      await host.connect();
      const prepared = await prepareRun(context, { task: "Write the files.", sessionRules: [] });
      const session = await context.runtime.session(id);
      return startRun(context, prepared, { runId, origin: "command", session, attachments: [] });
    });
    this.#world.disk.owed.runs.push(runId);
  }

  async #submit(skill: "session" | "team", text: string) {
    await this.#pause(6000);
    const message = { messageId: text, role: "user", parts: [{ text }] };
    const submission = { caller: "owner", skill, contextId: skill, message };
    const serve = (relay) => relay.engine.transact((tx) => submit(tx, relay, submission));
    // Until a host has connected, the hub knows no project.
    const taskId = await this.#insist(() => this.#hub.request(serve), [...TRY_AGAIN, "NOT_FOUND"]);
    this.#world.disk.owed.tasks.push({ taskId, text });
  }

  async #chat() {
    const { scenario, disk, random } = this.#world;
    if (scenario.messages === 0) return;
    const members = [];
    let roomCode: string;
    for (const agent of ["build", "plan"]) {
      const { id } = await this.#inOpenCode((_, { api }) => api.createSession(PROJECT, { agent }));
      const enter = async () => {
        await this.#returnTo(id);
        return this.#ask(
          roomCode ? "room_join" : "room_create",
          { roomCode },
          { as: "model", sessionID: id },
        );
      };
      // The hub may not have heard of the session yet.
      ({ roomCode } = await this.#insist(enter, ["NOT_FOUND"]));
      members.push(id);
    }
    disk.owed.members = members;
    const sending = Array.from({ length: scenario.messages }, async (_, index) => {
      await this.#pause(12_000);
      const [from, to] = random.chance(0.7) ? members : members.toReversed();
      const text = `<message ${index}>`;
      const { seq } = await this.#ask(
        "room_send",
        { message: text, roomCode },
        { as: "model", sessionID: from },
      );
      disk.owed.messages.push({ to, text, seq });
    });
    await Promise.all(sending);
  }

  /** Steps in unasked, while turns are running. */
  async #meddle() {
    const { scenario, random, referee } = this.#world;
    for (let left = scenario.interventions; left > 0; left--) {
      await this.#pause(9000);
      const run = random.pick(await this.#openRuns());
      const worker = run && random.pick(run.workers.filter(({ state }) => state === "progress"));
      if (!worker) continue;
      const { runId } = run;
      const intervention = random.pick([
        "retry",
        "retry",
        "nudge",
        "interrupt",
        "reassign",
        "hold",
        "pause",
        "abort",
      ]);
      this.#world.note(`user: ${intervention}`);
      if (intervention === "abort") {
        referee.touched.add(worker.sessionID);
        for (const opencode of this.#world.opencodes) opencode.turnIn(worker.sessionID)?.abort();
      } else if (intervention === "pause") {
        await this.#pauseForAWhile(runId);
      } else {
        const details = { interrupt: { action: "nudge", interrupt: true }, hold: { action: "pause" } }[
          intervention
        ];
        await this.#intervene({
          runId,
          targetAlias: worker.alias,
          note: "Mind this.",
          action: intervention,
          ...details,
        });
      }
    }
  }

  async #pauseForAWhile(runId: string) {
    const { pausedRuns } = this.#world.referee;
    const resumptions = this.#resumptions;
    const paused = await this.#intervene({ runId, action: "pause" });
    if (paused && resumptions === this.#resumptions && resumptions % 2 === 0) pausedRuns.add(runId);
  }

  /** Counts up when a resume is sent and when it is answered, so it is odd while one could lift a pause. */
  #resumptions = 0;

  /** Undefined if the run has moved on and refuses it. */
  async #intervene(input) {
    const count = input.action === "resume" ? 1 : 0;
    this.#resumptions += count;
    const answer = await this.#ask("team_intervene", input).catch((error) => {
      if (!(error instanceof RelayError)) throw error;
      this.#world.log(`${input.action} was refused: ${error.message}`);
    });
    this.#resumptions += count;
    return answer;
  }

  async #openRuns() {
    return (await this.#ask("run_list", { open: true })).runs;
  }

  /** A session's mail waits until the user has typed in it in an OpenCode that is running. */
  async #returnTo(sessionID: string) {
    if (this.#world.opencodes.includes(this.#windows.get(sessionID))) return;
    await this.#inOpenCode(async (_, opencode) => {
      this.#windows.set(sessionID, opencode);
      this.#world.referee.touched.add(sessionID);
      opencode.type(sessionID, "Hello.");
    });
  }

  /** Begins again in the next OpenCode if this one dies first. */
  #inOpenCode(work) {
    const gone = () => new RelayError("HUB_UNAVAILABLE", "OpenCode has gone.");
    return this.#insist(() => {
      const opencode = this.#world.opencodes.find(({ isQuitting }) => !isQuitting);
      if (!opencode) return Promise.reject(gone());
      return new Promise((resolve, reject) => {
        opencode.onGone(() => reject(gone()));
        work(opencode.context, opencode).then(resolve, reject);
      });
    });
  }

  #ask(name: string, input: object, caller: object = { as: "person" }) {
    const callId = crypto.randomUUID();
    return this.#insist(() => this.#hub.call(name, input, { ...caller, callId }));
  }

  async #insist(attempt, codes = TRY_AGAIN) {
    for (let waitMs = 1000; ; waitMs = Math.min(waitMs * 2, 120_000)) {
      try {
        return await attempt();
      } catch (error) {
        if (!codes.includes(error.code)) throw error;
        await this.#pause(waitMs);
      }
    }
  }

  #pause(longestMs: number) {
    return this.#world.outside.sleep(this.#world.random.between(1, longestMs));
  }
}
