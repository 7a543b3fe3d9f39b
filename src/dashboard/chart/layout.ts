import type { StateOutline } from "../../contract/dashboard.ts";
import type { Shape } from "./shape.ts";

type Point = [x: number, y: number];

export interface Box {
  state: StateOutline;
  kind: "stop" | "group" | "reason" | "exit";
  x: number;
  y: number;
  width: number;
  height: number;
  caption?: string;
}

export interface Arrow {
  from: string;
  to: string;
  kind: "onward" | "return" | "siding";
  points: Point[];
  label?: string;
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  arrows: Arrow[];
}

/** A stretch along the line, or across it. Which of them is horizontal depends on the screen. */
type Span = [start: number, end: number];

const TITLE = 28;
const PAD = 10;
const RETURN_STEP = 9;
const GAP = 8;

const wide = { link: 20, between: 26, stop: [TITLE, TITLE + 36] as Span, toSiding: 28, siding: 66 };
const upright = { link: 18, between: 22, stop: [PAD, PAD + 124] as Span, toSiding: 26, siding: 126 };

/** Lays the line out from left to right, or from top to bottom, with the siding beside it. */
export function layOut(shape: Shape, isUpright: boolean): Drawing {
  const size = isUpright ? upright : wide;
  const point = (along: number, across: number): Point => (isUpright ? [across, along] : [along, across]);
  const boxes: Box[] = [];
  const arrows: Arrow[] = [];
  const spans = new Map<string, { along: Span; across: Span }>();
  const spanOf = (path: string): { along: Span; across: Span } =>
    spans.get(path) ?? { along: [0, 0], across: [0, 0] };

  function place(state: StateOutline, kind: Box["kind"], along: Span, across: Span): Box {
    const [[x, y], [right, bottom]] = [point(along[0], across[0]), point(along[1], across[1])];
    const box = { state, kind, x, y, width: right - x, height: bottom - y };
    spans.set(state.path, { along, across });
    boxes.push(box);
    return box;
  }

  const lineEdge = size.stop[1] + (shape.returns.length + 1) * RETURN_STEP + 4;
  let cursor = 0;
  for (const state of shape.line) {
    const start = cursor;
    const isGroup = state.states.length > 0;
    if (isGroup) cursor += isUpright ? TITLE : PAD;
    for (const stop of isGroup ? state.states : [state]) {
      const length = isUpright ? 32 : stop.name.length * 7 + 24;
      const across: Span = isUpright && !isGroup ? [0, lineEdge] : size.stop;
      place(stop, "stop", [cursor, cursor + length], across);
      cursor += length + size.link;
    }
    cursor += (isGroup ? PAD : 0) - size.link;
    if (isGroup) place(state, "group", [start, cursor], [0, lineEdge]);
    cursor += size.between;
  }
  const lineEnd = cursor - size.between;

  // An upright arrow keeps to the right of the groups' titles.
  const axis = isUpright ? size.stop[1] - 34 : middle(size.stop);
  shape.stops.slice(1).forEach(({ path: to }, index) => {
    const from = shape.stops[index]?.path ?? "";
    const points = [point(spanOf(from).along[1], axis), point(spanOf(to).along[0], axis)];
    arrows.push({ from, to, kind: "onward", points });
  });

  shape.returns.forEach(({ from, to, label }, index) => {
    const edge = size.stop[1];
    const depth = edge + (index + 1) * RETURN_STEP + 4;
    // Arrows leave and arrive at ports of their own, the longer ones further out, so that none overlap.
    const port = isUpright ? 7 : 14;
    const arrivals = shape.returns.slice(0, index).filter((each) => each.to === to).length;
    const [start, end] = [
      middle(spanOf(from).along) - port,
      middle(spanOf(to).along) + port * (1 - 2 * arrivals),
    ];
    const points = [point(start, edge), point(start, depth), point(end, depth), point(end, edge)];
    arrows.push({ from, to, kind: "return", points, label });
  });

  const { siding } = shape;
  const sidingAcross: Span = [lineEdge + size.toSiding, lineEdge + size.toSiding + size.siding];
  if (siding) {
    const feeders = shape.line.filter(({ path }) => shape.leadsTo(path, siding.path));
    const end = Math.max(...feeders.map(({ path }) => spanOf(path).along[1]));
    const group = place(siding, "group", [0, end], sidingAcross);
    boxes.push(...fill(group, isUpright));
    for (const { path } of feeders) {
      const { along, across } = spanOf(path);
      const isTwoWay = shape.leadsTo(siding.path, path);
      const ends = (shift: number): Point[] => [
        point(middle(along) + shift, across[1]),
        point(middle(along) + shift, sidingAcross[0]),
      ];
      arrows.push({ from: path, to: siding.path, kind: "siding", points: ends(isTwoWay ? 7 : 0) });
      if (isTwoWay) arrows.push({ from: siding.path, to: path, kind: "siding", points: ends(-7).reverse() });
    }
  }

  // Any state can take these, so a caption says more than a dozen arrows would.
  const goal = spanOf(shape.line.at(-1)?.path ?? "").along;
  const room: Span = isUpright ? [0, sidingAcross[1]] : [lineEdge - 22, sidingAcross[1]];
  shape.exits.forEach(({ state, from }, index) => {
    const along: Span = isUpright ? [lineEnd + 18, lineEnd + 60] : goal;
    const box = place(state, "exit", along, share(room, index, shape.exits.length));
    box.caption = `from ${from.includes("") ? "any state" : from.join(", ")}`;
  });

  return {
    width: Math.max(...boxes.map(({ x, width }) => x + width)),
    height: Math.max(...boxes.map(({ y, height }) => y + height)),
    boxes: boxes.sort((one, other) => Number(other.kind === "group") - Number(one.kind === "group")),
    arrows,
  };
}

/** Shares a group's room below its title among its states. */
function fill({ state: { states }, x, y, width, height }: Box, isUpright: boolean): Box[] {
  const columns: Span = [x + PAD, x + width - PAD];
  const rows: Span = [y + TITLE, y + height - PAD];
  // Side by side, a longer name gets a wider box.
  const weights = states.map(({ name }) => (isUpright ? 1 : name.length + 4));
  const sum = (count: number): number => weights.slice(0, count).reduce((total, weight) => total + weight, 0);
  return states.map((state, index) => {
    const part = (room: Span): Span => share(room, sum(index), sum(states.length), weights[index]);
    const [[left, right], [top, bottom]] = isUpright ? [columns, part(rows)] : [part(columns), rows];
    return { state, kind: "reason", x: left, y: top, width: right - left, height: bottom - top };
  });
}

function share([start, end]: Span, before: number, total: number, own = 1): Span {
  const unit = (end - start + GAP) / total;
  return [start + before * unit, start + (before + own) * unit - GAP];
}

function middle([start, end]: Span): number {
  return (start + end) / 2;
}
