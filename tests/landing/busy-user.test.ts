import { expect, onTestFinished, test, vi } from "vitest";
import { isOver } from "../../src/contract/status.ts";
import { EnvironmentRecord, writeEnvironmentRecord } from "../../src/host/environment/record.ts";
import { FileSwap } from "../../src/host/workspace/file-swap.ts";
import { Git } from "../../src/host/workspace/git.ts";
import { createRelay } from "../../src/relay/relay.ts";
import { openStore } from "../../src/relay/store/store.ts";
import { sandbox, write } from "../host/workspace/sandbox.ts";
import { Host } from "../machines/host.ts";
import { runRequest } from "../machines/samples.ts";
import { ManualClock } from "../relay/engine/manual-clock.ts";
import { randomOf } from "../simulation/random.ts";
import { check, errorsIn, files, rework, tasks } from "./project.ts";
import { User } from "./user.ts";

// The real hub, charts, workspaces and git, with scripted workers and a reviewer that passes everything. The user acts
// between any two of the host's git commands. A seed fixes the choices, but not how two runs interleave.

/** `LANDING_SEEDS=1-200` runs more, and `LANDING_SEEDS=17` one. */
const [first, last = first] = (process.env.LANDING_SEEDS ?? "1-8").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

const MAX_ACTIONS = 8;
const MAX_RETRIES = 2;

test.each(seeds)(
  "seed %i: no edit of the user's is lost, and no run ends as applied on a tree that it made red",
  { timeout: 180_000 },
  async (seed) => {
    const random = randomOf(`landing ${seed}`);
    const box = sandbox(files);
    const user = new User(box, random);
    // No worktree has this file, so only the confirmation can find what a change does to it.
    if (random.chance(0.4)) write(box.root, { "local.txt": "use old\n" });
    const plans = random.pick([
      ["rename"],
      ["rename"],
      ["define", "define"],
      ["append", "append"],
      ["rename", "append"],
    ]);
    const taskOf = Object.fromEntries(plans.map((task, index) => [`run-${index + 1}`, task]));
    const { relay, create } = await startHub(box, user, taskOf, interleave(box, user, random));

    const ended = await Promise.all(
      Object.keys(taskOf).map(async (runId) => {
        await create(runId);
        const outcome = await attend(relay, user, runId);
        if (outcome !== "not_applied") return outcome;
        user.act("come back");
        await create(`${runId}-later`, { parentRunId: runId });
        return `${outcome}, then ${await attend(relay, user, `${runId}-later`)}`;
      }),
    );

    user.inspect();
    if (process.env.LANDING_SEEDS) console.log(`${seed}: ${user.trail.join(", ")}; ${ended}`);
    expect(user.complaints, user.trail.join("\n")).toEqual([]);
    for (const outcome of ended) expect(outcome).toMatch(/(applied|canceled)$/);
  },
);

/** Lets the user act around git commands, most often during a landing, and notes whose writes bring in an error. */
function interleave(box, user, random) {
  const moments = { landings: 0, swaps: 0, actions: 0 };
  function maybeAct() {
    if (moments.swaps > 0 || moments.actions === MAX_ACTIONS) return;
    if (!random.chance(moments.landings > 0 ? 0.012 : 0.004)) return;
    moments.actions += 1;
    user.act();
  }
  const { attempt } = Git.prototype;
  vi.spyOn(Git.prototype, "attempt").mockImplementation(function (...call) {
    maybeAct();
    return attempt.apply(this, call).finally(maybeAct);
  });
  const { apply } = FileSwap.prototype;
  vi.spyOn(FileSwap.prototype, "apply").mockImplementation(async function (paths) {
    const before = errorsIn(box.root);
    moments.swaps += 1;
    const saved = await apply.call(this, paths).finally(() => moments.swaps--);
    for (const error of errorsIn(box.root))
      if (!before.has(error)) user.blame.set(error, /run-\d(-later)?/.exec(this.after)[0]);
    return saved;
  });
  onTestFinished(() => vi.restoreAllMocks());
  return moments;
}

async function startHub(box, user, taskOf, moments) {
  const store = await openStore(":memory:");
  const log = { error: (details) => user.complaints.push(details) };
  const relay = createRelay({ store, clock: new ManualClock(), log, isAlive: () => true });
  const asHost = { as: "host", hostId: "host" };
  const { workspaces } = box;
  const sessions = new Host();
  const running = new Map();
  let reported = 0;
  const report = (event) => relay.call("host_report", { first: reported++, facts: [event] }, asHost);

  async function landing(type, input) {
    const { runId } = input.workspace;
    const { actions } = moments;
    moments.landings += 1;
    const result = await workspaces[type](input).finally(() => moments.landings--);
    user.trail.push(`${runId} ${type}: ${result.status}`);
    if (result.status === "applied" && actions === moments.actions && !user.isAtHome && input.confirms)
      user.complaints.push(`${runId} landed on another branch`);
    const isFinal =
      type === "land" ? result.status === "applied" && !input.confirms : result.status !== "taken_out";
    for (const error of isFinal ? errorsIn(box.root) : [])
      if (user.blame.get(error) === runId) user.complaints.push(`${runId} ends as applied, with "${error}"`);
    return result;
  }

  const executors = {
    "workspace.open": (input) => workspaces.open(input),
    "lane.open": (input) => workspaces.openWorktree(input),
    "lane.merge": (input, { key }) => workspaces.merge({ ...input, key }),
    "checks.run": (input) => workspaces.runChecks(input),
    "checks.run_in_project": (input) => workspaces.checkProject(input),
    "tree.compare": (input) => workspaces.compare(input),
    "workspace.land": (input) => landing("land", input),
    "workspace.confirm": (input) => landing("confirm", input),
    "workspace.remove": (input) => workspaces.remove(input),
    "session.create"(_, effect) {
      const session = sessions.resultOf(effect);
      sessions.finished(effect, session);
      return session;
    },
    async "session.prompt"({ sessionID, letter: { content } }, effect) {
      await report({ type: "turn.news", key: effect.key, news: { kind: "started" } });
      const { directory, runId } = sessions.sessions.get(sessionID) ?? {};
      const { role } = content;
      if (role === "implementer" && content.brief?.kind === "implement")
        tasks[taskOf[runId]](directory, runId);
      else if (role === "implementer") rework(directory, runId, JSON.stringify(content));
      return sessions.resultOf(effect);
    },
  };

  async function execute(effect) {
    const { key, type, input } = effect;
    try {
      const result = await (executors[type]?.(input, effect) ?? {});
      await report({ type: "effect.done", key, effect: type, result });
    } catch (error) {
      user.trail.push(`${type} failed: ${error.message.slice(0, 70)}`);
      // Only a confirmation that the user has got in the way of may give up.
      if (error.code !== "CONFLICT") user.complaints.push(`${type} failed: ${error.stack}`);
      await report({ type: "effect.failed", key, reason: error.message });
    }
  }

  await relay.start();
  await relay.hosts.connect({ id: "host", project: box.root, pid: 1, adopts: true }, (effect) => {
    if (!running.has(effect.key)) running.set(effect.key, execute(effect));
  });
  onTestFinished(async () => {
    await Promise.all(running.values());
    await relay.stop();
    await store.close();
  });

  async function create(runId, landing) {
    await writeEnvironmentRecord(box.home, runId, EnvironmentRecord.parse({ sandbox: "off" }));
    const place = { runId, managerSessionID: `ses_${runId}`, project: box.root, root: box.root, landing };
    await relay.call("run_create", runRequest({ checks: [check], confirm: true }, place), asHost);
  }
  return { relay, create };
}

/** Waits for the run's end. The user retries a fault from their own branch, and cancels whatever else stops it. */
async function attend(relay, user, runId) {
  const call = (name, input) => relay.call(name, { runId, ...input }, { as: "person" });
  for (let retries = 0; ; retries += 1) {
    const run = await vi.waitUntil(
      async () => {
        const now = await call("team_status", { detail: true });
        return (now.status === "blocked" || (isOver(now) && !now.detail.windingDown)) && now;
      },
      { timeout: 170_000, interval: 100 },
    );
    if (isOver(run)) return run.outcome;
    const mayRetry = run.state.blocker === "fault" && retries < MAX_RETRIES;
    user.trail.push(`${runId} is blocked by ${run.state.blocker}`);
    if (mayRetry) user.act("come back");
    await call("team_intervene", { action: mayRetry ? "retry" : "cancel" });
  }
}
