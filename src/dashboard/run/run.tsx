import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PastRunView, RunView } from "../../contract/dashboard.ts";
import { currentStage } from "../../contract/labels.ts";
import { dotted } from "../../contract/states.ts";
import { Statechart } from "../chart/statechart.tsx";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Panel } from "../parts/panel.tsx";
import { Pending, Refusal } from "../parts/placeholders.tsx";
import { Attention } from "./attention.tsx";
import { Change } from "./change.tsx";
import { Checks, Review } from "./checks.tsx";
import { Heading } from "./heading.tsx";
import { Journal } from "./journal.tsx";
import { Plan } from "./plan.tsx";
import { Result } from "./result.tsx";
import { Steering } from "./steering.tsx";
import { Timeline } from "./timeline.tsx";
import { Workers } from "./workers.tsx";

export function Run({ runId }: { runId: string }): VNode {
  /** The position of the journal that a user has gone back to. */
  const [position, setPosition] = useState<number>();
  const path = `/runs/${encodeURIComponent(runId)}`;
  const live = useLive(
    runId,
    () => request<RunView>(path),
    (stream) => stream === runId,
  );
  // Loaded apart from the present, so that the way back never waits for a slow answer.
  const past = useLive(
    String(position),
    async () => (position ? request<PastRunView>(`${path}?at=${position}`) : undefined),
    () => false,
  );
  if (!live.data) return <Pending error={live.error} />;

  const { latestSeq, tracks } = live.data;
  const isPast = position !== undefined;
  const then = isPast ? past.data : undefined;
  const isStateOnly = then?.status === null;
  const view = { ...live.data, ...then, status: then?.status ?? live.data.status };
  const { status } = view;
  const isNotApplied = !isStateOnly && status.outcome === "not_applied";
  const isMoving = isPast && position !== view.seq;
  const goTo = (seq?: number): void => setPosition(seq !== undefined && seq < latestSeq ? seq : undefined);
  const marks = tracks.find(({ alias }) => !alias)?.marks ?? [];
  const visited = marks.filter(({ seq }) => seq <= view.seq).map(({ state }) => state);

  return (
    <Steering status={status} isPast={isPast}>
      <Heading
        view={view}
        isPast={isPast}
        isMoving={isMoving}
        isStateOnly={isStateOnly}
        onReturn={() => goTo()}
      />
      {isMoving && past.error && <Refusal message={past.error} />}
      {!isStateOnly && <Result status={status} />}
      {!isStateOnly && <Attention status={status} />}
      <Panel
        title="Statechart"
        aside={
          !isStateOnly &&
          !isNotApplied &&
          status.attentionItems.length === 0 &&
          status.nextStep.replace(/^(Wait\.|Nothing:) /, "")
        }
      >
        <Statechart
          runId={runId}
          current={then?.state ?? dotted(status.state)}
          visited={["ready", ...visited]}
          heldIn={isStateOnly || isNotApplied ? undefined : currentStage(status)?.name}
          isNotApplied={isNotApplied}
        />
      </Panel>
      <Timeline view={view} workers={live.data.status.workers} position={position} onMove={goTo} />
      {!isStateOnly && <Workers workers={status.workers} />}
      {!isStateOnly &&
        status.outcome !== "answered" &&
        !status.stages.every(({ kind }) => kind === "ask") && (
          <>
            <div class="columns">
              <Plan status={status} />
              <div class="stack">
                <Checks status={status} />
                {status.stages.some(({ kind }) => kind === "review") && (
                  <Review findings={status.detail?.findings} />
                )}
              </div>
            </div>
            <Change status={status} isPast={isPast} />
          </>
        )}
      <Journal
        id={runId}
        position={position}
        latestSeq={latestSeq}
        isNotApplied={live.data.status.outcome === "not_applied"}
        onMove={goTo}
      />
    </Steering>
  );
}
