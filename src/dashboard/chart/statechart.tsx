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
import { isWithin, shapeOf } from "./shape.ts";

const NARROWEST_WIDE = 680;

/** The run's chart as its definition has it, with the current state lit and those that it has been in tinted. */
export function Statechart({ current, visited }: { current: string; visited: string[] }): VNode {
  const { data: outline, error } = useLive(
    "chart",
    () => request<ChartOutline>("/run-chart"),
    () => false,
  );
  const [ref, room] = useWidth();
  const isUpright = room < NARROWEST_WIDE;
  const drawing = useMemo(() => outline && layOut(shapeOf(outline), isUpright), [outline, isUpright]);

  const standingOf = (path: string): string => {
    if (isWithin(current, path)) return "current";
    return visited.some((each) => isWithin(each, path)) ? "visited" : "ahead";
  };

  return (
    <div ref={ref} class="statechart" data-upright={isUpright}>
      {drawing ? (
        <svg
          viewBox={`-4 -4 ${drawing.width + 8} ${drawing.height + 8}`}
          role="img"
          aria-label={`The run is in the state ${current}`}
        >
          {drawing.boxes.map((box) => (
            <State key={box.state.path} box={box} standing={standingOf(box.state.path)} />
          ))}
          {drawing.arrows.map(({ from, to, kind, points, label }) => (
            <ArrowLine
              key={`${from} ${to} ${label}`}
              points={points}
              kind={kind}
              label={label && words(label)}
            />
          ))}
        </svg>
      ) : (
        <Pending error={error} />
      )}
    </div>
  );
}

function State({ box, standing }: { box: Box; standing: string }): VNode {
  const { state, kind, x, y, width, height, caption } = box;
  const isGroup = kind === "group";
  return (
    <g
      class="state"
      data-state={state.path}
      data-kind={kind}
      data-standing={standing}
      data-tone={toneOf(state.path)}
      transform={`translate(${x} ${y})`}
    >
      <rect width={width} height={height} rx={isGroup ? 12 : state.isEnd ? Math.min(height / 2, 18) : 8} />
      <text x={isGroup ? 12 : width / 2} y={isGroup ? 15 : height / 2 - (caption ? 6 : 0)}>
        {words(state.name)}
      </text>
      {caption && (
        <text class="caption" x={width / 2} y={height / 2 + 8}>
          {caption}
        </text>
      )}
    </g>
  );
}
