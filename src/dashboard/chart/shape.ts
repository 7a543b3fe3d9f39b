import type { ChartOutline, StateOutline, TransitionOutline } from "../../contract/dashboard.ts";

export const GOAL = "final-acceptance-pass";

/** The states in which a workflow's stages lie. */
const PHASES = ["progress", "done"];
const SIDING = "blocker";

export interface Link {
  from: string;
  to: string;
  /** The outcomes that take it. Empty on the way into the first stage. */
  label: string;
}

/** Stops that follow each other within one top-level state, or a top-level state that is itself a stop. */
export interface Section {
  state: StateOutline;
  stops: StateOutline[];
}

/** A chart sorted into what can be read at a glance: one line to the goal, and the ways off it. */
export interface Shape {
  /** A state has several sections if the workflow leaves it and comes back. */
  line: Section[];
  /** The state that the line falls into and comes back from. */
  siding?: StateOutline;
  /** The other states, each with the states that lead to it. An empty name stands for any state. */
  exits: { state: StateOutline; from: string[] }[];
  /** The line's innermost states, in the order in which a run passes them when all goes well. */
  stops: StateOutline[];
  /** The transitions from a stop to the next. */
  onward: Link[];
  /** The transitions that go back, or skip a stop. */
  detours: Link[];
  leadsTo(from: string, to: string): boolean;
}

export function shapeOf({ initial, states, transitions }: ChartOutline): Shape {
  const leadsTo = (from: string, to: string): boolean =>
    transitions.some((each) => isWithin(each.from, from) && isWithin(each.to, to));

  const onLine = states.filter(({ path }) => [initial, ...PHASES, GOAL].includes(path));
  const siding = states.find(({ path }) => path === SIDING);
  const stops = inOrder(
    onLine.flatMap((state) => (PHASES.includes(state.path) ? state.states : [state])),
    transitions,
  );
  const line: Section[] = [];
  for (const stop of stops) {
    const state = onLine.find(({ path }) => isWithin(stop.path, path)) ?? stop;
    if (line.at(-1)?.state !== state) line.push({ state, stops: [] });
    line.at(-1)?.stops.push(stop);
  }

  const links = stops.flatMap(({ path: from }) =>
    stops.flatMap(({ path: to }): Link[] => {
      const outcomes = transitions.flatMap(
        (each) => (each.from === from && each.to === to && each.outcome) || [],
      );
      const isWayIn = from === initial && to === stops[1]?.path;
      return outcomes.length > 0 || isWayIn ? [{ from, to, label: outcomes.join(", ") }] : [];
    }),
  );
  const place = (path: string): number => stops.findIndex((stop) => stop.path === path);
  const onward = links.filter(({ from, to }) => place(to) === place(from) + 1);

  const exits = states
    .filter((state) => state !== siding && !onLine.includes(state))
    .map((state) => {
      const sources = transitions.filter(({ to }) => isWithin(to, state.path));
      return { state, from: [...new Set(sources.map(({ from }) => from.split(".").at(-1) ?? ""))] };
    });
  const detours = links.filter((link) => !onward.includes(link));
  return { line, siding, exits, stops, onward, detours, leadsTo };
}

/** Follows each stage's first outcome from the start. A stage that this misses goes before the one that it leads to. */
function inOrder(stops: StateOutline[], transitions: TransitionOutline[]): StateOutline[] {
  function successorOf({ path }: StateOutline): StateOutline | undefined {
    const edges = transitions.filter(({ from }) => from === path);
    // The start has no outcomes. Its last way to a stage is the usual one, after that of a later landing.
    const edge =
      edges.find(({ outcome }) => outcome) ??
      edges.findLast(({ to }) => stops.some((stop) => stop.path === to));
    return stops.find((stop) => stop.path === edge?.to);
  }
  const stages = stops.filter(({ path }) => path !== GOAL);
  const ordered: StateOutline[] = [];
  for (
    let stop = stages[0];
    stop && stages.includes(stop) && !ordered.includes(stop);
    stop = successorOf(stop)
  )
    ordered.push(stop);
  for (const stop of stages.filter((each) => !ordered.includes(each))) {
    const before = ordered.indexOf(successorOf(stop) ?? stop);
    ordered.splice(before > 1 ? before : ordered.length, 0, stop);
  }
  return [...ordered, ...stops.filter(({ path }) => path === GOAL)];
}

function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}.`);
}
