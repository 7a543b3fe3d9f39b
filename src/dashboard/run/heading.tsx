import type { VNode } from "preact";
import type { RunView } from "../../contract/dashboard.ts";
import { elapsedMs } from "../../contract/labels.ts";
import { dollars, duration, plural, titleOf } from "../../contract/text.ts";
import { folderName, timeOfDay, tokens } from "../format.ts";
import { RunBadge } from "../parts/badge.tsx";
import { useNow } from "../parts/hooks.ts";
import { Fold, Output } from "../parts/panel.tsx";
import { linkTo } from "../route.ts";
import { InterventionButtons } from "./steering.tsx";

/** A longer one is set in smaller type, or it would fill a phone's screen. */
const LONG_TITLE = 80;
const LONGEST_TITLE = 160;

interface HeadingProps {
  view: RunView;
  isPast: boolean;
  /** Another position than the view's is still loading. */
  isMoving: boolean;
  /** Only the state is known at this position, so the view's status is that of the present. */
  isStateOnly: boolean;
  onReturn(): void;
}

export function Heading({ view, isPast, isMoving, isStateOnly, onReturn }: HeadingProps): VNode {
  const { task, runId, workflow, usage, round, detail, follows, amendments = [] } = view.status;
  const related = {
    follows,
    "acts on": detail?.parentRunId,
    "continued by": detail?.landedBy,
    "undone by": detail?.undoneBy,
  };
  const now = useNow(1000);
  const title = titleOf(task, LONGEST_TITLE);
  const figures = {
    ...(usage.cost > 0 ? { Cost: dollars(usage.cost) } : { Requests: usage.requests ?? 0 }),
    Tokens: tokens(usage.tokens),
    [view.status.queue ? "Waited" : "Time"]: duration(detail ? elapsedMs(detail, isPast ? view.at : now) : 0),
    Rework: `${round} of ${detail?.maxRounds}`,
  };

  return (
    <>
      <header class="heading">
        <div>
          <h1 data-long={title.length > LONG_TITLE}>{title}</h1>
          <div class="facts">
            {!isStateOnly && <RunBadge run={view.status} />}
            <span title={detail?.project}>{folderName(detail?.project ?? "")}</span>
            <span>workflow {workflow}</span>
            <code>{runId}</code>
            {Object.entries(related).map(
              ([words, id]) =>
                id && (
                  <a key={words} href={linkTo("runs", id)}>
                    {words} {id}
                  </a>
                ),
            )}
            <InterventionButtons only={["amend", "pause", "resume", "cancel"]} />
          </div>
          {title !== task.trim() && (
            <Fold summary="The whole task">
              <Output label="The whole task" text={task} />
            </Fold>
          )}
          {amendments.length > 0 && (
            <Fold summary={plural(amendments.length, "amendment")}>
              <Output label="The amendments" text={amendments.join("\n\n")} />
            </Fold>
          )}
        </div>
        {!isStateOnly && (
          <dl class="figures">
            {Object.entries(figures).map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        )}
      </header>
      {isPast && (
        <p class="past">
          <span>
            {isMoving
              ? "Reading the journal…"
              : `As it was at ${timeOfDay(view.at)}, after event ${view.seq}`}
            {isStateOnly && !isMoving && ". Only the states and events are known here."}
          </span>
          <button type="button" class="primary" onClick={onReturn}>
            Back to live
          </button>
        </p>
      )}
    </>
  );
}
