import type { Assignment, Run, Seat } from "./format-1.ts";
import { reportOfFormat1 } from "./report.ts";

/** The one pipeline of 0.1.0, as a workflow. */
export const firstWorkflow = {
  name: "team",
  stages: [
    { name: "planning", kind: "plan", role: "planner" },
    { name: "implementing", kind: "implement", role: "implementer" },
    { name: "checking", kind: "check" },
    { name: "reviewing", kind: "review", roles: ["reviewer"], quorum: "all" },
  ],
};

/** Each stage, with the outcome by which a run went on from it. */
const successes = {
  planning: "planned",
  implementing: "merged",
  checking: "passed",
  reviewing: "accepted",
  verifying: "same",
  landing: "landed",
};
type StageName = keyof typeof successes;
const stageNames = Object.keys(successes) as StageName[];

const handIns = { plan: "plan", implement: "work", rework: "work", review: "verdict" } as const;
const roleHandIns = { planner: "plan", implementer: "work", reviewer: "verdict" } as const;

const stops: Record<string, string> = {
  command_approval: "commands",
  setup_failed: "setup",
  already_failing: "alreadyFailing",
  plan_approval: "plan",
  rounds_used: "rounds",
  tree_changed: "tree",
};

export function upgradeAssignment(assignment: Assignment | null): object | null {
  return assignment && { ...assignment, handIn: handIns[assignment.brief.kind] };
}

/** 0.1.0 did not count requests, so its runs get the default limit from the upgrade on. */
export function withRequestBudget(holder: { budget: object }): object {
  return { ...holder, budget: { ...holder.budget, requests: 1000 } };
}

/** 0.1.0 told where a run was from its empty fields. Now the run names its stage, and a history state leads there. */
export function upgradeRun(snapshot: { context: Run }): object {
  const old = snapshot.context;
  const { seats, waived, inspection, review: _, earlierFindings, ...kept } = old;
  const stage = stageOf(old);
  const phase =
    stageNames.indexOf(stage ?? "planning") < stageNames.indexOf("reviewing") ? "progress" : "done";
  const context = {
    ...withRequestBudget(kept),
    settings: withRequestBudget(old.settings),
    end: old.end && { ...old.end, report: reportOfFormat1(old) },
    workflow: firstWorkflow,
    stage,
    results: resultsOf(old, stage),
    revision: old.steps.length > 0 ? 1 : 0,
    edited: old.steps.length > 0,
    jobs: old.jobs.map(({ lane, ...job }) => ({ ...job, worktree: lane, stage: ownerOf(old, job.type) })),
    slots: seats.map(slotOf),
    plan: old.plan && { ...old.plan, adopted: old.steps.length > 0 },
    steps: old.steps.map(({ lane, ...step }) => ({ ...step, worktree: lane })),
    waivers: waived.map((command) => ({ command, name: command })),
    skipped: waived.filter((command) => !old.settings.checks.includes(command)),
    change: inspection && { tree: inspection.tree, changes: inspection.changes },
    findings: earlierFindings.length > 0 ? [{ role: "reviewer", findings: earlierFindings }] : [],
    comparison: stage === "verifying" ? old.comparison : null,
    announced: old.announced.map((kind) => stops[kind] ?? kind),
    testsSentBack: [],
    removedTests: [],
    feedback: null,
    answer: null,
    moves: 0,
    confirmation: null,
    stopping: null,
  };
  const historyValue = stage ? { [`run.${phase}.history`]: [{ id: `run.${phase}.${stage}` }] } : {};
  return { ...snapshot, context, historyValue };
}

function slotOf({ lane, assignment, ...seat }: Seat): object {
  const worktree = seat.role === "reviewer" ? 1 : lane;
  return { ...seat, worktree, handIn: roleHandIns[seat.role], assignment: upgradeAssignment(assignment) };
}

function stageOf(run: Run): StageName | null {
  const { workspace, members, steps, inspection, review, comparison, landing, waived } = run;
  if (steps.length === 0) return workspace || members.length > 0 ? "planning" : null;
  if (steps.some(({ state }) => state !== "merged")) return "implementing";
  const hasPassed = inspection?.checks.every(
    ({ command, status }) => status === "passed" || waived.includes(command),
  );
  if (!hasPassed) return "checking";
  if (review?.verdict !== "final-acceptance-pass") return "reviewing";
  return landing || comparison?.tree === review.tree ? "landing" : "verifying";
}

function resultsOf({ steps, inspection, review, landing }: Run, current: StageName | null): object {
  const reached = current ? stageNames.slice(0, stageNames.indexOf(current) + 1) : [];
  const { tree: _, ...verdict } = review ?? {};
  const landed = landing && (landing.status === "collided" ? "not applied" : "landed");
  const resultOf = (name: StageName): object => ({
    outcome: name !== current ? successes[name] : name === "landing" ? landed : null,
    tree: name === "planning" || name === "implementing" ? null : (inspection?.tree ?? null),
    revision: name !== "planning" && steps.length > 0 ? 1 : 0,
    text: "",
    checks: name === "checking" ? (inspection?.checks ?? null) : null,
    verdicts: name === "reviewing" && review ? [{ ...verdict, role: "reviewer" }] : [],
  });
  return Object.fromEntries(reached.map((name) => [name, resultOf(name)]));
}

/** Before the first step, opening a worktree and running the checks prepared the run, and belonged to no stage. */
function ownerOf({ steps }: Run, job: string): StageName | null {
  const owners: Record<string, StageName> = {
    "lane.open": "implementing",
    "lane.merge": "implementing",
    "checks.run": "checking",
    "tree.compare": "verifying",
    "workspace.land": "landing",
  };
  return steps.length > 0 ? (owners[job] ?? null) : null;
}
