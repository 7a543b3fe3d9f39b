import { Fragment, type VNode } from "preact";
import { type PastRunView, type RunView, workStream } from "../../contract/dashboard.ts";
import { currentStage } from "../../contract/labels.ts";
import { dotted } from "../../contract/states.ts";
import { Statechart } from "../chart/statechart.tsx";
import { request } from "../hub/requests.ts";
import { useLive } from "../hub/use-live.ts";
import { Panel } from "../parts/panel.tsx";
import { Pending, Refusal } from "../parts/placeholders.tsx";
import { Attention } from "./attention.tsx";
import { Candidates } from "./candidates.tsx";
import { useComments } from "./change/comments.ts";
import { UnsentComments } from "./change/unsent-comments.tsx";
import { Change } from "./change.tsx";
import { Checks } from "./checks.tsx";
import { Evidence } from "./evidence.tsx";
import { Heading } from "./heading.tsx";
import { Journal } from "./journal.tsx";
import { NextSteps } from "./next-steps.tsx";
import { Plan } from "./plan.tsx";
import { usePosition } from "./position.ts";
import { Result } from "./result.tsx";
import { Reviews } from "./reviews.tsx";
import { Steering } from "./steering.tsx";
import { Timeline } from "./timeline.tsx";
import { Workers } from "./workers.tsx";

export function Run({ runId }: { runId: string }): VNode {
  const [position, setPosition] = usePosition(runId);
  const comments = useComments(runId);
  const path = `/runs/${encodeURIComponent(runId)}`;
  const live = useLive(
    runId,
    () => request<RunView>(path),
    (stream) => stream === runId || stream === workStream(runId),
  );
  // Loaded apart from the present, so that the way back never waits for a slow answer.
  const past = useLive(
    String(position),
    async () => (position ? request<PastRunView>(`${path}?at=${position}`) : undefined),
    () => false,
  );
  if (!live.data) return <Pending error={live.error} />;

  const { latestSeq, status: present } = live.data;
  const isPast = position !== undefined;
  const then = isPast ? past.data : undefined;
  const isStateOnly = then?.status === null;
  const view = { ...live.data, ...then, status: then?.status ?? present };
  const { status, evidence } = view;
  const isMoving = isPast && position !== view.seq;
  const goTo = (seq?: number): void => setPosition(seq !== undefined && seq < latestSeq ? seq : undefined);
  const hasStage = (wanted: string): boolean => status.stages.some(({ kind }) => kind === wanted);
  const isUndo = hasStage("undo");
  const onlyAnswers = status.outcome === "answered" || status.stages.every(({ kind }) => kind === "ask");
  const hasWork = !isStateOnly && !isUndo && !onlyAnswers;

  const progress = (
    <Fragment key="progress">
      {!isStateOnly && !isUndo && <Workers status={status} />}
      <Chart view={view} state={then?.state ?? dotted(status.state)} isStateOnly={isStateOnly} />
      {!status.remote && <Timeline view={view} workers={present.workers} position={position} onMove={goTo} />}
      {hasWork && (hasStage("plan") || evidence.candidates.length === 0) && <Plan status={status} />}
    </Fragment>
  );
  const work = (
    <Fragment key="work">
      {hasWork && (
        <>
          {!status.remote && <Evidence status={status} evidence={evidence} />}
          <Candidates candidates={evidence.candidates} />
          <div class="beside">
            {hasStage("review") && !status.remote && <Reviews status={status} reviews={evidence.reviews} />}
            <Checks status={status} />
          </div>
          <Change
            status={status}
            at={then?.seq}
            lastChecked={isPast ? undefined : view.lastChecked}
            comments={isPast || status.remote ? undefined : comments}
          >
            {!isPast && <UnsentComments status={status} comments={comments} />}
          </Change>
        </>
      )}
    </Fragment>
  );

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
      {!isStateOnly && (
        <Result status={status} summary={view.summary}>
          {!isPast && !status.remote && <NextSteps status={status} deliveries={view.deliveries} />}
        </Result>
      )}
      {!isStateOnly && <Attention status={status} />}
      {/* The present decides the order, so that the panels keep it while the slider is dragged. */}
      {present.outcome ? [work, progress] : [progress, work]}
      {!status.remote && (
        <Journal
          id={runId}
          position={position}
          latestSeq={latestSeq}
          isNotApplied={present.outcome === "not_applied"}
          onMove={goTo}
        />
      )}
    </Steering>
  );
}

function Chart({ view, state, isStateOnly }: { view: RunView; state: string; isStateOnly: boolean }): VNode {
  const { status, tracks, seq, outcomes } = view;
  const isNotApplied = !isStateOnly && status.outcome === "not_applied";
  const marks = tracks.find(({ alias }) => !alias)?.marks ?? [];
  const visited = marks.filter((mark) => mark.seq <= seq).map((mark) => mark.state);
  const isPlain = !isStateOnly && !status.outcome && !status.queue && status.attentionItems.length === 0;
  return (
    <Panel title="Statechart" aside={isPlain && status.nextStep.replace(/^Wait\. /, "")}>
      <Statechart
        runId={status.runId}
        current={state}
        visited={["ready", ...visited]}
        outcomes={isStateOnly ? {} : outcomes}
        heldIn={isStateOnly || isNotApplied ? undefined : currentStage(status)?.name}
        isNotApplied={isNotApplied}
      />
    </Panel>
  );
}
