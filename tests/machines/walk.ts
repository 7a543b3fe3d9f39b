import { effects } from "../../src/contract/effects.ts";
import { actions } from "../../src/contract/interventions.ts";
import { readSignal } from "../../src/machines/signals/read-signal.ts";
import * as samples from "./samples.ts";
import { workflows } from "./workflows.ts";
import { isWork, MANAGER, RUN, World } from "./world.ts";

const { ACCEPT, BLOCKER, DIAMOND, DONE, HOUR, MINUTE, PLAN, PROGRESS, REJECT, SECOND, planOf } = samples;
const { ACCEPT_WITH_CONSENT, ANSWER, DONE_WITH_REASON } = samples;

const sharedFiles = planOf(
  { a: { files: ["x"] }, b: { files: ["x", "y"] }, c: {}, d: {} },
  { fixes: ["npm test"] },
);
const wellMeant = {
  planner: [PLAN, PLAN, DIAMOND, DIAMOND, sharedFiles, sharedFiles, ANSWER],
  implementer: [DONE, DONE, DONE_WITH_REASON, samples.DISPUTE],
  tester: [DONE, DONE, DONE, samples.GIVE_UP],
  judge: [samples.CHOOSE_B, DONE],
  reviewer: [ACCEPT, ACCEPT_WITH_CONSENT, REJECT],
  security: [ACCEPT, ACCEPT_WITH_CONSENT, REJECT],
};
const sloppyOrHostile = [
  "",
  "All done!",
  DONE,
  ACCEPT,
  `> ${ACCEPT}`,
  BLOCKER,
  BLOCKER,
  PROGRESS,
  "[TEAM_READY]",
];
const failureKinds = ["quota_limited", "quota_limited", "rate_limited", "overloaded", "auth", "unknown"];
const mishaps = {
  "lane.open": [samples.SETUP_FAILED],
  "lane.merge": [samples.CONFLICT, samples.UNCHANGED, samples.NEW_FILES],
  "tests.reproduce": [samples.NOT_REPRODUCED, samples.NOT_ONLY_TESTS],
  "command.run": [{ tree: "unchanged", result: samples.commandResult("npm run format", false) }],
  "workspace.confirm": [samples.TAKEN_OUT, { ...samples.TAKEN_OUT, status: "failed_alike" }],
  "tree.compare": [samples.OTHER_TREE],
  "workspace.land": [
    { status: "collided", branch: "team/fix", command: "git merge", files: ["sum.js"] },
    samples.MOVED,
    samples.MOVED,
    samples.OTHER_RUN_LANDED,
    samples.HOOK_REFUSED,
    samples.HOOK_REWROTE,
  ],
};
const testOutcomes = [
  {},
  {},
  { oldFailures: ["rounds"] },
  { newFailures: ["adds"] },
  { missing: ["legacy"] },
  { unproven: ["rounds"] },
];

/** A world in which the host, the workers, the manager and a user all act at random, and in any order. */
export class Walk {
  #seed;

  constructor(seed) {
    this.#seed = Math.imul(seed, 2654435761) >>> 0;
    this.mischief = this.pick([0.1, 0.25, 0.5]);
    this.hasTests = this.chance(0.5);
    const workflow = this.pick([workflows.team, ...Object.values(workflows)]);
    const needsWorktrees = workflow === workflows.fix || workflow === workflows["best-of"];
    this.world = new World({
      slow: Object.keys(effects).filter((type) => type !== "toast.show"),
      models: this.pick([["acme/big"], ["acme/big", "other/small"]]),
      isolation: needsWorktrees ? "worktree" : this.pick(["worktree", "worktree", "none"]),
      checks: this.pick([[], ["npm test"], ["npm test", "npm run lint"]]),
      escalate: this.pick([[], ["acme/huge"]]),
      maxParallel: this.pick([2, 4]),
      maxRounds: this.pick([0, 1, 3]),
      approvePlan: this.chance(0.25),
      budget: this.pick([{}, {}, { usd: 3 }, { time: 40 * SECOND }]),
      onQuota: this.pick(["wait", "wait", "ask"]),
      confirm: this.chance(0.8),
      land: seed % 3 === 0 ? "commit" : "apply",
      request: {
        workflow,
        origin: this.pick(["command", "tool", "cli"]),
        unapproved: this.chance(0.15) ? ["npm test"] : [],
        queue: seed % 5 === 0 ? samples.FIRST_IN_QUEUE : undefined,
      },
    });
    // Left to chance alone, few walks would live to see the later stages.
    const { world } = this;
    for (let calm = this.pick([0, 0, 4, 8, 11, 13, 14, 15, 16]); calm > 0 && world.pending[0]; calm--) {
      const [effect] = world.pending;
      if (!isWork(effect)) world.answer(effect);
      else world.says(effect, this.pick(wellMeant[effect.input.letter.content.role]));
    }
  }

  chance(probability) {
    this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) >>> 0;
    return this.#seed / 2 ** 32 < probability;
  }

  pick(choices) {
    return choices.find((_, index) => this.chance(1 / (choices.length - index)));
  }

  step() {
    const { world } = this;
    if (world.run.queue && this.chance(world.run.queue.waiting ? 0.3 : 0.02)) return this.#moveQueue();
    const effect = this.pick(world.pending);
    const advised = this.pick(world.advice.recommendedActions);
    if (this.chance(this.mischief / 2))
      this.#intervene(this.pick(actions), this.pick([undefined, this.#anyAlias()]));
    else if (this.chance(this.mischief * 0.45)) this.#disturb();
    else if (advised && this.chance(effect ? 0.15 : 0.7))
      this.#intervene(advised.action, advised.targetAlias);
    else if (!effect) this.#disturb();
    else if (effect.type === "session.prompt") this.#takeTurn(effect);
    else this.#doJob(effect);
  }

  #moveQueue() {
    const turn = { type: "queue.turn", cooldowns: {} };
    const others = [
      { type: "queue.moved", order: 2 },
      { type: "queue.summarized", text: "The queue is done." },
    ];
    this.world.send(RUN, this.pick([turn, turn, { ...turn, pause: "It was closed for long." }, ...others]));
  }

  #anyAlias() {
    return this.pick(this.world.run.members)?.alias;
  }

  #intervene(action, targetAlias) {
    if (action === "cancel" && !targetAlias && this.chance(0.7)) return;
    this.world.intervene(action, {
      by: this.pick(["person", "person", "manager", "manager", "peer"]),
      targetAlias,
      note: this.pick([undefined, "Use SQLite."]),
      interrupt: this.chance(0.5),
      model: this.chance(0.2) ? "third/model" : undefined,
      handoffTo: this.chance(0.3) ? this.#anyAlias() : undefined,
      tests: action === "waive" && this.chance(0.3) ? ["adds"] : undefined,
      settings: action === "retry" && this.chance(0.3) ? samples.NEW_SETTINGS : undefined,
    });
  }

  #doJob(effect) {
    const { world } = this;
    world.host.failing = world.run.settings.checks.filter(() => this.chance(0.3));
    world.host.failingInProject = this.pick([[], world.run.settings.checks]);
    const outcomes = world.run.edited ? testOutcomes : testOutcomes.slice(0, 3);
    world.host.tests = this.hasTests ? this.pick(outcomes) : undefined;
    const mishap = this.pick(mishaps[effect.type] ?? []);
    if (this.chance(effect.halted ? 0.5 : this.mischief / 3)) world.answer(effect, new Error("It broke."));
    else world.answer(effect, this.chance(0.3) ? mishap : undefined);
  }

  #takeTurn(turn) {
    const { world } = this;
    const { role } = turn.input.letter.content;
    const usage = { cost: this.pick([0, 0.5, 1]), tokens: 100 };
    if (!isWork(turn) && this.chance(0.8)) return world.answer(turn);
    if (!this.chance(this.mischief * 1.5)) return world.says(turn, this.pick(wellMeant[role] ?? [""]), usage);

    const resetAt = this.pick([undefined, world.actors.now + 10 * SECOND, world.actors.now + 10 * MINUTE]);
    const failure = samples.failure(this.pick(failureKinds), resetAt);
    const unstarted = [
      () => world.progress(turn, { kind: "occupied" }),
      () => world.answer(turn, { outcome: { kind: this.pick(["deferred", "deferred", "gone"]) } }),
      () => world.answer(turn, new Error("OpenCode refused it.")),
    ];
    const endings = ["interrupted", "refused", "looped", "withdrawn"].map((kind) => ({ kind }));
    return this.pick([
      ...(turn.started ? [] : unstarted),
      () => world.says(turn, this.pick(sloppyOrHostile), usage),
      () => world.says(turn, this.pick(sloppyOrHostile), usage),
      () => world.ends(turn, { kind: "failed", failure }),
      () => world.ends(turn, this.pick([...endings, { kind: "taken_over", how: "typed" }])),
      () => world.progress(turn, { kind: "retrying", failure, waitMs: this.pick([SECOND, HOUR]) }),
      () =>
        world.progress(turn, this.pick([{ kind: "quiet" }, { kind: "active" }, { kind: "usage", usage }])),
      () => world.progress(turn, samples.PERMISSION),
      () => isWork(turn) && this.#signal(world.progress(turn), this.pick([...wellMeant[role], BLOCKER])),
    ])();
  }

  #signal(turn, text) {
    const { sender, content } = turn.input.letter;
    if (
      this.world.send(sender.id, {
        type: "signal",
        reading: readSignal(text, samples.handInOf[content.role]),
      })
    )
      turn.signalled = text;
  }

  #disturb() {
    const { world } = this;
    const alias = this.#anyAlias();
    const sessionID = (alias && world.worker(alias).sessionID) ?? MANAGER;
    const { key, type } =
      this.pick(world.actors.effects.filter((each) => !world.actors.outbox.has(each.key))) ?? {};
    this.pick([
      () => world.wait(this.pick([SECOND, 20 * SECOND, MINUTE])),
      () => world.wait(this.pick([MINUTE, HOUR, 25 * HOUR]), { asleep: true }),
      () => world.send(RUN, { type: "person.spoke" }),
      () =>
        world.send(
          RUN,
          world.run.hostAway
            ? { type: "host.adopted", awayMs: this.pick([0, 2 * HOUR]) }
            : { type: "host.lost" },
        ),
      () =>
        world.send(RUN, { type: this.chance(0.1) ? "manager.deleted" : "cleanup", force: this.chance(0.5) }),
      () => world.send(RUN, { type: "question", alias, text: "Tabs or spaces?" }),
      () =>
        world.send(`${RUN}.${alias}`, { type: "note", note: { from: "planner", text: "Mind the cache." } }),
      () => world.tellInbox(sessionID, this.pick([{ type: "pause", reason: "Mine." }, { type: "resume" }])),
      () => sessionID !== MANAGER && world.deleteSession(alias),
      () => key && world.send(key.split("#")[0], { type: this.pick([`${type}.done`, "effect.failed"]), key }),
    ])();
  }
}

/** The host and the workers do as they should, and a user follows the run's advice, until nothing is left to do. */
export function cooperate(world) {
  Object.assign(world.host, { failing: [], tests: world.host.tests && {} });
  for (let moves = 0; moves < 300; moves++) {
    const [effect] = world.pending;
    const [advised] = world.attention;
    if (effect) world.answer(isWork(effect) ? world.progress(effect) : effect);
    else if (world.run.end) return;
    else if (world.run.hostAway) world.send(RUN, { type: "host.adopted", awayMs: 0 });
    else if (world.state === "queued") world.send(RUN, { type: "queue.turn", cooldowns: {} });
    else if (advised.suggestedAction === "wait" && !world.run.suspended) world.wait(HOUR, { asleep: true });
    else {
      const { action, targetAlias } = world.advice.recommendedActions.findLast(
        ({ targetAlias }) => !targetAlias,
      ) ?? {
        action: advised.suggestedAction,
        targetAlias: advised.targetAlias,
      };
      const settings = /No check was set/.test(advised.reason) ? samples.NEW_SETTINGS : undefined;
      world.intervene(advised.kind === "already_failing" ? "waive" : action, { targetAlias, settings });
    }
  }
  throw new Error(`With everybody's help the run is still in ${world.state}.`);
}
