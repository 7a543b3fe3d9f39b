import type { ChartOutline, StateOutline } from "../../contract/dashboard.ts";

const GOAL = "final-acceptance-pass";

/** A chart sorted into what can be read at a glance: one line to the goal, and the ways off it. */
export interface Shape {
  /** The top-level states on the shortest way from the start to the goal. */
  line: StateOutline[];
  /** The state with stages of its own that the line falls into and comes back from. */
  siding?: StateOutline;
  /** The other states, each with the states that lead to it. An empty name stands for any state. */
  exits: { state: StateOutline; from: string[] }[];
  /** The line's innermost states, in order. */
  stops: StateOutline[];
  /** Transitions from a stop back to an earlier one, the shortest first. */
  returns: { from: string; to: string; label: string }[];
  leadsTo(from: string, to: string): boolean;
}

export function shapeOf({ initial, states, transitions }: ChartOutline): Shape {
  const leadsTo = (from: string, to: string): boolean =>
    transitions.some((each) => isWithin(each.from, from) && isWithin(each.to, to));

  const line = shortestWay(states, initial, leadsTo);
  const others = states.filter((state) => !line.includes(state));
  const siding = others.find((state) => state.states.length > 0);
  const stops = line.flatMap((state) => (state.states.length > 0 ? state.states : [state]));

  const place = (path: string): number => stops.findIndex((stop) => stop.path === path);
  const length = ({ from, to }: { from: string; to: string }): number => place(from) - place(to);
  const returns = transitions
    .filter((each) => place(each.to) >= 0 && length(each) > 0)
    .sort((one, other) => length(one) - length(other));

  const exits = others
    .filter((state) => state !== siding)
    .map((state) => {
      const sources = transitions.filter(({ to }) => isWithin(to, state.path));
      return { state, from: [...new Set(sources.map(({ from }) => from.split(".")[0] ?? ""))] };
    });
  return { line, siding, exits, stops, returns, leadsTo };
}

export function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}.`);
}

function shortestWay(states: StateOutline[], initial: string, leadsTo: Shape["leadsTo"]): StateOutline[] {
  const ways = states.filter(({ path }) => path === initial).map((state) => [state]);
  for (const way of ways) {
    const last = way.at(-1)?.path ?? "";
    if (last === GOAL) return way;
    const next = states.filter((state) => !way.includes(state) && leadsTo(last, state.path));
    ways.push(...next.map((state) => [...way, state]));
  }
  return [];
}
