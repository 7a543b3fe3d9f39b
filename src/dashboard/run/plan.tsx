import { Graph, layout } from "@dagrejs/dagre";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { stepLabel } from "../../contract/labels.ts";
import type { RunStatus, StepStatus } from "../../contract/status.ts";
import { ArrowLine } from "../chart/arrow.tsx";
import { toneOf } from "../parts/badge.tsx";
import { useWidth } from "../parts/hooks.ts";
import { Panel, Scroller } from "../parts/panel.tsx";
import { Pairs } from "../parts/text.tsx";

const STEP = { width: 156, height: 66 };

interface Placement {
  width: number;
  height: number;
  corners: Map<string, { left: string; top: string }>;
  edges: { key: string; points: [number, number][] }[];
}

export function Plan({ status }: { status: RunStatus }): VNode {
  const { steps, stages, detail, outcome } = status;
  const [chosenId, choose] = useState<string>();
  const [ref, room] = useWidth();
  const structure = JSON.stringify(steps.map(({ id, dependsOn }) => [id, dependsOn]));
  const placement = useMemo(
    () => (steps.length > 0 ? placeWithin(steps, room) : undefined),
    [structure, room],
  );
  const chosen = steps.find(({ id }) => id === chosenId);
  const noPlan = stages.some(({ kind }) => kind === "plan")
    ? `There is no plan${outcome ? "" : " yet"}.`
    : "This workflow makes no plan.";
  const merged = steps.filter(({ state }) => state === "merged").length;

  return (
    <Panel title="Plan" aside={placement && `${merged} of ${steps.length} merged`}>
      <div ref={ref}>
        {placement && (
          <Scroller label="The plan's steps">
            <div class="plan" style={{ width: `${placement.width}px`, height: `${placement.height}px` }}>
              <svg width={placement.width} height={placement.height} aria-hidden="true">
                {placement.edges.map(({ key, points }) => (
                  <ArrowLine key={key} kind="onward" points={points} />
                ))}
              </svg>
              {steps.map(({ id, title, state, worker }) => (
                <button
                  key={id}
                  type="button"
                  class="step"
                  data-tone={stepLabel(state, status).tone === "waiting" ? "quiet" : toneOf(state)}
                  aria-pressed={id === chosenId}
                  style={{
                    ...placement.corners.get(id),
                    width: `${STEP.width}px`,
                    height: `${STEP.height}px`,
                  }}
                  onClick={() => choose(id === chosenId ? undefined : id)}
                >
                  <strong>{title}</strong>
                  <span>{[stepLabel(state, status).words, worker].filter(Boolean).join(" · ")}</span>
                </button>
              ))}
            </div>
          </Scroller>
        )}
      </div>
      {chosen ? <StepDetails step={chosen} /> : <p class="note">{detail?.plan ?? noPlan}</p>}
    </Panel>
  );
}

function StepDetails({ step: { title, instructions, dependsOn, note } }: { step: StepStatus }): VNode {
  return <Pairs of={{ Step: title, After: dependsOn?.join(", "), Brief: instructions, "Handed in": note }} />;
}

/** From left to right where that fits, and otherwise whichever way is narrower. */
function placeWithin(steps: StepStatus[], room: number): Placement {
  const wide = place(steps, "LR");
  if (wide.width <= room) return wide;
  const upright = place(steps, "TB");
  return upright.width < wide.width ? upright : wide;
}

function place(steps: StepStatus[], rankdir: "LR" | "TB"): Placement {
  const graph = new Graph().setGraph({ rankdir, nodesep: 12, ranksep: 36, marginx: 2, marginy: 2 });
  // A model names the steps, and the graph keeps its nodes in a plain object.
  const nodeOf = (id: string): string => `step ${id}`;
  for (const { id } of steps) graph.setNode(nodeOf(id), { ...STEP });
  for (const { id, dependsOn = [] } of steps) {
    for (const earlier of dependsOn) graph.setEdge(nodeOf(earlier), nodeOf(id), {});
  }
  layout(graph);
  const corners = steps.map(({ id }) => {
    const { x, y } = graph.node(nodeOf(id));
    return [id, { left: `${x - STEP.width / 2}px`, top: `${y - STEP.height / 2}px` }] as const;
  });
  const edges = graph.edges().map((edge) => ({
    key: `${edge.v} ${edge.w}`,
    points: graph.edge(edge).points.map(({ x, y }: { x: number; y: number }) => [x, y]),
  }));
  const { width, height } = graph.graph();
  return { width, height, corners: new Map(corners), edges };
}
