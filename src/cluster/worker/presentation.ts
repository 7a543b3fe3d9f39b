import type { RemoteRun } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Pushed } from "../../contract/pull-requests.ts";
import { notAppliedHeadline, type ReportParts, reportText } from "../../contract/report.ts";
import type { RunStatus } from "../../contract/status.ts";
import { joinLines } from "../../contract/text.ts";

// A run's status as the worker's hub gives it, turned into one that is true on every machine.

/** What the cluster knows of the run. */
export interface Identity {
  readonly runId: string;
  readonly submittedAt: number;
  readonly remote: RemoteRun;
}

export function presented(local: RunStatus, { runId, submittedAt, remote }: Identity): RunStatus {
  const run = renamed(local, local.runId, runId);
  const attentionItems = run.attentionItems.map((item) =>
    item.kind === "command_approval" ? { ...item, advice: whoApproves(local.runId, remote.worker) } : item,
  );
  const [first] = attentionItems;
  return {
    ...run,
    remote,
    attentionItems,
    nextStep: first?.kind === "command_approval" ? `${first.reason} ${first.advice}` : run.nextStep,
    detail: run.detail && {
      ...run.detail,
      project: remote.repository,
      startedAt: new Date(submittedAt).toISOString(),
    },
  };
}

export function whoApproves(localRunId: string, worker = "its machine"): string {
  return `Only the worker's own user can approve that, on ${worker}: team-relay intervene ${localRunId} approve`;
}

/** Wherever the text names the run, but not in a path on the worker. */
export function renamed<Value>(value: Value, from: string, to: string): Value {
  return JSON.parse(JSON.stringify(value).replace(new RegExp(`(?<!/)${from}\\b`, "g"), to));
}

/** A FORBIDDEN refusal keeps the worker's own id of the run, since it says what to type there. */
export function renamedRefusal(error: unknown, from: string, to: string): unknown {
  if (!(error instanceof RelayError) || error.code === "FORBIDDEN") return error;
  return new RelayError(error.code, renamed(error.message, from, to));
}

/** An accepted run whose branch is on the remote. */
export function asPublished(run: RunStatus, published: NonNullable<RemoteRun["published"]>): RunStatus {
  const { branch } = published;
  const landing = { status: "on_branch", branch, command: `team-relay land ${run.runId}` } as const;
  const location = `The change is on the branch ${branch} of ${run.remote?.repository}. To take it: ${landing.command}`;
  const remote = run.remote && { ...run.remote, published };
  return revised({ ...run, remote }, { location }, { branch, landing });
}

/** A published run, with its pull request or with the reason why its repository can have none. */
export function asProposed(run: RunStatus, pushed: Pushed): RunStatus {
  const { pullRequest, base, whyNone } = pushed;
  const { landing, reportParts } = run.detail ?? {};
  if (landing?.status !== "on_branch") return run;
  const line = pullRequest
    ? `Its pull request into ${base.branch} is ${pullRequest.url}`
    : `No pull request was opened on ${run.remote?.worker}. ${whyNone}`;
  return revised(
    run,
    { location: joinLines([reportParts?.location, line]) },
    { landing: { ...landing, pushed } },
  );
}

/** A published run whose pull request the forge did not open. */
export function asUnproposed(run: RunStatus, failure: string): RunStatus {
  const reason = `Its pull request could not be opened, so open it by hand. ${failure}`;
  const location = joinLines([run.detail?.reportParts?.location, reason]);
  return revised({ ...run, outcome: "not_applied", nextStep: reason }, { location });
}

/** An accepted run whose branch is only on the worker. `reason` says why, and how to get it. */
export function asUnpublished(run: RunStatus, reason: string): RunStatus {
  const headline = notAppliedHeadline(run.runId, run.task, { needsPush: true });
  const summary = "The run passed, but its change was not pushed.";
  return revised(
    { ...run, outcome: "not_applied", summary, nextStep: reason },
    { headline, location: reason },
    { landing: { status: "postponed", command: "", reason } },
  );
}

/** A canceled or failed run. Nothing has accepted its work, so that is not pushed, and stays on the worker. */
export function asUnfinished(run: RunStatus, local: RunStatus, checkout: string): RunStatus {
  const takeCommand = local.detail?.kept?.takeCommand;
  const location = takeCommand
    ? joinLines([
        `Its unfinished work is kept on ${run.remote?.worker}. There, this puts it into the checkout ${checkout}: ${takeCommand}`,
        `To delete it there: team-relay cleanup ${local.runId} --force`,
      ])
    : "It has left no work.";
  return revised(run, { location });
}

/** The run with other parts in its report, and other fields in its detail. */
function revised(
  run: RunStatus,
  parts: Partial<ReportParts>,
  fields: Partial<RunStatus["detail"]> = {},
): RunStatus {
  if (!run.detail) return run;
  const reportParts = run.detail.reportParts && { ...run.detail.reportParts, ...parts };
  return {
    ...run,
    detail: { ...run.detail, ...fields, reportParts, report: reportParts && reportText(reportParts) },
  };
}
