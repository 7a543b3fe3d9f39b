import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunView } from "../../contract/dashboard.ts";
import { Statechart } from "../chart/statechart.tsx";
import { statePath } from "../format.ts";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Panel } from "../parts/panel.tsx";
import { Pending } from "../parts/placeholders.tsx";
import { Attention } from "./attention.tsx";
import { Change } from "./change.tsx";
import { Checks, Review } from "./checks.tsx";
import { Heading } from "./heading.tsx";
import { Journal } from "./journal.tsx";
import { Plan } from "./plan.tsx";
import { Steering } from "./steering.tsx";
import { Timeline } from "./timeline.tsx";
import { Workers } from "./workers.tsx";

export function Run({ runId }: { runId: string }): VNode {
  /** The position of the journal that a person has gone back to. */
  const [position, setPosition] = useState<number>();
  const path = `/runs/${encodeURIComponent(runId)}`;
  const { data, error } = useLive(
    String(position),
    async () => ({ position, view: await request<RunView>(position ? `${path}?at=${position}` : path) }),
    (stream) => stream === runId,
  );
  if (!data) return <Pending error={error} />;

  const { view } = data;
  const { status, latestSeq } = view;
  const isPast = (position ?? data.position) !== undefined;
  const goTo = (seq?: number): void => setPosition(seq !== undefined && seq < latestSeq ? seq : undefined);
  const marks = view.lanes.find(({ alias }) => !alias)?.marks ?? [];
  const visited = marks.filter(({ seq }) => seq <= view.seq).map(({ state }) => state);

  return (
    <Steering runId={runId} possible={isPast ? [] : (status.detail?.possibleActions ?? [])}>
      <Heading view={view} isPast={isPast} isMoving={position !== data.position} onReturn={() => goTo()} />
      <Attention status={status} />
      <Panel
        title="Statechart"
        aside={status.attentionItems.length === 0 && status.nextStep.replace(/^(Wait\.|Nothing:) /, "")}
      >
        <Statechart current={statePath(status.state)} visited={["ready", ...visited]} />
      </Panel>
      <Timeline view={view} position={position} onMove={goTo} />
      <Workers workers={status.workers} />
      <div class="columns">
        <Plan status={status} />
        <div class="stack">
          <Checks checks={status.checks} />
          <Review status={status} />
        </div>
      </div>
      <Change status={status} isPast={isPast} />
      <Journal id={runId} position={position} latestSeq={latestSeq} onMove={goTo} />
    </Steering>
  );
}
