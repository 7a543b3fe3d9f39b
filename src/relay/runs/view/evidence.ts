import type { RunEvidence } from "../../../contract/dashboard.ts";
import { evidenceOnChange, verdictsOnChange } from "../../../machines/run/judgements.ts";
import type { Run } from "../../../machines/run/run.ts";
import { reviewOf } from "../../../machines/stages/review.ts";

/** The evidence for and against a run's change, as data. `proof.ts` has it in words. */
export function evidenceOf(run: Run): RunEvidence {
  const { reviews, steps, selection, reproduction } = run;
  return {
    tests: evidenceOnChange(run),
    reproduced: reproduction?.result?.failures ?? [],
    // A later landing, or a run that an earlier version began, knows only the latest verdicts.
    reviews: reviews ?? verdictsOnChange(run).map((verdict) => reviewOf(run, verdict)),
    candidates: steps.flatMap(({ candidate, worker, model }) => {
      if (!candidate) return [];
      const why = candidate.state === "won" ? selection?.reason : candidate.why;
      return { ...candidate, why, worker: worker ?? undefined, model };
    }),
  };
}

/** How often each stage has ended in each way. A run that an earlier version began knows only the latest ways. */
export function outcomesOf({ outcomes, results, stage, end }: Run): Record<string, number> {
  const latest = Object.entries(results).flatMap(([name, { outcome }]) =>
    outcome && (name !== stage || end?.outcome === "accepted") ? [[`${name} ${outcome}`, 1] as const] : [],
  );
  return outcomes ?? Object.fromEntries(latest);
}
