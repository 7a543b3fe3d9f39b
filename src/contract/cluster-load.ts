import type { ClusterWorker } from "./cluster.ts";

export function describeLoad({ running, concurrency, held, closed, resumeAt }: ClusterWorker): string {
  return [
    `${running} of ${concurrency} running`,
    held > 0 && `${held} waiting`,
    closed === "stopping" && "stopping",
    closed === "out_of_quota" && `out of quota until ${resumeAt}`,
  ]
    .filter(Boolean)
    .join(", ");
}
