import type { ClusterWorker } from "../../contract/cluster.ts";
import { describeLoad } from "../../contract/cluster-load.ts";
import { allInert } from "../../contract/inert.ts";
import type { RunStatus } from "../../contract/status.ts";
import { oneLine } from "../../contract/text.ts";
import { table } from "../terminal/layout.ts";
import type { Colors } from "../terminal/printer.ts";

export function workerLines(workers: ClusterWorker[], colors: Colors, width: number): string[] {
  if (workers.length === 0) return ["The cluster has no worker now. Start one with `team-relay worker`."];
  const rows = allInert(workers).map((worker) =>
    [worker.name, describeLoad(worker), worker.repositories.join(", ")].map((cell) => oneLine(cell, 200)),
  );
  return table([["WORKER", "LOAD", "REPOSITORIES"].map(colors.dim), ...rows], width);
}

/** Which machine has a remote run, or what it waits for. */
export function whereLines({ remote, status, nextStep }: RunStatus): string[] {
  if (!remote) return [];
  const source = `commit ${remote.commit.slice(0, 7)} of ${remote.repository}`;
  const where = remote.worker ? `On ${remote.worker}, from ${source}` : `From ${source}`;
  return [where, ...(status === "ready" || status === "queued" ? [nextStep] : [])].map((line) =>
    oneLine(line, 400),
  );
}
