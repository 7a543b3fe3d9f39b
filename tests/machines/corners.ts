import { readSignal } from "../../src/machines/signals/read-signal.ts";
import { ACCEPT, BLOCKER, DONE, HOUR, MINUTE, OTHER_TREE, PERMISSION, PROGRESS } from "./samples.ts";
import { implementing, RUN, reviewing, startingFromRed, World } from "./world.ts";

const starting = (options) => new World(options);

/** Corners that a short walk seldom finds: where each begins, with which options, and what then happens. */
export const corners = {
  "commands are waived": [
    starting,
    { request: { unapproved: ["npm test"] } },
    (world) => world.intervene("waive"),
  ],
  "a red start is retried": [startingFromRed, {}, (world) => world.intervene("retry")],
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
  "a cleanup by force overtakes the removal": [
    reviewing,
    { slow: ["workspace.remove"] },
    (world) => world.says("reviewer", ACCEPT) && world.send(RUN, { type: "cleanup", force: true }),
  ],
};
