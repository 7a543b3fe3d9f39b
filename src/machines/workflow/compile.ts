import { LRUCache } from "lru-cache";
import { type AnyStateMachine, type AnyStateNode, and, setup } from "xstate";
import type { Workflow } from "../../contract/workflows.ts";
import { stageForAmendment } from "../run/amendments.ts";
import { type Blocker, blockers } from "../run/blockers.ts";
import * as frame from "../run/frame.ts";
import type { RunInput } from "../run/input.ts";
import { newRun } from "../run/new-run.ts";
import { beginStage, currentNode, outcomeOf } from "../run/progress.ts";
import { act, type Run, when } from "../run/run.ts";
import type { Slot } from "../run/slots.ts";
import { findSlot, newSlot } from "../run/slots.ts";
import type { Rule } from "../stages/stage-kind.ts";
import { loopLimit } from "../vocabulary.ts";
import { ACCEPTED, type Edge, FAILED, type Node, nodesOf, VERIFYING } from "./routes.ts";

const compiled = new LRUCache<string, AnyStateMachine>({ max: 100 });

/** The chart of a run with this workflow: one state for each stage, and one edge for each outcome. */
export function compile(workflow: Workflow): AnyStateMachine {
  // The chart has only the workflow's shape. The stages' options are read from the run.
  const shape = JSON.stringify(workflow.stages.map(({ name, kind, on }) => [name, kind, on]));
  const chart = compiled.get(shape) ?? build(nodesOf(workflow));
  compiled.set(shape, chart);
  return chart;
}

function build(nodes: Node[]): AnyStateMachine {
  const late = nodes.filter(({ kind }) => kind.isLate);
  const early = nodes.filter(({ kind }) => !kind.isLate);
  const chart = setup({ ...implementationsOf(nodes), delays: frame.delays } as never).createMachine({
    id: "run",
    context: ({ input }: { input: RunInput }) => newRun(input, slotsOf(input.workflow)),
    options: loopLimit,
    initial: "ready",
    states: {
      queued: frame.queued,
      ready: frame.ready(waysIn(nodes)),
      progress: phase(early, nodes),
      blocker: frame.blocker(blockersOf(nodes)),
      ...(late.length > 0 && { done: phase(late, nodes) }),
      ...frame.restingStates,
    },
    on: frame.events,
  } as never) as unknown as AnyStateMachine;
  requireKnownNames(chart, chart.root);
  return chart;
}

/** From `ready` a run begins, or goes back through a history state to the stage that it was in. */
function waysIn(nodes: Node[]): frame.Transition[] {
  const gate = nodes.filter(({ stage }) => stage.name === VERIFYING);
  const late = {
    guard: frame.all("hasWorkspace", "!isGoingBack", "isInLateStage"),
    target: "#run.done.history",
  };
  const afterAmendment = nodes.flatMap((node) => (node.kind.amend ? [] : stageForAmendment(nodes, node)));
  return [
    ...[...new Set(afterAmendment)].map((name) => ({
      guard: and([`goes back to ${name}`, frame.all("hasWorkspace", "hasNoJobs")] as never),
      ...enter(name, nodes),
    })),
    ...gate.map(() => ({
      guard: frame.all("hasWorkspace", "!hasBegun", "isLaterLanding"),
      ...enter(VERIFYING, nodes),
    })),
    { guard: frame.all("hasWorkspace", "!hasBegun"), ...enter(nodes[0]?.stage.name ?? "", nodes) },
    ...(nodes.some(({ kind }) => kind.isLate) ? [late] : []),
    { guard: frame.all("hasWorkspace", "!isGoingBack"), target: "#run.progress.history" },
  ];
}

function phase(own: Node[], all: Node[]): object {
  const states = own.map((node) => [node.stage.name, { always: transitionsOf(node, all) }]);
  return {
    ...frame.whileActive,
    initial: own[0]?.stage.name,
    states: { ...Object.fromEntries(states), history: { type: "history" } },
  };
}

function transitionsOf({ kind, edges }: Node, nodes: Node[]): frame.Transition[] {
  const rules = Object.entries(kind.rules).map(([name, rule]) =>
    rule === "blocker" ? frame.blockedBy(name as Blocker) : { guard: `${name}IsDue`, actions: [name] },
  );
  return [...edges.flatMap((edge) => edgeTransitions(edge, nodes)), ...rules];
}

function edgeTransitions({ outcome, target, spendsRound }: Edge, nodes: Node[]): frame.Transition[] {
  const edge = { guard: outcome, meta: { outcome } };
  if (target === ACCEPTED)
    return [{ ...edge, target: `#run.${ACCEPTED}`, actions: ["leaveStage", "accept"] }];
  if (target === FAILED) return [{ ...edge, target: `#run.${FAILED}`, actions: ["failStage"] }];
  const { actions, ...entering } = enter(target, nodes);
  if (!spendsRound) return [{ ...edge, ...entering, actions: ["leaveStage", ...actions] }];
  return [
    {
      ...edge,
      ...entering,
      guard: and([outcome, "hasRoundsLeft"] as never),
      actions: ["sendBack", ...actions],
    },
    { guard: outcome, target: "#run.blocker.rounds" },
  ];
}

/** Work starts on the edge, because coming back through history would run an entry action again. */
function enter(name: string, nodes: Node[]): { target: string; actions: string[] } {
  const isLate = nodes.find(({ stage }) => stage.name === name)?.kind.isLate;
  return { target: `#run.${isLate ? "done" : "progress"}.${name}`, actions: [`begin ${name}`] };
}

function blockersOf(nodes: Node[]): Blocker[] {
  const named = nodes.flatMap(({ kind, edges }) => [
    ...Object.keys(kind.rules).filter((name) => kind.rules[name] === "blocker"),
    ...(edges.some(({ spendsRound, target }) => spendsRound && target !== FAILED) ? ["rounds"] : []),
  ]);
  return (Object.keys(blockers) as Blocker[]).filter(
    (name) => frame.alwaysPossible.includes(name) || named.includes(name),
  );
}

/** Every guard and action acts on the run's current stage, so stages of one kind share them. */
function implementationsOf(nodes: Node[]): { guards: object; actions: object } {
  const guards: Record<string, unknown> = { ...frame.guards };
  const actions: Record<string, unknown> = { ...frame.actions };
  for (const { stage, kind, edges } of nodes) {
    actions[`begin ${stage.name}`] = act((run) => beginStage(run, stage.name));
    guards[`goes back to ${stage.name}`] = when((run) => run.goingBackTo === stage.name);
    for (const { outcome } of edges) guards[outcome] = when((run) => outcomeOf(run) === outcome);
    for (const [name, rule] of Object.entries(kind.rules)) {
      if (rule === "blocker") continue;
      guards[`${name}IsDue`] = when(
        (run) => run.unapproved.length === 0 && ruleOf(run, name).isDue(run, currentNode(run).stage),
      );
      actions[name] = act((run, out) => ruleOf(run, name).apply(run, currentNode(run).stage, out));
    }
  }
  return { guards, actions };
}

function ruleOf(run: Run, name: string): Rule {
  return currentNode(run).kind.rules[name] as Rule;
}

/** The slots whose workers are hired ahead of their work, so that their sessions are ready in time. */
function slotsOf(workflow: Workflow): Slot[] {
  const slots: Slot[] = [];
  let worktree: number | null = null;
  for (const { stage, kind } of nodesOf(workflow)) {
    if (kind.changesFiles) worktree = 1;
    for (const { role, handIn } of kind.roles?.(stage) ?? []) {
      const position = {
        role,
        handIn,
        worktree: handIn === "verdict" ? 1 : handIn === "choice" ? null : worktree,
      };
      if (!findSlot(slots, position)) slots.push(newSlot(position));
    }
  }
  return slots;
}

/** XState passes over an unknown action in silence. */
function requireKnownNames(chart: AnyStateMachine, node: AnyStateNode): void {
  const transitions = [...(node.always ?? []), ...[...node.transitions.values()].flat()];
  const used = [...node.entry, ...node.exit, ...transitions.flatMap(({ actions }) => actions)];
  const unknown = used.find((name) => typeof name === "string" && !(name in chart.implementations.actions));
  if (unknown) throw new Error(`${node.id} names the unknown action ${unknown}.`);
  for (const child of Object.values<AnyStateNode>(node.states)) requireKnownNames(chart, child);
}
