import { stageKinds } from "../../src/machines/stages/kinds.ts";

export function workflowOf(name, stages) {
  const frozen = ([key, stage]) => ({ name: key, ...stage, ...stageKinds[stage.kind].options.parse(stage) });
  return { name, stages: Object.entries(stages).map(frozen) };
}

const [plan, implement, check, review] = ["plan", "implement", "check", "review"].map((kind) => ({ kind }));

/** Between them, they put every kind of stage both first and later. */
export const workflows = Object.fromEntries(
  Object.entries({
    team: { planning: plan, implementing: implement, checking: check, reviewing: review },
    solo: { implementing: implement, checking: check },
    unchecked: { building: implement, reading: review, explaining: { kind: "ask" } },
    question: { answering: { kind: "ask" }, agreeing: { kind: "approve" } },
    formatter: {
      formatting: { kind: "run", command: "npm run format" },
      checking: { ...check, on: { failed: "formatting" } },
    },
    fix: { reproducing: { kind: "reproduce" }, implementing: implement, checking: check, reviewing: review },
    "best-of": {
      implementing: { ...implement, candidates: 3 },
      selecting: { kind: "select" },
      checking: check,
      reviewing: review,
    },
    bare: { building: implement },
    explained: { building: implement, explaining: { kind: "ask" } },
    upgrade: { bumping: { kind: "run", command: "npm update" }, adapting: implement, checking: check },
    gate: { before: check, building: implement, after: check },
    long: {
      sketching: implement,
      planning: plan,
      building: implement,
      formatting: { kind: "run", command: "npm run format" },
      signing: { kind: "approve" },
      testing: { kind: "check", commands: ["npm test"] },
      auditing: { kind: "review", roles: ["reviewer", "security"] },
    },
  }).map(([name, stages]) => [name, workflowOf(name, stages)]),
);
