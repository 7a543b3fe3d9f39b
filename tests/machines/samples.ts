import { defaultWorkflow } from "../../src/relay/runs/workflows.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export function runRequest({ models = ["acme/big"], escalate, ...settings } = {}, request = {}) {
  return {
    runId: "run-1",
    task: "Fix the failing test",
    workflow: defaultWorkflow(),
    origin: "command",
    managerSessionID: "ses_manager",
    project: "/project",
    root: "/project",
    inPlace: settings.isolation === "none",
    rules: [],
    unapproved: [],
    conversation: "",
    attachments: [],
    settings: {
      roles: {
        planner: { models },
        implementer: { models, escalate },
        reviewer: { models },
        security: { models },
        tester: { models },
        judge: { models },
      },
      checks: ["npm test"],
      checkTimeout: 10 * MINUTE,
      isolation: "worktree",
      land: "apply",
      setup: [],
      carry: [],
      maxParallel: 4,
      maxRounds: 3,
      approvePlan: false,
      budget: {},
      stallAfter: 5 * MINUTE,
      resumeWithin: HOUR,
      onQuota: "wait",
      ...settings,
    },
    ...request,
  };
}

export const FIRST_IN_QUEUE = { order: 1, waiting: true, since: 0 };

export const PLAN = "[TEAM_DONE] Fix the sum.";
export const DONE = "[TEAM_DONE] Fixed it.";
export const ACCEPT = '[TEAM_DONE] {"phase": "final-acceptance-pass", "note": "Good."}';
export const ACCEPT_WITH_CONSENT = `${ACCEPT.slice(0, -1)}, "removedTests": ["legacy"]}`;
export const DONE_WITH_REASON =
  '[TEAM_DONE] {"note": "Done.", "removedTests": {"legacy": "Its feature is gone."}}';
export const ANSWER = 'It parses twice.\n[TEAM_DONE] {"answer": true}';
export const CHOOSE_B = '[TEAM_DONE] {"choice": "B", "note": "It is the smallest."}';
export const DISPUTE = '[TEAM_DONE] {"dispute": "It expects 6 for 2 + 3."}';
export const GIVE_UP = '[TEAM_DONE] {"reproduced": false, "note": "It adds rightly."}';
export const REJECT = '[TEAM_DONE] {"phase": "changes-requested", "findings": ["Handle zero."]}';
export const BLOCKER = "[TEAM_BLOCKER] Which database?";
export const PROGRESS = "[TEAM_PROGRESS] Halfway.";

export const handInOf = {
  planner: "plan",
  implementer: "work",
  reviewer: "verdict",
  security: "verdict",
  tester: "tests",
  judge: "choice",
};
export const obedient = {
  planner: PLAN,
  implementer: DONE,
  reviewer: ACCEPT,
  security: ACCEPT,
  tester: DONE,
  judge: CHOOSE_B,
};

/** `planOf({a: {}, b: {dependsOn: ["a"]}})` */
export function planOf(steps, fields = {}) {
  const listed = Object.entries(steps).map(([id, step]) => ({
    id,
    title: id,
    instructions: `Do ${id}.`,
    ...step,
  }));
  return `[TEAM_DONE] ${JSON.stringify({ note: "The plan.", steps: listed, ...fields })}`;
}

export const DIAMOND = planOf({
  top: {},
  left: { dependsOn: ["top"] },
  right: { dependsOn: ["top"] },
  bottom: { dependsOn: ["left", "right"] },
});

export function commandResult(command, passed) {
  const status = passed ? "passed" : "failed";
  return { command, status, exitCode: passed ? 0 : 1, durationMs: 1, output: `output of ${command}` };
}

/** `testResult({newFailures: ["adds"]})` is a run of `npm test` with a result for each test. */
export function testResult({ newFailures = [], oldFailures = [], unproven = [], ...lists } = {}) {
  const failures = (names) => names.map((name) => ({ name, message: `${name} is wrong` }));
  const failed = newFailures.length + oldFailures.length;
  const comparison = {
    ...{ fixed: [], missing: [], flaky: [], unlisted: 0, ...lists },
    newFailures: failures(newFailures),
    oldFailures: failures(oldFailures),
    unproven: failures(unproven),
  };
  return { ...commandResult("npm test", failed === 0), tests: { passed: 9, failed, skipped: 0 }, comparison };
}

export const MOVED = { status: "moved", base: "a later base", files: ["caller.js"] };
export const OTHER_RUN_LANDED = {
  status: "conflict",
  base: "a later base",
  files: ["sum.js"],
  runs: ["run-0"],
};
export const TAKEN_OUT = { status: "taken_out", checks: [testResult({ newFailures: ["reads the config"] })] };
export const NEW_SETTINGS = {
  checks: ["make test"],
  setup: ["make deps"],
  carry: [],
  checkTimeout: MINUTE,
  unapproved: [],
};
export const NOT_REPRODUCED = { files: ["sum.test.js"], failures: [], notTests: [], checks: [testResult()] };
export const NOT_ONLY_TESTS = { files: ["sum.js"], failures: [], notTests: ["sum.js"], checks: [] };
export const NEW_FILES = { status: "new_files", files: ["cover.out"] };
export const CONFLICT = { status: "conflict", files: ["sum.js"] };
export const UNCHANGED = { status: "unchanged" };
export const SETUP_FAILED = { status: "setup_failed", result: commandResult("npm ci", false) };
export const OTHER_TREE = { tree: "another tree", changedFiles: ["notes.txt"] };
export const PERMISSION = { kind: "waiting", on: "permission", requestId: "per_1", what: "bash: rm -r dist" };

export function failure(kind, resetAt) {
  return { kind, confidence: "high", details: "", resetAt: resetAt && new Date(resetAt).toISOString() };
}

export const HOOK_REFUSED = { status: "refused", check: commandResult("git hook run pre-commit", false) };
export const HOOK_REWROTE = { status: "rewritten", files: ["sum.js"] };
