import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ChartOutline } from "../../contract/dashboard.ts";
import { words } from "../format.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { toneOf } from "../parts/badge.tsx";
import { useWidth } from "../parts/hooks.ts";
import { Pending } from "../parts/placeholders.tsx";
import { ArrowLine } from "./arrow.tsx";
import { type Arrow, type Box, layOut } from "./layout.ts";
import { GOAL, shapeOf } from "./shape.ts";

/** Drawn any smaller, the words could not be read, so the chart turns upright. */
const SMALLEST_SCALE = 0.72;

interface StatechartProps {
  runId: string;
  current: string;
  visited: string[];
  /** How often each edge was taken, by `<stage> <outcome>`. */
  outcomes: Record<string, number>;
  /** The stage in which the run is held up, or has stopped. */
  heldIn?: string;
  isNotApplied: boolean;
}

/** The chart of the run's workflow, with its current state, those that it has been in, and the edges that it took. */
export function Statechart({ runId, ...progress }: StatechartProps): VNode {
  const { data: outline, error } = useLive(
    runId,
    () => request<ChartOutline>(`/runs/${encodeURIComponent(runId)}/chart`),
    () => false,
  );
  const { current, isNotApplied } = progress;
  const label = `The run is in the state ${current}${isNotApplied ? ", and its change was not applied" : ""}`;
  return outline ? <Chart outline={outline} label={label} {...progress} /> : <Pending error={error} />;
}

interface ChartProps extends Partial<Omit<StatechartProps, "runId">> {
  outline: ChartOutline;
  label: string;
}

/** Without a current state, it is the chart of a workflow and of no run. */
export function Chart({
  outline,
  label,
  current,
  visited = [],
  outcomes = {},
  heldIn,
  isNotApplied = false,
}: ChartProps): VNode {
  const [ref, room] = useWidth();
  const [wide, upright] = useMemo(
    () => [false, true].map((isUpright) => layOut(shapeOf(outline), isUpright)),
    [outline],
  );
  const isUpright = room < (wide?.width ?? 0) * SMALLEST_SCALE;
  const drawing = isUpright ? upright : wide;

  // A stage that is passed at once leaves no mark in the journal, only its outcome.
  const wasIn = (path: string): boolean =>
    visited.includes(path) || Object.keys(outcomes).some((edge) => edge.startsWith(`${stageAt(path)} `));
  const timesTaken = ({ from, to, kind, label }: Arrow): number => {
    if (kind === "siding") return 0;
    if (!label?.text) return Number(wasIn(to));
    return label.text
      .split(", ")
      .reduce((sum, outcome) => sum + (outcomes[`${stageAt(from)} ${outcome}`] ?? 0), 0);
  };
  const standingOf = ({ kind, state: { path, name }, holds = [path] }: Box): string => {
    if (current === undefined) return kind === "group" || kind === "reason" ? "ahead" : "visited";
    if (holds.includes(current)) return "current";
    if (kind === "stop" && path !== name && name === heldIn) return "held";
    return holds.some(wasIn) ? "visited" : "ahead";
  };

  return (
    <div ref={ref} class="statechart" data-upright={isUpright}>
      {drawing && (
        <svg
          viewBox={`-4 -4 ${drawing.width + 8} ${drawing.height + 8}`}
          style={{ maxWidth: `${drawing.width * 1.1}px` }}
          role="img"
          aria-label={label}
        >
          {drawing.boxes.map((box) => (
            <State
              key={`${box.state.path} ${box.holds}`}
              box={box}
              standing={standingOf(box)}
              isNotApplied={isNotApplied && box.state.path === GOAL}
            />
          ))}
          {/* Edges share tracks, so those that were taken are drawn last. */}
          {drawing.arrows
            .toSorted((one, other) => timesTaken(one) - timesTaken(other))
            .map((arrow) => (
              <Edge key={String(arrow.points)} arrow={arrow} times={timesTaken(arrow)} />
            ))}
        </svg>
      )}
    </div>
  );
}

function stageAt(path: string): string {
  return path.slice(path.indexOf(".") + 1);
}

function Edge({ arrow: { from, kind, points, label }, times }: { arrow: Arrow; times: number }): VNode {
  return (
    <g data-edge={`${stageAt(from)} ${label?.text ?? ""}`} data-times={times}>
      <ArrowLine points={points} kind={kind} isTaken={times > 0} />
      {label?.text && (
        <text
          class="outcome"
          data-taken={times > 0}
          x={label.at[0]}
          y={label.at[1]}
          text-anchor={label.anchor}
        >
          {times > 1 ? `${label.text} ×${times}` : label.text}
        </text>
      )}
    </g>
  );
}

function State({
  box,
  standing,
  isNotApplied,
}: {
  box: Box;
  standing: string;
  isNotApplied: boolean;
}): VNode {
  const { state, kind, x, y, width, height, caption } = box;
  const isGroup = kind === "group";
  return (
    <g
      class="state"
      data-state={state.path}
      data-kind={kind}
      data-standing={standing}
      data-tone={isNotApplied || standing === "held" ? "warn" : toneOf(state.path)}
      transform={`translate(${x} ${y})`}
    >
      <rect width={width} height={height} rx={isGroup ? 12 : state.isEnd ? Math.min(height / 2, 18) : 8} />
      <text x={isGroup ? 12 : width / 2} y={isGroup ? 15 : height / 2 - (caption ? 6 : 0)}>
        {isNotApplied ? "not applied" : kind === "reason" ? words(state.name) : state.name}
      </text>
      {caption && (
        <text class="caption" x={width / 2} y={height / 2 + 8}>
          {caption}
        </text>
      )}
    </g>
  );
}
