import type { ImportedChange } from "../../contract/cluster.ts";
import type { Workflow } from "../../contract/workflows.ts";
import type { AcceptedWork, StageResult } from "./accepted-work.ts";

/**
 * What is known of a change that a worker of the cluster accepted. Its review holds until a worker here edits it. Its
 * checks do not, since they ran on another machine.
 */
export function importedWork(
  { runId, worker = "its worker", message }: ImportedChange,
  { stages }: Workflow,
): Partial<AcceptedWork> {
  const revision = 1;
  const note = `It was reviewed in ${runId}, on ${worker}.`;
  const review: StageResult = {
    outcome: "accepted",
    tree: null,
    revision,
    text: "",
    checks: null,
    verdicts: [{ kind: "verdict", role: "reviewer", verdict: "final-acceptance-pass", note, findings: [] }],
  };
  const reviews = stages.filter(({ kind }) => kind === "review").map(({ name }) => [name, review]);
  return {
    edited: true,
    revision,
    needsCheck: true,
    results: Object.fromEntries(reviews),
    commitMessage: message,
  };
}
