import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { drivers } from "../tests/rig/drivers/index.ts";
import { onBothVersions } from "./both-versions.ts";
import { describeFinding, holds } from "./report.ts";
import type { Row } from "./row.ts";
import { a2aRates } from "./rows/a2a-rates.ts";
import { addedBytes } from "./rows/added-bytes.ts";
import { clusterBacklog } from "./rows/cluster-backlog.ts";
import { clusterSpeedUp } from "./rows/cluster-speed-up.ts";
import { dashboard } from "./rows/dashboard.ts";
import { handOff } from "./rows/hand-off.ts";
import { idleHub } from "./rows/idle-hub.ts";
import { largeDiff } from "./rows/large-diff.ts";
import { largeRepository } from "./rows/large-repository.ts";
import { largeStore } from "./rows/large-store.ts";
import { manyRuns } from "./rows/many-runs.ts";
import { parallelSteps } from "./rows/parallel-steps.ts";
import { pluginLoad } from "./rows/plugin-load.ts";
import { realisticProject } from "./rows/realistic-project.ts";
import { requests } from "./rows/requests.ts";
import { roomMessage } from "./rows/room-message.ts";
import { status } from "./rows/status.ts";
import { usageLimit } from "./rows/usage-limit.ts";
import { withScope } from "./stage/scope.ts";

const rows: Record<string, Row> = {
  "plugin-load": pluginLoad,
  "idle-hub": idleHub,
  requests: onBothVersions(requests),
  "added-bytes": onBothVersions(addedBytes),
  "hand-off": handOff,
  "room-message": roomMessage,
  "parallel-steps": parallelSteps,
  "realistic-project": realisticProject,
  "large-repository": largeRepository,
  "usage-limit": usageLimit,
  "a2a-rates": a2aRates,
  "large-store": largeStore,
  "large-diff": largeDiff,
  "many-runs": manyRuns,
  status,
  dashboard,
  "cluster-speed-up": clusterSpeedUp,
  "cluster-backlog": clusterBacklog,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { samples: { type: "string" }, opencode: { type: "string", default: "2" } },
});
const samples = values.samples === undefined ? undefined : Number(values.samples);
const driver = Object.values(drivers).find(({ version }) => String(version) === values.opencode);
if (
  !driver ||
  positionals.some((name) => !Object.hasOwn(rows, name)) ||
  !/^[1-9]\d*$/.test(values.samples ?? "1")
) {
  console.error(
    `Usage: npm run bench -- [--opencode <1|2>] [--samples <count>] [row...]\nRows: ${Object.keys(rows).join(", ")}`,
  );
  process.exit(2);
}

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, OpenCode ${driver.version}. Medians, with ranges in brackets.`,
);
for (const [name, row] of Object.entries(rows)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  console.log(`\n${name} (at ${Math.round(process.uptime())} s, load average ${loadavg()[0]?.toFixed(1)})`);
  try {
    const findings = await withScope((scope) => row({ scope, driver, samples }));
    console.log(findings.map(describeFinding).join("\n"));
    if (!findings.every(holds)) process.exitCode = 1;
  } catch (error) {
    console.error("  FAILED", error);
    process.exitCode = 1;
  }
}
console.log(`\nDone in ${Math.round(process.uptime())} s.`);
