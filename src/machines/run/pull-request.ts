import type { Proposal, Pushed } from "../../contract/pull-requests.ts";
import { pushApproval } from "../../contract/runs.ts";
import { amendedTask } from "./amended-task.ts";
import { checksOnChange, evidenceOnChange } from "./judgements.ts";
import type { Run } from "./run.ts";
import { ownStepsOf } from "./steps.ts";

/** The pushed branch to which the run adds its change. */
export function continuedBranch({
  settings,
  follows,
  continues,
}: Pick<Run, "settings" | "follows" | "continues">): Pushed | undefined {
  return settings.land === "pr" ? (continues ?? follows?.pushed) : undefined;
}

export function pushedBy({ landing }: Run): Pushed | undefined {
  return landing?.status === "on_branch" ? landing.pushed : undefined;
}

export function proposalOf(run: Run): Proposal {
  const { plan, waivers, skipped } = run;
  const steps = ownStepsOf(plan);
  return {
    task: [...(run.carriedTasks ?? []), amendedTask(run)].join("\n\n"),
    plan: plan ? { note: plan.note, steps: steps.map(({ title }) => title) } : undefined,
    checks: checksOnChange(run).map(({ command, status, tests }) => ({ command, status, tests })),
    waived: [...waivers.map(({ name }) => name), ...skipped],
    evidence: evidenceOnChange(run),
  };
}

export function awaitsPushApproval({ settings, unapproved }: Run): boolean {
  return (settings.guarded ?? []).some(
    ({ key, shown }) => key === pushApproval.key && unapproved.includes(shown),
  );
}
