import type { RemoteRun } from "../../contract/cluster.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Pushed } from "../../contract/pull-requests.ts";
import type { RunStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";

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

/** What is forbidden from afar keeps the worker's own id, since it says what to type there. */
export function renamedRefusal(error: unknown, from: string, to: string): unknown {
  if (!(error instanceof RelayError) || error.code === "FORBIDDEN") return error;
  return new RelayError(error.code, renamed(error.message, from, to));
}

/** An accepted run whose branch is on the remote. */
export function asPublished(run: RunStatus, published: NonNullable<RemoteRun["published"]>): RunStatus {
  const { branch } = published;
  const landing = { status: "on_branch", branch, command: `team-relay land ${run.runId}` } as const;
  const where = `The change is on the branch ${branch} of ${run.remote?.repository}. To take it: ${landing.command}`;
  return {
    ...run,
    remote: run.remote && { ...run.remote, published },
    detail: run.detail && { ...run.detail, branch, landing, report: reportWith(run, () => where) },
  };
}

/** A published run, with its pull request or with the reason why its repository can have none. */
export function asProposed(run: RunStatus, pushed: Pushed): RunStatus {
  const { pullRequest, base, whyNone } = pushed;
  const { detail } = run;
  if (detail?.landing?.status !== "on_branch") return run;
  const line = pullRequest
    ? `Its pull request into ${base.branch} is ${pullRequest.url}`
    : `No pull request was opened on ${run.remote?.worker}. ${whyNone}`;
  const report = reportWith(run, (whereabouts) => `${whereabouts}\n${line}`);
  return { ...run, detail: { ...detail, landing: { ...detail.landing, pushed }, report } };
}

/** A published run whose pull request the forge did not open. */
export function asUnproposed(run: RunStatus, failure: string): RunStatus {
  const reason = `Its pull request could not be opened, so open it by hand. ${failure}`;
  const report = reportWith(run, (whereabouts) => `${whereabouts}\n${reason}`);
  return {
    ...run,
    outcome: "not_applied",
    nextStep: reason,
    detail: run.detail && { ...run.detail, report },
  };
}

/** An accepted run whose branch is only on the worker. `reason` says why, and how to get it. */
export function asUnpublished(run: RunStatus, reason: string): RunStatus {
  const headline = `Not applied: the change of team run ${run.runId} was not pushed: ${oneLine(run.task, 100)}`;
  const report = reportWith(run, () => reason).replace(/^.*/, () => headline);
  return {
    ...run,
    outcome: "not_applied",
    summary: "The run passed, but its change was not pushed.",
    nextStep: reason,
    detail: run.detail && { ...run.detail, landing: { status: "postponed", command: "", reason }, report },
  };
}

/** Replaces the line that says where the change is. */
function reportWith({ detail }: RunStatus, rewrite: (whereabouts: string) => string): string {
  const lines = (detail?.report ?? "").split("\n");
  const index = lines.findIndex((line) => line.startsWith("The change is on the branch "));
  return (
    index < 0 ? lines.toSpliced(1, 0, rewrite("")) : lines.with(index, rewrite(lines[index] ?? ""))
  ).join("\n");
}
