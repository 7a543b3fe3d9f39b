import { existsSync } from "node:fs";
import { join } from "node:path";
import { createColors } from "picocolors";
import { expect, it, onTestFinished, vi } from "vitest";
import { frameOf } from "../../../src/cli/views/frame.ts";
import { rowsOf, sidebarRows } from "../../../src/plugin/tui/rows.ts";
import { runsOf, watchRuns } from "../../../src/plugin/tui/watch-runs.ts";
import { pickWorker } from "../../../src/plugin/tui/worker-picker.ts";
import { blocked, failingCheck, item, notApplied, stagesIn, status, worker } from "../../cli/doubles.ts";
import { atWork } from "../../dashboard/scenes.ts";
import { openStage } from "../../dashboard/stage.ts";
import { eventually } from "../../rig/eventually.ts";

it("follows only its session's run, starts no hub when that goes away, and carries on when it is back", async () => {
  const stage = await openStage();
  const closed = new AbortController();
  const run = await stage.startRun("Mine \u001b]0;title\u0007");
  await stage.startRun("Somebody else's");
  const seen = [];
  const watching = watchRuns(stage.home, `ses_${run.runId}`, closed.signal, (sighting) =>
    seen.push(sighting),
  );
  onTestFinished(async () => {
    closed.abort();
    await watching;
    await stage.close();
  });

  const { runs } = await eventually(() => seen.find(({ isLive }) => isLive));
  expect(runs.map(({ runId }) => runId)).toEqual([run.runId]);
  expect(rowsOf(runs[0])[1].text).toBe("Mine \\x1b]0;title\\x07");

  await stage.stop();
  await eventually(() => !seen.at(-1).isLive);
  expect(seen.at(-1).runs).toHaveLength(1);
  expect(existsSync(stage.home.hubFile)).toBe(false);

  await stage.start();
  await stage.call("team_intervene", { runId: run.runId, action: "cancel" });
  await eventually(() => seen.at(-1).isLive && seen.at(-1).runs[0].status === "canceled");
});

const shown = (run) => rowsOf(run).map(({ text, aside }) => [text, aside?.text].filter(Boolean).join(" | "));

it("shows the stages of the run's own workflow, any role's workers and the checks that have run", () => {
  const stages = stagesIn("auditing", { building: "implement", auditing: "review", landing: "land" });
  const checks = [
    { command: "npm run lint", status: "passed" },
    failingCheck,
    { command: "tsc", status: "pending" },
  ];
  const run = status({ state: { done: "auditing" }, stages, workers: [worker("security")], checks });

  expect(shown(run).slice(0, -1)).toEqual([
    "Team | auditing",
    "Fix the sum",
    "✓ building  ● auditing  ○ landing",
    "• security | working",
    "npm test | 2 failed",
    "npm run lint | passed",
  ]);
});

it("leads with a change that was not applied, as a warning, and says how to land it", () => {
  expect(rowsOf(notApplied())[0].aside).toEqual({ text: "not applied", colour: "warning" });
  expect(shown(notApplied())).toContain("/team-land run-1 lands it.");
  expect(shown(notApplied()).join()).not.toMatch(/accepted|completed/);
});

it("counts what needs attention beyond the three items that it has room for", () => {
  const lastRow = (count) => shown(blocked("workers", Array(count).fill(item("blocker", "unblock")))).at(-1);

  expect([lastRow(3), lastRow(5)]).toEqual(["The advice on blocker.", "! and 2 more"]);
});

it("says that the hub is away, and not that there is no run, when asked for the workers", async () => {
  vi.stubEnv("TEAM_RELAY_HOME", join(import.meta.dirname, "no-such-home"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const toast = vi.fn();

  await pickWorker({ currentSession: () => "ses_a", toast });

  expect(toast).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("hub is not running"));
});

it("breaks a long list of stages only between two of them", () => {
  const stages = ["panel", "signoff", "landing", "confirming"].map((name) => ({
    ...status().stages[0],
    name,
  }));
  const lines = rowsOf(status({ stages })).map(({ text }) => text);
  expect(lines.slice(2, 4)).toEqual([
    expect.stringMatching(/^. panel {2}. signoff {2}. landing$/),
    expect.stringMatching(/^. confirming$/),
  ]);
});

it("shows the plan from its first open step, and under each worker its tool call", () => {
  const stateOf = (index: number) => (index < 2 ? "merged" : index === 2 ? "working" : "waiting");
  const steps = [..."ABCDEFGH"].map((title, index) => ({ id: title, title, state: stateOf(index) }));
  const workers = [{ ...worker("implementer"), action: "bash npm test \u001b[2J" }];

  expect(shown(status({ steps, workers })).join("\n")).toContain(
    "  ● C\n  ○ D\n  ○ E\n  ○ F\n  ○ G\n• implementer | working\n  bash npm test \\x1b[2J",
  );
});

it("lists the project's queue below the run, as the terminal view does beside each worker's tool call", async () => {
  const stage = await openStage();
  onTestFinished(() => stage.close());
  const { runId } = await atWork(stage);
  for (const task of ["Sand it", "Paint it", "Dry it", "Sell it"])
    await stage.startRun(task, {}, undefined, { queue: true, managerSessionID: `ses_${runId}` });
  const calls = [{ id: "1", tool: "bash", subject: "npm test", state: "running", startedAt: 0 }];
  await stage.call(
    "tool_calls_report",
    { workerId: `${runId}.implementer`, calls },
    { as: "host", hostId: "host" },
  );

  const rows = sidebarRows(await runsOf(stage.home, `ses_${runId}`)).map(({ text }) => text);
  const run = await stage.call("team_status", { runId, detail: true });
  const frame = frameOf(run, { colors: createColors(false), width: 100, now: 0 }).join("\n");

  expect(rows.filter((text) => text === "Team")).toHaveLength(1);
  expect(rows.slice(-4)).toEqual(["Queue", "1. Sand it", "2. Paint it", "3. Dry it"]);
  expect(frame).toMatch(/implementer .* bash npm test\n.*Queue\n {2}1\. +run-\w+ +Sand it.*and 1 more/s);
});
