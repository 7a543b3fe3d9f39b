import { acceptedWorkOf } from "../../src/machines/run/accepted-work.ts";
import { readSignal } from "../../src/machines/signals/read-signal.ts";
import { undoWorkflow } from "../../src/machines/stages/undo.ts";
import * as samples from "./samples.ts";
import { workflows } from "./workflows.ts";
import { implementing, RUN, reviewing, startingFromRed, World } from "./world.ts";

const { ACCEPT, BLOCKER, DONE, HOUR, MINUTE, OTHER_TREE, PERMISSION, PROGRESS, TAKEN_OUT } = samples;

const using = (name, options) => ({ ...options, request: { workflow: workflows[name], task: "Add a flag" } });
const accepting = (type, result) => (world) => {
  world.willAnswer(type, result);
  return world.says("reviewer", ACCEPT);
};

/** A run that waits for the user's word on a test which the implementer has edited. */
function disputing(options) {
  const world = implementing({ tests: {}, ...options });
  world.host.tests = { unproven: ["adds"] };
  for (const [alias, text] of [
    ["implementer", DONE],
    ["implementer", DONE],
    ["reviewer", ACCEPT],
  ])
    world.says(alias, text);
  return world;
}

function landingLater(options) {
  const parent = reviewing();
  accepting("workspace.land", { status: "collided", command: "git merge", files: [] })(parent);
  const { workspace } = parent.run;
  return new World({
    ...options,
    after: parent,
    request: { parent: { id: "run-0", workspace, accepted: acceptedWorkOf(parent.run) } },
  });
}

function amendDuringChecks(world) {
  world.intervene("amend", { note: "Keep the old name." });
  world.intervene("pause");
  world.intervene("resume");
}

const starting = (options) => new World(options);

/** Corners that a short walk seldom finds: where each begins, with which options, and what then happens. */
export const corners = {
  "commands are waived": [
    starting,
    { request: { unapproved: ["npm test"] } },
    (world) => world.intervene("waive"),
  ],
  ...Object.fromEntries(
    ["solo", "gate", "upgrade", "fix"].flatMap((name) => [
      [`a red start of the workflow ${name}`, [starting, using(name, { failing: ["npm test"] }), () => {}]],
      [
        `a failed setup of the workflow ${name}`,
        [starting, using(name, { results: [["lane.open", samples.SETUP_FAILED]] }), () => {}],
      ],
    ]),
  ),
  ...Object.fromEntries(
    Object.keys(workflows).map((name) => [
      `an amendment and a pause while the checks of the workflow ${name} run`,
      [starting, using(name, { slow: ["checks.run"] }), amendDuringChecks],
    ]),
  ),
  "a check fails before any implementer": [
    starting,
    using("gate", { tests: { oldFailures: ["adds"] } }),
    () => {},
  ],
  "a pause halts the tester's tests": [
    starting,
    using("fix", { slow: ["tests.reproduce"] }),
    (world) => world.says("tester", DONE) && world.intervene("pause"),
  ],
  ...Object.fromEntries(
    [0, 1].map((maxRounds) => [
      `a tester's tests pass on the old code with ${maxRounds} rounds left`,
      [
        starting,
        using("fix", { maxRounds, results: [["tests.reproduce", samples.NOT_REPRODUCED]] }),
        (world) => world.says("tester", DONE),
      ],
    ]),
  ),
  "a test is disputed with no round left": [
    starting,
    using("fix", { maxRounds: 0 }),
    (world) => world.says("tester", DONE) && world.says("implementer", samples.DISPUTE),
  ],
  "no candidate passes, with no round left": [
    starting,
    using("best-of", { maxRounds: 0 }),
    (world) => {
      world.host.failing = ["npm test"];
      for (const alias of world.atWork) world.says(alias, DONE);
    },
  ],
  "a stronger model takes over": [
    implementing,
    { escalate: ["acme/huge"] },
    (world) => {
      world.host.failing = ["npm test"];
      for (const _ of [1, 2]) world.says("implementer", DONE);
    },
  ],
  "an answer is turned down with no round left": [
    starting,
    using("question", { maxRounds: 0 }),
    (world) => world.says("planner", DONE) && world.intervene("unblock", { note: "No." }),
  ],
  ...Object.fromEntries(
    ["stuck", "paused"].map((state) => [
      `a worker that is ${state} is nudged`,
      [
        implementing,
        {},
        (world) => {
          if (state === "paused") world.intervene("pause", { targetAlias: "implementer" });
          while (world.turnOf("implementer")) world.says("implementer", "");
          world.intervene("nudge", { targetAlias: "implementer" });
        },
      ],
    ]),
  ),
  "its place in the queue has changed": [
    starting,
    { request: { queue: samples.FIRST_IN_QUEUE } },
    (world) => world.send(RUN, { type: "queue.moved", order: 2 }),
  ],
  ...Object.fromEntries(
    Object.entries({ accepted: undefined, canceled: "Its parent was canceled." }).map(([how, pause]) => [
      `the run that it follows up was ${how}`,
      [
        starting,
        { request: { queue: samples.FIRST_IN_QUEUE } },
        (world) => world.send(RUN, { type: "queue.parent_ended", pause }),
      ],
    ]),
  ),
  "its turn in the queue came after a long absence": [
    starting,
    { request: { queue: samples.FIRST_IN_QUEUE } },
    (world) =>
      world.send(RUN, { type: "queue.turn", cooldowns: {}, pause: "It was closed for long." }) &&
      world.send(RUN, { type: "queue.summarized" }),
  ],
  "a plan is sent back": [
    implementing,
    { approvePlan: true },
    (world) => world.intervene("unblock", { note: "No." }),
  ],
  "a pause halts a workflow's command": [
    starting,
    using("formatter", { slow: ["command.run"] }),
    (world) => world.intervene("pause"),
  ],
  ...Object.fromEntries(
    Object.entries({ implementing, reviewing }).map(([name, begin]) => [
      `a retry while ${name} brings checks that need approval`,
      [
        begin,
        {},
        (world) =>
          world.intervene("retry", { settings: { ...samples.NEW_SETTINGS, unapproved: ["make test"] } }),
      ],
    ]),
  ),
  "an edited test is approved": [disputing, {}, (world) => world.intervene("approve")],
  "an edited test is refused with no round left": [
    disputing,
    { maxRounds: 1 },
    (world) => world.intervene("unblock"),
  ],
  "an edited test is refused where no implementer can bring it back": [
    starting,
    using("formatter", { slow: ["command.run"] }),
    (world) => {
      world.host.tests = { unproven: ["adds"] };
      world.answer("command.run");
      world.answer("command.run");
      world.intervene("unblock");
    },
  ],
  "a confirmation fails where there is no implementer": [
    starting,
    using("formatter", { confirm: true, results: [["workspace.confirm", TAKEN_OUT]] }),
    () => {},
  ],
  "a conflict with no implementer": [
    starting,
    using("formatter", { results: [["workspace.land", samples.OTHER_RUN_LANDED]] }),
    () => {},
  ],
  "a workflow's command fails with no round left": [
    starting,
    using("long", {
      maxRounds: 0,
      results: [["command.run", { tree: "", result: samples.commandResult("npm run format", false) }]],
    }),
    (world) => ["implementer", "planner", "implementer"].every((alias) => world.says(alias, DONE)),
  ],
  "a nudge comes just before a hand-in": [
    implementing,
    {},
    (world) => world.progress("implementer") && world.intervene("nudge") && world.says("implementer", DONE),
  ],
  "a parked worker is paused": [
    implementing,
    {},
    (world) => world.fails("implementer", "quota_limited", HOUR) && world.intervene("pause"),
  ],
  "a stuck worker is paused": [
    implementing,
    {},
    (world) => {
      while (world.turnOf("implementer")) world.says("implementer", "");
      world.intervene("pause");
    },
  ],
  "a conflict with another run": [reviewing, {}, accepting("workspace.land", samples.OTHER_RUN_LANDED)],
  "a conflict with no round left": [
    reviewing,
    { maxRounds: 0 },
    accepting("workspace.land", samples.OTHER_RUN_LANDED),
  ],
  "a hook refuses the commit": [
    reviewing,
    { land: "commit" },
    accepting("workspace.land", samples.HOOK_REFUSED),
  ],
  "a hook refuses the commit with no round left": [
    reviewing,
    { land: "commit", maxRounds: 0 },
    accepting("workspace.land", samples.HOOK_REFUSED),
  ],
  "a hook refuses the commit where there is no implementer": [
    starting,
    using("formatter", { land: "commit", results: [["workspace.land", samples.HOOK_REFUSED]] }),
    () => {},
  ],
  ...Object.fromEntries(
    [
      { status: "undone", files: [], fileCount: 0 },
      { status: "refused", reason: "It overlaps." },
    ].map((result) => [
      `an undo is ${result.status}`,
      [
        starting,
        { request: { workflow: undoWorkflow, undoes: "run-0" }, results: [["workspace.undo", result]] },
        () => {},
      ],
    ]),
  ),
  "an undo reports to its parent": [
    reviewing,
    {},
    (world) =>
      world.says("reviewer", ACCEPT) &&
      world.send(RUN, { type: "undo.changed", id: "run-2", status: "undone" }),
  ],
  "a failed confirmation is waived": [
    reviewing,
    { maxRounds: 0, confirm: true },
    (world) => accepting("workspace.confirm", TAKEN_OUT)(world) && world.intervene("waive"),
  ],
  "a confirmation is canceled": [
    reviewing,
    { confirm: true, slow: ["workspace.confirm"] },
    (world) =>
      world.says("reviewer", ACCEPT) &&
      world.intervene("cancel") &&
      world.answer("workspace.confirm", TAKEN_OUT),
  ],
  "a canceled confirmation cannot take the change out": [
    reviewing,
    { confirm: true, slow: ["workspace.confirm"] },
    (world) =>
      world.says("reviewer", ACCEPT) &&
      world.intervene("cancel") &&
      world.answer("workspace.confirm", new Error("Edited.")),
  ],
  "it was made to land an earlier run's change": [landingLater, {}, () => {}],
  "a red start is retried": [startingFromRed, {}, (world) => world.intervene("retry")],
  "a retry has no host to read the settings": [
    startingFromRed,
    { results: [["settings.read", samples.NEW_SETTINGS]] },
    (world) => world.intervene("retry", { settings: "unread" }),
  ],
  "a red start is given to the team": [startingFromRed, {}, (world) => world.intervene("unblock")],
  "a pause halts the checks in the project": [
    startingFromRed,
    { slow: ["checks.run_in_project"] },
    (world) => world.intervene("pause"),
  ],
  "a pause halts the comparison of the trees": [
    reviewing,
    { slow: ["tree.compare"] },
    (world) => world.says("reviewer", ACCEPT) && world.intervene("pause"),
  ],
  "the tree keeps changing": [
    reviewing,
    { results: [OTHER_TREE, OTHER_TREE].map((result) => ["tree.compare", result]) },
    (world) => world.says("reviewer", ACCEPT) && world.says("reviewer", ACCEPT),
  ],
  "a check that still fails is waived": [
    implementing,
    { maxRounds: 0 },
    (world) => {
      world.host.failing = ["npm test"];
      world.says("implementer", DONE);
      world.intervene("retry");
      world.intervene("waive");
    },
  ],
  "the time runs out during the review": [
    reviewing,
    { budget: { time: MINUTE } },
    (world) => world.wait(MINUTE),
  ],
  "a turn's cost passes the budget while the host is away": [
    reviewing,
    { budget: { usd: 1 } },
    (world) =>
      world.send(RUN, { type: "host.lost" }) && world.says("reviewer", PROGRESS, { cost: 1, tokens: 1 }),
  ],
  "a worker with an open question is paused": [
    implementing,
    {},
    (world) => world.says("implementer", BLOCKER) && world.intervene("pause"),
  ],
  "a worker that failed is paused": [
    implementing,
    {},
    (world) => world.fails("implementer", "auth") && world.intervene("pause"),
  ],
  "a worker that failed is nudged": [
    implementing,
    {},
    (world) => world.fails("implementer", "auth") && world.intervene("nudge"),
  ],
  "a parked worker is nudged": [
    implementing,
    {},
    (world) => world.fails("implementer", "quota_limited", HOUR) && world.intervene("nudge"),
  ],
  "a worker signals while it waits for a permission": [
    implementing,
    {},
    (world) => {
      world.progress("implementer", PERMISSION);
      world.send(`${RUN}.implementer`, { type: "signal", reading: readSignal(DONE, "work") });
    },
  ],
  "the session of a paused worker is found missing": [
    implementing,
    { slow: ["session.prompt"] },
    (world) =>
      world.intervene("pause") && world.answer(world.turnOf("implementer"), { outcome: { kind: "gone" } }),
  ],
  "a later landing reports to its parent": [
    reviewing,
    {},
    (world) =>
      world.says("reviewer", ACCEPT) &&
      world.send(RUN, { type: "later_landing.changed", id: "run-2", status: "applied" }),
  ],
  "a cleanup by force overtakes the removal": [
    reviewing,
    { slow: ["workspace.remove"] },
    (world) => world.says("reviewer", ACCEPT) && world.send(RUN, { type: "cleanup", force: true }),
  ],
};
