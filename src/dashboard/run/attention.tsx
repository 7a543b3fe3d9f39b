import type { VNode } from "preact";
import { needsUser } from "../../contract/dashboard.ts";
import type { FailureRecord } from "../../contract/failures.ts";
import type { AttentionItem, RunStatus } from "../../contract/status.ts";
import { duration } from "../../contract/text.ts";
import { dateAndTime } from "../format.ts";
import { useNow } from "../parts/hooks.ts";
import { ProviderDetails } from "../parts/provider-details.tsx";
import { ResumeButton } from "../parts/resume-button.tsx";
import { Pairs, Prose } from "../parts/text.tsx";
import { Answers } from "./answers.tsx";
import { InterventionButtons, useControls } from "./steering.tsx";

const titles: Record<AttentionItem["kind"], string> = {
  blocker: "A worker needs help",
  stuck: "A worker is stuck",
  provider_failure: "The provider failed",
  provider_retry: "The provider is being retried",
  permission: "A permission is needed",
  question: "A question is waiting",
  stalled: "A worker has gone quiet",
  taken_over: "A user took over",
  paused: "Paused",
  worker_canceled: "An assignment has no worker",
  command_approval: "Commands await approval",
  plan_approval: "The plan awaits approval",
  approval: "A stage awaits approval",
  tests_changed: "Tests were removed or changed",
  setup_failed: "Setup failed",
  already_failing: "Checks fail before any change",
  rounds_used: "The rounds are used up",
  tree_changed: "Files changed during review",
  budget: "The budget is spent",
  fault: "Something went wrong",
  storage: "The disk cannot be written",
  host_away: "OpenCode is not running",
};

/** The status sends the user to OpenCode for these. */
const answerHere: Partial<Record<AttentionItem["kind"], string>> = {
  permission: "OpenCode shows it too, in the manager's session. To reject it ends the worker's turn.",
  question: "`unblock` answers in your own words. OpenCode shows it too, in the manager's session.",
};

/** The heading has these for the whole run, whatever is the matter. */
const inHeading = ["amend", "pause", "resume", "cancel"] as const;

export function Attention({ status }: { status: RunStatus }): VNode {
  const { attentionItems, workers, queue, detail } = status;
  return (
    <>
      {queue && (
        <section class="attention" data-tone={queue.isHeld ? "warn" : "quiet"} aria-label="Queued">
          <div>
            <h2>Number {queue.position} in the queue</h2>
            <Prose text={queue.waitsFor} />
          </div>
        </section>
      )}
      {attentionItems.map((item) => {
        const isFailure = item.kind === "provider_failure" || item.kind === "provider_retry";
        const failure = isFailure
          ? workers.find(({ alias }) => alias === item.targetAlias)?.failure
          : undefined;
        return (
          <Card
            key={item.id ?? `${item.kind} ${item.targetAlias}`}
            item={item}
            failure={failure}
            project={detail?.project}
          />
        );
      })}
      {attentionItems.every(({ targetAlias }) => targetAlias) && <InterventionButtons except={inHeading} />}
    </>
  );
}

function Card({
  item,
  failure,
  project,
}: {
  item: AttentionItem;
  failure?: FailureRecord;
  project?: string;
}): VNode {
  const { runId, isPast } = useControls();
  const { kind, targetAlias, reason, advice, suggestedAction } = item;
  const isQuota = failure?.failureKind === "provider_quota_limited";
  const title = isQuota ? "Usage limit reached" : titles[kind];
  const isAdvised = (action: string): boolean => advice.includes(`\`${action}\``);
  const except = targetAlias ? (["nudge", "pause"] as const) : inHeading;
  return (
    <section class="attention" data-tone={needsUser(item) ? "warn" : "quiet"} aria-label={title}>
      <div>
        <h2>{title}</h2>
        {failure && isQuota ? <Quota alias={targetAlias} failure={failure} /> : <Prose text={reason} />}
        <Answers item={item} />
        {kind === "host_away" && project && !isPast && <ResumeButton project={project} runId={runId} />}
        <div class="advice">
          <Prose text={suggestedAction === "answer" ? (answerHere[kind] ?? advice) : advice} />
        </div>
        <ProviderDetails failure={failure} />
      </div>
      <InterventionButtons
        target={targetAlias}
        only={failure?.actions}
        except={except.filter((action) => action !== suggestedAction && !isAdvised(action))}
        suggested={suggestedAction}
      />
    </section>
  );
}

function Quota({
  alias,
  failure: { provider, model, resetAt },
}: {
  alias?: string;
  failure: FailureRecord;
}): VNode {
  const now = useNow(10_000);
  const left = resetAt ? Date.parse(resetAt) - now : 0;
  const resets = resetAt && `${dateAndTime(resetAt)}${left > 0 ? `, in ${duration(left)}` : ""}`;
  return (
    <Pairs
      of={{
        Worker: alias,
        Model: model && <code>{`${provider}/${model}`}</code>,
        Resets: resets ?? "The provider did not say when.",
      }}
    />
  );
}
