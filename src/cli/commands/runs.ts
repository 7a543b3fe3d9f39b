import { basename } from "node:path";
import { allInert } from "../../contract/inert.ts";
import { runLabel, shortUsage } from "../../contract/labels.ts";
import type { RunStatus } from "../../contract/status.ts";
import { duration, listed, oneLine, titleOf } from "../../contract/text.ts";
import { type Context, hubOf } from "../context.ts";
import { table } from "../terminal/layout.ts";
import { workerLines } from "../views/cluster.ts";
import { badge } from "../views/frame.ts";

export async function runs(
  context: Context,
  { json, open, limit }: { json?: boolean; open?: boolean; limit: number },
): Promise<void> {
  const { out, err } = context;
  const hub = hubOf(context);
  const found: RunStatus[] = [];
  const setAside: string[] = [];
  const seen = (): number => found.length + setAside.length;
  let total = 0;
  let clusterError: string | undefined;
  do {
    const page = await hub.call("run_list", { open, offset: seen(), limit: limit - seen(), detail: !json });
    ({ total, clusterError } = page);
    if (page.runs.length + page.setAside.length === 0) break;
    found.push(...page.runs);
    setAside.push(...page.setAside);
  } while (seen() < Math.min(limit, total));

  if (clusterError) err.text(`Only this machine's runs are listed. ${clusterError}`);
  const { cluster, workers = [] } = clusterError ? {} : await hub.call("cluster_workers", {});
  if (json) return out.json({ runs: found, setAside, total, clusterError, ...(cluster && { workers }) });
  if (cluster) out.view([...workerLines(workers, out.colors, out.width()), ""]);
  if (total === 0) return out.text(`No runs${open ? " are open" : " yet"}. Start one with /team <task>.`);

  const canvas = { colors: out.colors, width: out.width(), now: Date.now() };
  const heading = ["RUN", "STAGE", "STARTED", "COST", "PROJECT", "TASK"].map(out.colors.dim);
  const rows = allInert(found).map((run) => [
    run.runId,
    badge(runLabel(run), canvas),
    run.queue
      ? `no. ${run.queue.position} in line`
      : `${duration(canvas.now - Date.parse(run.detail?.startedAt ?? ""))} ago`,
    shortUsage(run.usage),
    oneLine(basename(run.detail?.project ?? ""), 24),
    titleOf(run.task, 100),
  ]);
  out.view(table([heading, ...rows], canvas.width));
  if (setAside.length > 0)
    err.text(`Cannot be restored: ${listed(setAside)}. \`team-relay verify\` says why.`);
  if (total > seen()) err.text(`${seen()} of ${total} runs. --limit shows more.`);
}
