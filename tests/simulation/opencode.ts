import { EventEmitter } from "node:events";
import { homeAt } from "../../src/contract/home.ts";
import type { HostContext } from "../../src/host/context.ts";
import { Host } from "../../src/host/host.ts";
import { Activity } from "../../src/host/sessions/activity.ts";
import type { OpenCodeApi } from "../../src/plugin/v1/api.ts";
import { EventReader } from "../../src/plugin/v1/events.ts";
import { createRuntime } from "../../src/plugin/v1/runtime.ts";
import { PROJECT_CHECK } from "./commands.ts";
import { conductOf } from "./models.ts";
import { connectToHub } from "./network.ts";
import { Life, never } from "./time.ts";
import { FakeTurn } from "./turns.ts";
import { fakeWorkspaces } from "./workspaces.ts";
import type { World } from "./world.ts";

export const PROJECT = "/simulated/project";
export const MANAGER_RULES = [
  { permission: "*", pattern: "*", action: "allow" },
  { permission: "webfetch", pattern: "*", action: "deny" },
];

const DEFAULT_MODEL = { providerID: "fake", modelID: "main" };

const settings = {
  checks: [PROJECT_CHECK],
  setup: [],
  stallAfter: "30s",
  resumeWithin: "10m",
  roles: { implementer: { fallback: ["fake/spare"] } },
};

/** One process of a fake OpenCode 1, with the real host and runtime in it. Sessions are on the world's disk, and turns die with it. */
export class FakeOpenCode {
  readonly pid: number;
  readonly life: Life;
  readonly host: Host;
  readonly context: HostContext;
  isQuitting = false;
  readonly api: OpenCodeApi;
  readonly #world: World;
  readonly #events: EventReader;
  readonly #disposal = new EventEmitter().setMaxListeners(0);
  readonly #turns: Map<string, FakeTurn>;
  #isDisposed = (_directory: string) => false;

  /** After a reload, `earlier` is what this process was before. */
  constructor(world: World, pid: number, earlier?: FakeOpenCode) {
    this.#turns = earlier ? earlier.#turns : new Map();
    this.#world = world;
    this.pid = pid;
    this.life = new Life(world.timeline);
    const activity = earlier?.context.activity ?? new Activity(this.life);
    this.#events = earlier ? earlier.#events : new EventReader(activity, this.life);
    this.api = this.#api();
    const { land, confirm, maxRounds, requestBudget } = world.scenario;
    this.context = {
      hostId: `host-${++world.disk.lastId}`,
      project: PROJECT,
      hub: connectToHub(world, this.life),
      runtime: createRuntime({ api: this.api, project: PROJECT, hiddenTools: [], clock: this.life }),
      activity,
      workspaces: fakeWorkspaces(world, this.#slowly),
      environments: {
        survey: async ({ settings: { checks, setup } }) => ({
          checks,
          setup,
          trialChecks: [],
          updates: [],
          withheld: [],
        }),
        begin: async () => {},
        record: async () => undefined,
        approve: async () => {},
        userVariables: async () => ({}),
      },
      containment: {
        enroll: async () => {},
        release: async () => {},
        endProcesses: async () => {},
        endOrphans: async () => {},
        toolchains: async () => [],
        mask: async () => (text) => text,
      },
      toolPrefix: "relay_",
      clock: this.life,
      home: homeAt("/simulated/home"),
      env: { HOME: "/simulated" },
      options: { ...settings, land, confirm, maxRounds, budget: { requests: requestBudget } },
    };
    this.host = new Host(this.context, { pid, adopts: true }, world.referee.watch(this, world.execute));
    void this.host.connect();
  }

  onGone(listener: () => void) {
    this.life.onEnd(listener);
    this.#disposal.once("disposed", listener);
  }

  turns() {
    return [...this.#turns.values()].filter(({ phase }) => phase !== "over");
  }

  turnIn(sessionID: string) {
    return this.turns().find(({ session }) => session.info.id === sessionID);
  }

  /** In the order of the plugin's `dispose` hook. Turns in worktrees outlive a reload of the project alone. */
  async dispose(what: "everything" | "the project") {
    this.isQuitting = true;
    this.#isDisposed = (directory) => what === "everything" || directory === PROJECT;
    const leaving = this.host.leave();
    const turns = this.turns().filter(({ session }) => this.#isDisposed(session.info.directory));
    for (const turn of turns) turn.dispose();
    for (const { session } of turns) this.#events.noteDisposal(session.info.directory);
    await leaving;
    this.#disposal.emit("disposed");
  }

  /** A user's prompt, as the plugin's `chat.message` hook sees it. */
  type(sessionID: string, text: string) {
    const session = this.#world.disk.sessions[sessionID];
    this.context.activity.take(sessionID, { type: "prompted", byUser: true });
    this.host.report({ type: "person.typed", sessionID });
    this.#receive(session, { ...session.info, parts: [{ type: "text", text }] });
  }

  #receive(session, { messageID, agent = "build", model = DEFAULT_MODEL, noReply, parts }) {
    const { random, scenario } = this.#world;
    const { id: sessionID, directory } = session.info;
    const isNew = !messageID || !session.messages.some(({ info }) => info.id === messageID);
    if (isNew) session.messages.push({ info: { id: messageID, role: "user", agent, model }, parts });
    if (isNew) this.#world.referee.stored(session, parts[0]);
    session.info.agent = agent;
    if (noReply || this.turnIn(sessionID)) return;
    if (
      messageID &&
      isNew &&
      random.chance(scenario.modelFaults / 10) &&
      this.#world.note("prompt never run")
    )
      return;
    const emit = (type, properties) =>
      this.life.isAlive && this.#events.take({ type, properties: { sessionID, ...properties } }, directory);
    emit("message.updated", { info: { role: "user", agent, model } });
    const admit = () => this.context.activity.admit(sessionID);
    const turn = new FakeTurn(this.#world, this.life, session, { emit, admit });
    this.#turns.set(sessionID, turn);
    void turn.run(conductOf(this.#world, session));
  }

  #api(): OpenCodeApi {
    const { disk, random, referee } = this.#world;
    const slow = this.#slowly(
      {
        session: (id) => disk.sessions[id]?.info,
        createSession: (directory, body) => {
          const id = `ses_${Object.keys(disk.sessions).length + 1}`;
          const info = { id, directory, agent: "build", ...body };
          referee.creatingSession(info);
          disk.sessions[id] = { info, messages: [] };
          if (!body.parentID) this.host.report({ type: "session.opened", sessionID: id });
          return info;
        },
        sessions: (_, parentID) =>
          Object.values(disk.sessions).flatMap(({ info }) => (info.parentID === parentID ? info : [])),
        updateSession({ id }, { permission = [] }) {
          const { info } = disk.sessions[id];
          info.permission = [...(info.permission ?? []), ...permission];
        },
        messages: ({ id }, limit) => disk.sessions[id].messages.slice(-limit),
        isBusy: ({ id }) => this.turnIn(id) !== undefined,
        prompt: ({ id }, body) => {
          const session = disk.sessions[id];
          const receive = () => this.#isDisposed(session.info.directory) || this.#receive(session, body);
          // The 204 comes before the message is stored.
          if (body.noReply) receive();
          else this.life.after(random.between(1, 200), receive);
        },
        abort: ({ id }) => this.turnIn(id)?.abort(),
        rejectRequests() {},
        agent: () => ({ name: "build", rules: MANAGER_RULES, ownRules: [] }),
        models: () => ({
          all: ["fake/main", "fake/spare"],
          preferred: "fake/main",
          unpriced: [],
          without: { image: [], pdf: [] },
        }),
        mcpServers: () => [],
        toast() {},
        disposeInstance() {},
      },
      20,
    );
    const prompt = (session, body) => {
      if (this.life.isAlive) referee.prompting(this, disk.sessions[session.id], body);
      return slow.prompt(session, body);
    };
    return { ...slow, prompt };
  }

  /** Each call takes a while, and the process may die just before it has its effect or just after. */
  #slowly = (calls: object, longestMs: number) => {
    const world = this.#world;
    const survives = () => {
      world.pass("effect", this);
      return this.life.isAlive;
    };
    const slow = (call) => async (first, second) => {
      await this.life.sleep(world.random.between(1, longestMs));
      if (second instanceof AbortSignal) second.throwIfAborted();
      if (!survives()) return never();
      const result = structuredClone(await call(first, second));
      return survives() ? result : never();
    };
    return Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, slow(call)]));
  };
}
