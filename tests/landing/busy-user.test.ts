import { expect, onTestFinished, test, vi } from "vitest";
import { Git } from "../../src/host/workspace/git/git.ts";
import { FileSwap } from "../../src/host/workspace/landing/file-swap.ts";
import { sandbox, write } from "../host/workspace/sandbox.ts";
import { randomOf } from "../simulation/random.ts";
import { startHub } from "./hub.ts";
import { errorsIn, files, rework, tasks } from "./project.ts";
import { User } from "./user.ts";

// The user acts between any two of the host's git commands. A seed fixes the choices, but not how two runs interleave.

/** `LANDING_SEEDS=1-200` runs more, and `LANDING_SEEDS=17` one. */
const [first, last = first] = (process.env.LANDING_SEEDS ?? "1-3").split("-").map(Number);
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
    const hub = await watchedHub(box, user, taskOf, interleave(box, user, random));

    const ended = await Promise.all(
      Object.keys(taskOf).map(async (runId) => {
        await hub.create(runId);
        const outcome = await attend(hub, user, runId);
        if (outcome !== "not_applied") return outcome;
        user.act("come back");
        await hub.create(`${runId}-later`, { landing: { parentRunId: runId } });
        return `${outcome}, then ${await attend(hub, user, `${runId}-later`)}`;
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

function watchedHub(box, user, taskOf, moments) {
  return startHub(box, {
    work(content, { directory, runId }) {
      if (content.brief?.kind === "implement") tasks[taskOf[runId]](directory, runId);
      else if (content.role === "implementer") rework(directory, runId, JSON.stringify(content));
    },

    async landing(type, input) {
      const { runId } = input.workspace;
      const { actions } = moments;
      moments.landings += 1;
      const result = await box.workspaces[type](input).finally(() => moments.landings--);
      user.trail.push(`${runId} ${type}: ${result.status}`);
      if (result.status === "applied" && actions === moments.actions && !user.isAtHome && input.confirms)
        user.complaints.push(`${runId} landed on another branch`);
      const isFinal =
        type === "land" ? result.status === "applied" && !input.confirms : result.status !== "taken_out";
      for (const error of isFinal ? errorsIn(box.root) : [])
        if (user.blame.get(error) === runId)
          user.complaints.push(`${runId} ends as applied, with "${error}"`);
      return result;
    },

    onError(source, error) {
      user.trail.push(`${source} failed: ${error.message.slice(0, 70)}`);
      // Only a confirmation that the user has got in the way of may give up.
      if (error.code !== "CONFLICT") user.complaints.push(`${source} failed: ${error.stack}`);
    },
  });
}

/** Waits for the run's end. The user retries a fault from their own branch, and cancels whatever else stops it. */
async function attend(hub, user, runId) {
  for (let retries = 0; ; retries += 1) {
    const run = await hub.stopped(runId);
    if (run.outcome) return run.outcome;
    const mayRetry = run.state.blocker === "fault" && retries < MAX_RETRIES;
    user.trail.push(`${runId} is blocked by ${run.state.blocker}`);
    if (mayRetry) user.act("come back");
    await hub.intervene(runId, mayRetry ? "retry" : "cancel");
  }
}
