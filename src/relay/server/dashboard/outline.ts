import type { AnyStateMachine, AnyStateNode } from "xstate";
import type { ChartOutline, StateOutline } from "../../../contract/dashboard.ts";

/**
 * A chart's states, and the transitions that move between them. Those that only run actions are left out.
 * A history state is only ever a target, so it is not listed among the states.
 */
export function outlineOf({ root }: AnyStateMachine): ChartOutline {
  const { initial = "", states } = outlineState(root);
  return { initial, states, transitions: transitionsFrom(root) };
}

function outlineState(node: AnyStateNode): StateOutline {
  const [initial] = node.initial.target;
  return {
    path: pathOf(node),
    name: node.key,
    initial: initial && pathOf(initial),
    isEnd: node.type === "final" || node.tags.includes("over"),
    states: Object.values<AnyStateNode>(node.states)
      .filter(({ type }) => type !== "history")
      .map(outlineState),
  };
}

function transitionsFrom(node: AnyStateNode): ChartOutline["transitions"] {
  const own = [...(node.always ?? []), ...[...node.transitions.values()].flat()];
  return [
    ...own.flatMap(({ target = [], eventType, guard, meta }) =>
      target.map((to) => ({
        from: pathOf(node),
        to: pathOf(to),
        label: eventType ? eventType.replace(/^xstate\.after\.([^.]+).*/, "after $1") : nameOf(guard),
        outcome: meta?.outcome,
      })),
    ),
    ...Object.values<AnyStateNode>(node.states).flatMap(transitionsFrom),
  ];
}

function pathOf(node: AnyStateNode): string {
  return node.path.join(".");
}

/** XState's `and`, `or` and `not` give functions that are named after themselves and carry their operands. */
function nameOf(guard: unknown): string {
  if (typeof guard !== "function") return typeof guard === "string" ? guard : "";
  const operands = "guards" in guard && Array.isArray(guard.guards) ? guard.guards.map(nameOf) : [];
  return guard.name === "not" ? `not ${operands[0]}` : operands.join(` ${guard.name} `);
}
