import { existsSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { rowsOf } from "../../src/plugin/tui/rows.ts";
import { watchRuns } from "../../src/plugin/tui/watch-runs.ts";
import { eventually } from "../rig/eventually.ts";
import { openStage } from "./stage.ts";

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
