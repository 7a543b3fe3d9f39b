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
import { type Box, layOut } from "./layout.ts";
import { GOAL, shapeOf } from "./shape.ts";

/** Drawn any smaller, the words could not be read, so the chart turns upright. */
const SMALLEST_SCALE = 0.72;

interface StatechartProps {
  runId: string;
  current: string;
  visited: string[];
  /** The stage in which the run is held up, or has stopped. */
  heldIn?: string;
  isNotApplied: boolean;
}

/** The chart of the run's workflow, with the current state lit and those that it has been in tinted. */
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

  const standingOf = ({ kind, state: { path, name }, holds = [path] }: Box): string => {
    if (current === undefined) return kind === "group" || kind === "reason" ? "ahead" : "visited";
    if (holds.includes(current)) return "current";
    if (kind === "stop" && path !== name && name === heldIn) return "held";
    return holds.some((each) => visited.includes(each)) ? "visited" : "ahead";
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
          {drawing.arrows.map(({ kind, points }) => (
            <ArrowLine key={String(points)} points={points} kind={kind} />
          ))}
          {drawing.arrows.map(
            ({ from, to, label }) =>
              label?.text && (
                <text
                  key={`${from} ${to}`}
                  class="outcome"
                  x={label.at[0]}
                  y={label.at[1]}
                  text-anchor={label.anchor}
                >
                  {label.text}
                </text>
              ),
          )}
        </svg>
      )}
    </div>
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
