import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { homeAt } from "../../../src/contract/home.ts";
import { reclaim, runReclaiming } from "../../../src/relay/retention/reclaiming.ts";
import { temporaryFolder, write } from "../../host/workspace/sandbox.ts";
import { startHub, startImplementing } from "../runs/team.ts";

const HOUR_MS = 60 * 60_000;
const DAY_MS = 24 * HOUR_MS;

function placesWith(files) {
  const top = temporaryFolder(files);
  return { home: homeAt(top), temporary: join(top, "tmp") };
}

const removals = (hub) =>
  hub.effects.filter(({ type }) => type === "workspace.remove").map(({ input }) => input);

test.each(["worktrees/run-1/file", "runs/run-1/workspace/repository.git/HEAD"])(
  "a canceled run with %s loses it after three days and only once, and its status says how to take its work",
  async (file) => {
    const places = placesWith({ [file]: "" });
    const hub = await startImplementing();
    hub.results["workspace.remove"] = { worktrees: 1, takeCommand: "git take-it" };
    await hub.user("team_intervene", { action: "cancel" });

    await hub.wait(3 * DAY_MS - 1);
    await reclaim(hub.relay, places);
    expect(removals(hub)).toEqual([]);

    await hub.wait(1);
    await reclaim(hub.relay, places);
    await reclaim(hub.relay, places);
    expect(removals(hub)).toMatchObject([{ force: false, landed: false }]);
    expect((await hub.user("team_cleanup")).note).toContain("git take-it");
    expect((await hub.user("team_status")).nextStep).toContain("git take-it");
  },
);

test("a run that is not over keeps its worktrees, however long it waits", async () => {
  const hub = await startImplementing();
  await hub.user("team_intervene", { action: "pause" });
  await hub.wait(30 * DAY_MS);
  await reclaim(hub.relay, placesWith({ "worktrees/run-1/file": "", "worktrees/unknown/file": "" }));
  expect(removals(hub)).toEqual([]);
});

test("of more than ten stopped runs, the oldest lose their worktrees after an hour", async () => {
  const hub = await startHub();
  const runIds = Array.from({ length: 12 }, (_, n) => `run-${n + 1}`);
  for (const runId of runIds) {
    await hub.create({}, { runId, managerSessionID: `ses_${runId}` });
    await hub.user("team_intervene", { runId, action: "cancel" });
    await hub.wait(1);
  }
  const places = placesWith(Object.fromEntries(runIds.map((runId) => [`worktrees/${runId}/file`, ""])));
  await reclaim(hub.relay, places);
  expect(removals(hub)).toEqual([]);

  await hub.wait(HOUR_MS);
  await reclaim(hub.relay, places);
  expect(removals(hub).map(({ workspace }) => workspace.runId)).toEqual(["run-2", "run-1"]);
});

test("the next OpenCode reclaims them, even if it is in another project", async () => {
  const hub = await startImplementing();
  await hub.user("team_intervene", { action: "cancel" });
  await hub.report({ type: "host.leaving" });
  await hub.wait(3 * DAY_MS);
  const stop = runReclaiming(hub.relay, placesWith({ "worktrees/run-1/file": "" }));

  await hub.connect({ id: "other", project: "/elsewhere", adopts: false });

  await vi.waitUntil(async () => (await hub.relay.engine.actor("run-1")).snapshot.context.removal);
  stop();
  expect((await hub.user("team_cleanup")).note).toBeUndefined();
});

test("old transcripts and what a killed process left are deleted, and nothing else", async () => {
  const spent = ["transcripts/t-to-9.md", "logs/start-1.log", "tmp/team-relay-check-a1B2c3"];
  const kept = ["logs/hub.log", "tmp/team-relay-0123456789ab", "runs/run-1"];
  const places = placesWith(Object.fromEntries([...spent, ...kept].map((path) => [path, ""])));
  const { root } = places.home;
  const { relay } = await startHub();
  for (const path of [...spent, ...kept]) utimesSync(join(root, path), 0, 0);
  write(root, { "transcripts/new.md": "" });

  await reclaim({ ...relay, clock: { now: Date.now } }, places);

  expect([...spent, ...kept].filter((path) => existsSync(join(root, path)))).toEqual(kept);
  expect(readdirSync(join(root, "transcripts"))).toEqual(["new.md"]);
});
