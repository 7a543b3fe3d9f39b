import type { Call } from "../src/contract/operations/index.ts";
import { dotted } from "../src/contract/states.ts";
import type { RunStatus } from "../src/contract/status.ts";
import type { TaskSummary } from "../src/contract/tasks.ts";
import type { CommandResult } from "../src/contract/workspace.ts";
import type { Relay } from "../src/relay/relay.ts";
import { cancelTask } from "../src/relay/tasks/steering.ts";
import { submit } from "../src/relay/tasks/submission.ts";
import type { Sample } from "../tests/fixtures/corpus.ts";
import { connectToHub } from "../tests/simulation/network.ts";
import type { FakeOpenCode } from "../tests/simulation/opencode.ts";
import type { Scenario } from "../tests/simulation/scenario.ts";
import type { World } from "../tests/simulation/world.ts";

/** How the simulation stands after an event. */
export interface Moment {
  world: World;
  runs: RunStatus[];
  tasks: TaskSummary[];
  /** The outbox is empty. */
  isSettled: boolean;
}

/** How one sample is made. What `arrange` breaks is not stored, so it is fixed when a test goes on from the sample. */
export interface Recipe {
  /** Differences from one calm run of two steps. */
  scenario?: Partial<Scenario>;
  /** For a run that a command starts. */
  settings?: object;
  arrange?(world: World): void;
  /** What the user or a peer does, beginning at the first moment that fits. */
  interlude?: { when: Condition; act(moment: Moment, tokens: Sample["tokens"]): Promise<unknown> };
  /** The sample is the first moment that fits, after the interlude. */
  stopWhen: Condition;
}

type Condition = (moment: Moment) => boolean;

const runIn =
  (state: string): Condition =>
  ({ runs }) =>
    runs.some((run) => dotted(run.state) === state);

const settledIn =
  (state: string): Condition =>
  (moment) =>
    moment.isSettled && runIn(state)(moment);

const halfMerged: Condition = ({ runs }) =>
  runs.some(({ steps }) =>
    ["merged", "working"].every((state) => steps.some((step) => step.state === state)),
  );

function openCodeOf({ opencodes: [opencode] }: World): FakeOpenCode {
  if (!opencode) throw new Error("No OpenCode is open.");
  return opencode;
}

export const hostOf = (world: World) => openCodeOf(world).context;

const failed = (command: string): CommandResult => ({
  command,
  status: "failed",
  exitCode: 1,
  durationMs: 1,
  output: "1 test failed.",
});

const breaking = (calls: object) => (world: World) => void Object.assign(hostOf(world).workspaces, calls);

const refuse = (reason: string) => () => Promise.reject(new Error(reason));

const always = (mishap: string) => (world: World) => {
  world.mishap = (what) => what === mishap;
};

const intervene =
  (action: "pause" | "cancel") =>
  ({ world, runs: [run] }: Moment) =>
    connectToHub(world, world.outside).call(
      "team_intervene",
      { runId: run?.runId, action, note: "Not now." },
      { as: "person" },
    );

function failFromTheStart(world: World): void {
  const { workspaces } = hostOf(world);
  const { runChecks } = workspaces;
  workspaces.runChecks = async (input, signal) => ({
    ...(await runChecks(input, signal)),
    checks: input.checks.map(failed),
  });
  workspaces.checkProject = async ({ checks }) => checks.map(failed);
}

/** As if the check came from the repository, which the simulation does not have. */
function leaveCheckUnapproved(world: World): void {
  const { hub } = hostOf(world);
  const { call } = hub;
  hub.call = ((name, input, caller) =>
    call(name, name === "run_create" ? { ...input, unapproved: ["check"] } : input, caller)) as Call;
}

/** Two peers get a token and send tasks. One cancels a task, and the other loses its token. */
async function servePeers({ world }: Moment, tokens: Sample["tokens"]): Promise<void> {
  const hub = connectToHub(world, world.outside);
  async function send(caller: string, text: string): Promise<string> {
    const message = { messageId: text, role: "user" as const, parts: [{ text }] };
    const submission = { caller, skill: "session" as const, message };
    const taskId = await hub.request((relay: Relay) =>
      relay.engine.transact((tx) => submit(tx, relay, submission)),
    );
    world.disk.owed.tasks.push({ taskId, text });
    return taskId;
  }

  for (const name of ["ci", "former"]) {
    const { token } = await hub.call("token_issue", { name }, { as: "person" });
    tokens.push({ name, token, isRevoked: name === "former" });
  }
  await send("former", "<from former>");
  const regretted = await send("ci", "<regretted>");
  await hub.request((relay: Relay) => relay.engine.transact((tx) => cancelTask(tx, regretted)));
  await hub.call("token_revoke", { name: "former" }, { as: "person" });
  await send("ci", "<from ci>");
}

/** The two sessions of the scenario's private room also open a group, with two threads. */
async function talkInGroup({ world }: Moment): Promise<void> {
  const hub = connectToHub(world, world.outside);
  const [ann, bob] = world.disk.owed.members.map((sessionID) => ({ as: "model" as const, sessionID }));
  if (!ann || !bob) throw new Error("The scenario has no room.");
  const { roomCode } = await hub.call("room_create", { kind: "group", alias: "ann" }, ann);
  await hub.call("room_join", { roomCode, alias: "bob" }, bob);
  await hub.call("room_send", { roomCode, message: "Good morning, all. Καλημέρα! 👋" }, ann);
  for (const kind of ["group", "direct"] as const) {
    const thread = { roomCode, kind, title: `A ${kind} thread`, participantSessionIDs: ["ann", "bob"] };
    const { threadId } = await hub.call("thread_create", thread, ann);
    const { seq } = await hub.call("message_send", { threadId, message: "Which port?" }, ann);
    await hub.call("message_mark_read", { threadId, seq }, bob);
    await hub.call("message_send", { threadId, message: "7331,\nI think.", messageType: "answer" }, bob);
  }
}

const hasTasks = ({ tasks }: Moment, ...states: TaskSummary["status"][]): boolean =>
  states.every((state) => tasks.some(({ status }) => status === state));

export const recipes: Record<string, Recipe> = {
  // The audit counts a run only once its start has been acknowledged.
  ready: { stopWhen: (moment) => runIn("ready")(moment) && moment.world.disk.owed.runs.length > 0 },
  planning: {
    stopWhen: (moment) => runIn("progress.planning")(moment) && openCodeOf(moment.world).turns().length > 0,
  },
  implementing: { scenario: { steps: 3 }, stopWhen: halfMerged },
  checking: { stopWhen: runIn("progress.checking") },
  reviewing: { stopWhen: runIn("done.reviewing") },
  verifying: { stopWhen: runIn("done.verifying") },
  landing: { stopWhen: runIn("done.landing") },
  accepted: { stopWhen: settledIn("final-acceptance-pass") },
  "accepted-unreported": { scenario: { steps: 1 }, stopWhen: runIn("final-acceptance-pass") },
  failed: { arrange: breaking({ open: refuse("git is missing.") }), stopWhen: settledIn("failed") },
  canceled: { interlude: { when: halfMerged, act: intervene("cancel") }, stopWhen: settledIn("canceled") },
  paused: { interlude: { when: halfMerged, act: intervene("pause") }, stopWhen: settledIn("paused") },

  "blocked-workers": { scenario: { modelFaults: 0.35 }, stopWhen: settledIn("blocker.workers") },
  "blocked-commands": { arrange: leaveCheckUnapproved, stopWhen: settledIn("blocker.commands") },
  "blocked-setup": {
    settings: { setup: ["install"] },
    arrange: breaking({ openWorktree: async () => ({ status: "setup_failed", result: failed("install") }) }),
    stopWhen: runIn("blocker.setup"),
  },
  "blocked-already-failing": { arrange: failFromTheStart, stopWhen: settledIn("blocker.alreadyFailing") },
  "blocked-plan": { settings: { approvePlan: true }, stopWhen: settledIn("blocker.plan") },
  "blocked-rounds": {
    scenario: { steps: 1 },
    settings: { maxRounds: 1 },
    arrange: always("model: findings"),
    stopWhen: settledIn("blocker.rounds"),
  },
  "blocked-tree": {
    scenario: { steps: 1 },
    arrange: always("tree changed under review"),
    stopWhen: settledIn("blocker.tree"),
  },
  "blocked-budget": { settings: { budget: { usd: 0.03 } }, stopWhen: settledIn("blocker.budget") },
  "blocked-fault": {
    arrange: breaking({ merge: refuse("The disk is full.") }),
    stopWhen: runIn("blocker.fault"),
  },
  "blocked-host": {
    interlude: { when: halfMerged, act: async ({ world }) => openCodeOf(world).life.end() },
    stopWhen: runIn("blocker.host"),
  },

  "team-task-asking": {
    scenario: { runs: ["a2a"], modelFaults: 0.35 },
    stopWhen: (moment) => hasTasks(moment, "input-required"),
  },
  "team-task-completed": {
    scenario: { runs: ["a2a"], steps: 1 },
    stopWhen: (moment) => moment.isSettled && hasTasks(moment, "completed"),
  },
  "tasks-and-tokens": {
    scenario: { runs: [], tasks: 2, modelFaults: 0.5 },
    interlude: { when: (moment) => hasTasks(moment, "completed", "failed"), act: servePeers },
    stopWhen: (moment) => hasTasks(moment, "canceled", "working"),
  },
  rooms: {
    scenario: { runs: [], messages: 4 },
    interlude: { when: ({ world }) => world.disk.owed.messages.length === 4, act: talkInGroup },
    stopWhen: ({ isSettled }) => !isSettled,
  },
  "all-at-once": {
    scenario: { runs: ["command", "a2a"], steps: 3, messages: 2, tasks: 2 },
    stopWhen: (moment) =>
      moment.world.disk.owed.messages.length === 2 &&
      moment.runs.length === 2 &&
      runIn("progress.implementing")(moment) &&
      moment.tasks.length === 3 &&
      moment.tasks.some(({ skill, status }) => skill === "session" && status === "working"),
  },
};
