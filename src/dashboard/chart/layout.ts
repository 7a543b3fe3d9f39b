import type { StateOutline } from "../../contract/dashboard.ts";
import { routesOf } from "./detours.ts";
import type { Link, Shape } from "./shape.ts";

type Point = [x: number, y: number];

export interface Box {
  state: StateOutline;
  kind: "stop" | "group" | "reason" | "exit";
  x: number;
  y: number;
  width: number;
  height: number;
  caption?: string;
  /** The paths of the states that are drawn inside a group. */
  holds?: string[];
}

export interface Arrow {
  from: string;
  to: string;
  kind: "onward" | "detour" | "siding";
  points: Point[];
  label?: { text: string; at: Point; anchor: "start" | "middle" | "end" };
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
const GAP = 6;
const REASON = 26;
const EXIT = 36;
const TO_SIDING = 24;
/** The room that a detour's label has beside its stop, before more is added. */
const LABEL = 66;

/** Lays the line out from left to right, or from top to bottom, with the siding beside it. */
export function layOut(shape: Shape, isUpright: boolean): Drawing {
  const stages = shape.line.flatMap(({ state, stops }) => stops.filter((stop) => stop !== state));
  const size = isUpright
    ? {
        link: 24,
        between: 26,
        toTracks: LABEL + overhangOf(shape.detours),
        track: 8,
        stop: [PAD, PAD + Math.max(116, ...stages.map(widthOf))] as Span,
      }
    : { link: 20, between: 22, toTracks: 4, track: 15, stop: [TITLE + 12, TITLE + 46] as Span };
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

  const routes = routesOf(shape);
  const depthOf = (track: number): number => size.stop[1] + size.toTracks + (track + 1) * size.track;
  const lineEdge = depthOf(Math.max(-1, ...routes.map(({ track }) => track))) + PAD;
  let cursor = 0;
  const sections: { path: string; along: Span; across: Span }[] = [];
  for (const { state, stops } of shape.line) {
    const start = cursor;
    const isGroup = !stops.includes(state);
    if (isGroup) cursor += isUpright ? TITLE : PAD;
    for (const stop of stops) {
      const leaving = routes.filter(({ from }) => from === stop.path);
      const ports = leaving.length + 1;
      if (!isUpright) cursor += overhangOf(leaving.filter(({ isBack }) => isBack));
      const length = isUpright ? Math.max(36, ports * 15) : widthOf(stop);
      const across: Span = isUpright && !isGroup ? [0, Math.max(size.stop[1], widthOf(stop))] : size.stop;
      place(stop, "stop", [cursor, cursor + length], across);
      cursor += length + size.link;
    }
    cursor += (isGroup ? PAD : 0) - size.link;
    if (isGroup) place(state, "group", [start, cursor], [0, lineEdge]).holds = stops.map(({ path }) => path);
    sections.push({ path: state.path, ...spanOf(state.path) });
    cursor += size.between;
  }
  const lineEnd = cursor - size.between;

  // An upright arrow keeps to the right of the groups' titles.
  const axis = isUpright ? 92 : at(size.stop, 0.5);
  for (const { from, to, label: text } of shape.onward) {
    const gap: Span = [spanOf(from).along[1], spanOf(to).along[0]];
    const label: Arrow["label"] = isUpright
      ? { text, at: [axis + 7, at(gap, 0.5)], anchor: "start" }
      : { text, at: [at(gap, 0.5), size.stop[0] - 7], anchor: "middle" };
    arrows.push({ from, to, kind: "onward", points: gap.map((along) => point(along, axis)), label });
  }

  for (const { from, to, label: text, track, isBack, ...ports } of routes) {
    const [source, target, depth] = [spanOf(from), spanOf(to), depthOf(track)];
    const [start, end] = [at(source.along, ports.start), at(target.along, ports.end)];
    const points = [
      point(start, source.across[1]),
      point(start, depth),
      point(end, depth),
      point(end, target.across[1]),
    ];
    const label: Arrow["label"] = isUpright
      ? { text, at: [source.across[1] + 6, start - 6], anchor: "start" }
      : { text, at: [start + (isBack ? -7 : 7), depth - 7], anchor: isBack ? "end" : "start" };
    arrows.push({ from, to, kind: "detour", points, label });
  }

  const { siding } = shape;
  const sidingStart = lineEdge + TO_SIDING;
  if (siding) {
    const feeders = sections.filter(({ path }) => shape.leadsTo(path, siding.path));
    const length = Math.max(...feeders.map(({ along }) => along[1]));
    const reasons = flow(siding.states, point(0, sidingStart), isUpright ? 0 : length);
    const [right, bottom] = extentOf(reasons);
    const [along, across] = point(right + PAD, bottom + PAD);
    place(siding, "group", [0, Math.max(length, along)], [sidingStart, across]).holds = siding.states.map(
      ({ path }) => path,
    );
    boxes.push(...reasons);
    for (const { path, along, across } of feeders) {
      const isTwoWay = shape.leadsTo(siding.path, path);
      const ends = (shift: number): Point[] => [
        point(at(along, 0.5) + shift, across[1]),
        point(at(along, 0.5) + shift, sidingStart),
      ];
      arrows.push({ from: path, to: siding.path, kind: "siding", points: ends(isTwoWay ? 7 : 0) });
      if (isTwoWay) arrows.push({ from: siding.path, to: path, kind: "siding", points: ends(-7).reverse() });
    }
  }

  // Any state can take these, so a caption says more than a dozen arrows would.
  const [width, height] = extentOf(boxes);
  shape.exits.forEach(({ state, from }, index) => {
    const side = isUpright ? (width + GAP) / shape.exits.length - GAP : EXIT;
    const start = (isUpright ? 0 : lineEdge) + index * (side + GAP);
    const along: Span = isUpright
      ? [height + 18, height + 18 + EXIT]
      : [lineEnd - widthOf(shape.stops.at(-1) ?? state), lineEnd];
    const box = place(state, "exit", along, [start, start + side]);
    box.caption = `from ${from.includes("") ? "any state" : from.length > 2 ? `${from.length} states` : from.join(", ")}`;
  });

  const [right, bottom] = extentOf(boxes);
  boxes.sort((one, other) => Number(other.kind === "group") - Number(one.kind === "group"));
  return { width: right, height: bottom, boxes, arrows };
}

/** Sets the states of a group with this corner in rows below its title, as words are set in lines. With no room, in a column. */
function flow(states: StateOutline[], [left, top]: Point, room: number): Box[] {
  const widest = Math.max(...states.map(widthOf));
  let [x, y] = [PAD, TITLE];
  return states.map((state) => {
    const width = room > 0 ? widthOf(state) : widest;
    if (x > PAD && x + width > room - PAD) [x, y] = [PAD, y + REASON + GAP];
    const box: Box = { state, kind: "reason", x: left + x, y: top + y, width, height: REASON };
    x += width + GAP;
    return box;
  });
}

function widthOf({ name }: StateOutline): number {
  return Math.max(name.length, 6) * 7 + 22;
}

/** How much more than `LABEL` the longest of these labels needs. */
function overhangOf(links: Link[]): number {
  return Math.max(0, ...links.map(({ label }) => label.length * 6 - LABEL));
}

function extentOf(boxes: Box[]): Point {
  return [
    Math.max(...boxes.map(({ x, width }) => x + width)),
    Math.max(...boxes.map(({ y, height }) => y + height)),
  ];
}

function at([start, end]: Span, share: number): number {
  return start + (end - start) * share;
}
