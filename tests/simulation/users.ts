import { RelayError } from "../../src/contract/errors.ts";
import { type LaterLanding, newRunId } from "../../src/contract/runs.ts";
import type { AttentionItem } from "../../src/contract/status.ts";
import { prepareRun } from "../../src/host/team/prepare-run.ts";
import { startRun } from "../../src/host/team/start-run.ts";
import { findDuplicateTask, submit } from "../../src/relay/tasks/submission.ts";
import { isPaused } from "./audit.ts";
import { editCheckout } from "./checkout.ts";
import { CANNOT_TAKE_OUT } from "./landing.ts";
import { connectToHub } from "./network.ts";
import { type FakeOpenCode, PROJECT } from "./opencode.ts";
import type { World } from "./world.ts";

const TRY_AGAIN = ["HUB_UNAVAILABLE", "STORAGE_FAILED"];
/** More than any seed's edits and mishaps call for. After that the user gives up. */
const MOST_LATER_LANDINGS = 4;
const MOST_EXTENSIONS = 8;

/** The user at the keyboard, the agents in a room and an A2A peer. Each writes down what was acknowledged. */
export class Users {
  readonly #world: World;
  readonly #hub;
  /** The OpenCode in which each of the user's sessions is open. */
  readonly #windows = new Map<string, FakeOpenCode>();
  /** The runs for which the user has typed `team-relay land`. */
  readonly #landed = new Set<string>();
  #extensions = 0;

  constructor(world: World) {
    this.#world = world;
    this.#hub = connectToHub(world, world.outside);
    const counts: Record<string, number> = {};
    world.onEffect = (type, runId) => {
      counts[type] = (counts[type] ?? 0) + 1;
      for (const [before, nth, action] of world.scenario.userActions) {
        if (before !== type || nth !== counts[type]) continue;
        world.note(`user: ${action}`);
        if (action === "cancels") void this.#cancel(runId);
        else editCheckout(world, action, runId);
      }
    };
  }

  get areContent() {
    return this.#waitingChanges().length === 0;
  }

  /** Resolves when all that the scenario asks for has been asked of the hub. */
  async act() {
    const { runs, tasks } = this.#world.scenario;
    await Promise.all([
      ...runs.map((origin) =>
        origin === "a2a" ? this.#submit("team", "<team>") : this.#startRun(undefined, origin === "queue"),
      ),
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
      for (const item of attentionItems) await this.#follow(runId, item);
    }
    for (const parentRunId of this.#waitingChanges()) {
      if ((await this.#ask("team_status", { runId: parentRunId })).status !== "completed") continue;
      this.#world.note("user: lands later");
      await this.#insist(() => this.#startRun({ parentRunId }), ["CONFLICT"]);
      this.#landed.add(parentRunId);
    }
  }

  async #follow(runId: string, { suggestedAction, targetAlias, kind, reason, advice }: AttentionItem) {
    const { referee, acceptance, scenario } = this.#world;
    if (["wait", "answer", "reopen"].includes(suggestedAction)) return;
    if (kind === "paused") referee.pausedRuns.delete(runId);
    if (reason.includes(CANNOT_TAKE_OUT)) return this.#cancel(runId);
    if (kind === "rounds_used" && ++this.#extensions > MOST_EXTENSIONS) {
      this.#world.note("user: gives up");
      return this.#cancel(runId);
    }
    if (["approval", "tests_changed"].includes(kind) && this.#world.mishap("user: turns it down"))
      return this.#intervene({ runId, action: "unblock", note: "Not like this." });

    const waives = kind === "rounds_used" && advice.includes("`waive`") && scenario.userWaives;
    const action = waives && this.#world.note("user: waives") ? "waive" : suggestedAction;
    if (action === "waive" || kind === "tests_changed") acceptance.allowed(runId, reason);
    return this.#intervene({ runId, action, targetAlias, interrupt: kind === "stalled" || undefined });
  }

  #cancel(runId: string) {
    this.#world.referee.canceledRuns.add(runId);
    return this.#intervene({ runId, action: "cancel" });
  }

  /** The runs whose change is not in the user's files, though they want it there. */
  #waitingChanges() {
    const { repositories } = this.#world.disk;
    if (this.#landed.size >= MOST_LATER_LANDINGS) return [];
    return Object.keys(repositories).filter(
      (runId) => (repositories[runId].delivery ?? "applied") !== "applied" && !this.#landed.has(runId),
    );
  }

  async #startRun(landing?: LaterLanding, queue = false) {
    const runId = newRunId();
    const { id } = await this.#inOpenCode((_, { api }) => api.createSession(PROJECT, {}));
    await this.#inOpenCode(async (context, { host }) => {
      await host.connect();
      const prepared = await prepareRun(context, {
        task: "Write the files.",
        sessionRules: [],
        landing,
        queue,
      });
      const session = await context.runtime.session(id);
      return startRun(context, prepared, { runId, origin: "command", session, attachments: [] });
    });
    this.#world.disk.owed.runs.push(runId);
  }

  async #submit(skill: "session" | "team", text: string) {
    await this.#pause(6000);
    const message = { messageId: text, role: "user", parts: [{ text }] };
    const submission = { caller: "owner", skill, contextId: skill, message };
    const serve = (relay) =>
      relay.engine.transact(
        async (tx) => (await findDuplicateTask(tx, "owner", text)) ?? submit(tx, relay, submission),
      );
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
        "amend",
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
          targetAlias: intervention === "amend" ? undefined : worker.alias,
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
