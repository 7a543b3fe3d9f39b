import type { ChartOutline, StateOutline } from "../../contract/dashboard.ts";

export const GOAL = "final-acceptance-pass";

/** The states that the charts share, as a run passes them. A workflow's stages lie in the middle two. */
const LINE = ["ready", "progress", "done", GOAL];
const SIDING = "blocker";

export interface Link {
  from: string;
  to: string;
  /** The outcomes that take it. Empty on the way into the first stage. */
  label: string;
}

/** A chart sorted into what can be read at a glance: one line to the goal, and the ways off it. */
export interface Shape {
  line: StateOutline[];
  /** The state that the line falls into and comes back from. */
  siding?: StateOutline;
  /** The other states, each with the states that lead to it. An empty name stands for any state. */
  exits: { state: StateOutline; from: string[] }[];
  /** The line's innermost states, in order. */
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

  const line = LINE.flatMap((path) => states.filter((state) => state.path === path));
  const siding = states.find(({ path }) => path === SIDING);
  const stops = line.flatMap((state) => (state.states.length > 0 ? state.states : [state]));

  const first = stops.find(({ path }) => transitions.some(({ from, to }) => from === initial && to === path));
  const links = stops.flatMap(({ path: from }) =>
    stops.flatMap(({ path: to }): Link[] => {
      const outcomes = transitions.flatMap(
        (each) => (each.from === from && each.to === to && each.outcome) || [],
      );
      const isWayIn = from === initial && to === first?.path;
      return outcomes.length > 0 || isWayIn ? [{ from, to, label: outcomes.join(", ") }] : [];
    }),
  );
  const place = (path: string): number => stops.findIndex((stop) => stop.path === path);
  const onward = links.filter(({ from, to }) => place(to) === place(from) + 1);

  const exits = states
    .filter((state) => state !== siding && !line.includes(state))
    .map((state) => {
      const sources = transitions.filter(({ to }) => isWithin(to, state.path));
      return { state, from: [...new Set(sources.map(({ from }) => from.split(".").at(-1) ?? ""))] };
    });
  const detours = links.filter((link) => !onward.includes(link));
  return { line, siding, exits, stops, onward, detours, leadsTo };
}

export function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}.`);
}
