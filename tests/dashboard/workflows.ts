import { readWorkflow } from "../../src/machines/workflow/read.ts";

const roles = { security: { access: "read", prompt: "Look for leaks." } };

/** A workflow as a run freezes it. */
const frozen = (name: string, file: object) =>
  readWorkflow({ name, path: `${name}.yaml`, text: JSON.stringify(file) }).workflow;

export const question = frozen("question", { stages: { answering: { kind: "ask" } } });

export const unchecked = frozen("unchecked", { stages: { building: { kind: "implement" } } });

export const solo = frozen("solo", {
  stages: { building: { kind: "implement" }, testing: { kind: "check" } },
});

export const audited = frozen("audited", {
  roles,
  stages: {
    building: { kind: "implement" },
    testing: { kind: "check" },
    auditing: { kind: "review", roles: ["security", "reviewer"] },
    signing_off: { kind: "approve" },
  },
});

export const long = frozen("long", {
  stages: {
    designing: { kind: "plan" },
    agreeing: { kind: "approve" },
    building: { kind: "implement" },
    reading: { kind: "review" },
    "writing-the-documentation": { kind: "implement" },
    formatting: { kind: "run", command: "npm run format" },
    linting: { kind: "check", commands: ["npm run lint"] },
    testing: { kind: "check", on: { failed: "building" } },
    auditing: { kind: "review" },
  },
});

export const bestOfThree = frozen("best-of-three", {
  stages: {
    building: { kind: "implement", candidates: 3 },
    selecting: { kind: "select", role: "planner" },
    testing: { kind: "check" },
  },
});
