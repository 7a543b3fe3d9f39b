import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { findHome } from "../../src/contract/home.ts";
import type { Changes } from "../../src/contract/workspace.ts";
import type { Row } from "../row.ts";
import { interleave, timed } from "../sampling.ts";
import { launchBrowser, openPage } from "../stage/browser.ts";
import { openHome, startHub } from "../stage/home.ts";
import { connectHost } from "../stage/simulated-host.ts";
import { createRun } from "../stage/simulated-run.ts";
import { until } from "../stage/waiting.ts";

const WARM_UP_ROUNDS = 3;
const LINES_A_FILE = 40;

/** Chromium opens a run that changed 3 files and one that changed 2,000 in turn, until the first file's lines show. */
export const largeDiff: Row = async ({ scope, driver, samples = 15 }) => {
  const sandbox = openHome(scope, driver);
  const hub = await startHub(sandbox);
  const page = await (await launchBrowser(scope)).newPage();
  await page.goto(await signInLink(sandbox.env));
  await page.getByText("Live", { exact: true }).waitFor();

  async function opening(count: number): Promise<() => Promise<number>> {
    const paths = Array.from({ length: count }, (_, index) => `src/part-${index}/prices.ts`);
    const host = await connectHost(scope, hub, `files-${count}`, { changes: changesTo(paths) });
    const runId = await createRun(hub, host);
    await until("the run", async () => (await hub.call("team_status", { runId }, { as: "person" })).outcome);
    const folder = join(findHome(sandbox.env).runs, runId);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "changes.patch"), paths.map(diffOf).join(""));
    return () => timed(() => openPage(page, `runs/${runId}`, [`${count} files`, "export const price39"]));
  }

  const arms = { baseline: await opening(3), samples: await opening(2000) };
  await interleave(WARM_UP_ROUNDS, arms);
  const what = "a run's page, with 2,000 changed files against 3";
  return [{ what, unit: "ms", ...(await interleave(samples, arms)), target: { on: "ratio", atMost: 2 } }];
};

/** As a host reports them: at most 500 files, and no diff. */
function changesTo(paths: string[]): Changes {
  const files = paths
    .slice(0, 500)
    .map((path) => ({ path, change: "added" as const, added: LINES_A_FILE, removed: 0 }));
  return { files, fileCount: paths.length, affectChecks: [], patchFile: "changes.patch" };
}

function diffOf(path: string): string {
  const lines = Array.from(
    { length: LINES_A_FILE },
    (_, index) => `+export const price${index} = cents("${path}");\n`,
  );
  const header = `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n`;
  return `${header}@@ -0,0 +1,${LINES_A_FILE} @@\n${lines.join("")}`;
}
