import type { AnyStateNode, AnyTransitionDefinition } from "xstate";

/** A chart in the shape of an XState config, with its guards and actions by name. */
export function definitionOf(node: AnyStateNode): object {
  const on = [...node.transitions].map(([event, transitions]) => [event, transitions.map(transitionOf)]);
  const states = Object.entries(node.states).map(([name, child]) => [name, definitionOf(child)]);
  return {
    id: node.id,
    type: node.type === "history" ? node.type : undefined,
    initial: node.config.initial,
    tags: unlessEmpty(node.tags),
    entry: unlessEmpty(namesOf(node.entry)),
    exit: unlessEmpty(namesOf(node.exit)),
    always: node.always?.map(transitionOf),
    on: on.length > 0 ? Object.fromEntries(on) : undefined,
    states: states.length > 0 ? Object.fromEntries(states) : undefined,
  };
}

function transitionOf({ target, guard, actions, meta }: AnyTransitionDefinition): object {
  return {
    target: target?.[0] && `#${target[0].id}`,
    guard: guard && describeGuard(guard),
    actions: unlessEmpty(namesOf(actions)),
    meta,
  };
}

/** XState's `and`, `or` and `not` are functions of that name, which keep their operands in `guards`. */
function describeGuard(guard: unknown): string {
  if (typeof guard === "string") return guard;
  const { name, guards = [] } = guard as { name: string; guards?: unknown[] };
  return `${name}(${guards.map(describeGuard).join(", ")})`;
}

/** The others are XState's own, for timers. */
function namesOf(actions: readonly unknown[]): string[] {
  return actions.filter((action) => typeof action === "string");
}

function unlessEmpty(list: string[]): string[] | undefined {
  return list.length > 0 ? list : undefined;
}
