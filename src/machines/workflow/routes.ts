import type { Stage, Workflow } from "../../contract/workflows.ts";
import { commit } from "../stages/commit.ts";
import { confirm } from "../stages/confirm.ts";
import { stageKinds } from "../stages/kinds.ts";
import { land } from "../stages/land.ts";
import type { StageKind } from "../stages/stage-kind.ts";
import { undo } from "../stages/undo.ts";
import { verify } from "../stages/verify.ts";

// A workflow as a graph: its own stages and those that the engine adds, with the edge of every outcome.

/** As the target of an outcome, it means the end of the workflow's own stages. */
export const LANDING = "landing";
export const VERIFYING = "verifying";
export const ACCEPTED = "final-acceptance-pass";
export const FAILED = "failed";

/** No stage of a workflow may have one of these names. */
export const reservedNames = [
  VERIFYING,
  LANDING,
  "confirming",
  "committing",
  "rechecking",
  ACCEPTED,
  FAILED,
  "queued",
  "ready",
  "progress",
  "blocker",
  "done",
  "paused",
  "canceled",
  "history",
  "task",
];

const engineKinds: Record<string, StageKind> = { verify, land, confirm, commit, undo };

export interface Edge {
  outcome: string;
  /** A stage, `ACCEPTED` or `FAILED`. */
  target: string;
  spendsRound: boolean;
}

export interface Node {
  stage: Stage;
  kind: StageKind;
  edges: Edge[];
}

function kindOf({ kind }: Stage): StageKind {
  const found = Object.hasOwn(stageKinds, kind) ? stageKinds[kind] : engineKinds[kind];
  if (!found) throw new Error(`There is no kind of stage named ${kind}.`);
  return found;
}

/** Nearly every guard of a run asks for these, and a workflow never changes. */
const knownNodes = new WeakMap<Workflow, Node[]>();

/** Every state in which the run works, in the order of the workflow, and then the engine's. Do not change the list. */
export function nodesOf(workflow: Workflow): Node[] {
  const nodes = knownNodes.get(workflow) ?? routeStages(workflow);
  knownNodes.set(workflow, nodes);
  return nodes;
}

function routeStages(workflow: Workflow): Node[] {
  const own = ownNodes(workflow);
  return changesFiles(workflow) ? [...own, ...landingNodes(own)] : own;
}

export function changesFiles({ stages }: Workflow): boolean {
  return stages.some((stage) => kindOf(stage).changesFiles);
}

/** The stages that follow one when all goes well, up to the end or to the first that would come again. */
export function successPath(nodes: Node[], from: Node): Node[] {
  const path: Node[] = [];
  for (let node = successorOf(nodes, from); node && !path.includes(node); node = successorOf(nodes, node))
    path.push(node);
  return path;
}

function successorOf(nodes: Node[], { edges }: Node): Node | undefined {
  return nodes.find(({ stage }) => stage.name === edges[0]?.target);
}

function ownNodes(workflow: Workflow): Node[] {
  const { stages } = workflow;
  const exit = changesFiles(workflow) ? VERIFYING : ACCEPTED;
  return stages.map((stage, index) => {
    const kind = kindOf(stage);
    const earlier = stages.slice(0, index);
    // With no implementer before it, a stage may be about what a planner or an answer said.
    const author = ["implement", "plan", "ask"]
      .map((wanted) => earlier.findLast((each) => each.kind === wanted))
      .find((each) => each?.kind === "implement" || (each && stage.kind === "approve"));
    const next = stages[index + 1]?.name ?? exit;
    const defaults = { next, back: author?.name ?? FAILED, end: ACCEPTED, fail: FAILED };
    const edges = Object.entries(kind.outcomes).flatMap(([outcome, direction]) => {
      const wanted = kind.returnsTo?.[outcome];
      const usual = wanted
        ? [...earlier, stage].findLast((each) => each.kind === wanted)?.name
        : defaults[direction];
      if (!usual) return [];
      const target = stage.on?.[outcome] ?? usual;
      return { outcome, target: target === LANDING ? exit : target, spendsRound: direction === "back" };
    });
    return { stage, kind, edges };
  });
}

function landingNodes(own: Node[]): Node[] {
  const judges = finalStretch(own);
  const check = judges.find(({ stage }) => stage.kind === "check");
  const firstCheck = check?.stage.name;
  const implementers = own.filter(({ stage }) => stage.kind === "implement").map(({ stage }) => stage.name);
  const fixer = check?.edges.find(({ spendsRound, target }) => spendsRound && implementers.includes(target));
  const implementer = fixer?.target ?? implementers.at(-1) ?? FAILED;
  const node = (name: string, kind: string, targets: Record<string, string>): Node => {
    const stage = { name, kind };
    const edges = Object.entries(kindOf(stage).outcomes).map(([outcome, direction]) => ({
      outcome,
      target: targets[outcome] ?? (direction === "back" ? implementer : ACCEPTED),
      spendsRound: direction === "back",
    }));
    return { stage, kind: kindOf(stage), edges };
  };
  return [
    // A change that was merged with the user's edits is checked again, even if the workflow checks nothing.
    ...(firstCheck ? [] : [node("rechecking", "check", { passed: VERIFYING })]),
    node(VERIFYING, "verify", { same: LANDING, changed: judges[0]?.stage.name ?? "rechecking" }),
    node(LANDING, "land", { landed: "confirming", moved: firstCheck ?? "rechecking" }),
    node("confirming", "confirm", { passed: "committing", waived: "verifying" }),
    node("committing", "commit", {}),
  ];
}

/** The stages between the last change of the files and the landing. */
function finalStretch(own: Node[]): Node[] {
  const stretches = own.filter(({ kind }) => kind.changesFiles).map((node) => successPath(own, node));
  return stretches.findLast((path) => !path.some(({ kind }) => kind.changesFiles)) ?? [];
}

/** Whether a run of the workflow has any use for the project's setup, and for its checks. */
export function commandNeedsOf(workflow: Workflow): { runsCommands: boolean; runsProjectChecks: boolean } {
  const nodes = nodesOf(workflow);
  return {
    runsCommands: nodes.some(({ kind }) => kind.commands),
    runsProjectChecks: nodes.some(({ stage }) => stage.kind === "check" && !stage.commands),
  };
}
