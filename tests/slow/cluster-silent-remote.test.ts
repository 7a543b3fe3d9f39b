import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { clusterForTest, usePostgres } from "../rig/cluster/index.ts";
import { checkout, drivers, executableOf } from "../rig/drivers/index.ts";
import { eventually } from "../rig/eventually.ts";
import { isAlive, kill, runNode } from "../rig/processes.ts";

const postgres = usePostgres();
const url = "localhost:shop.git";

test.each([
  [["run", "--remote", "Fix it"], 130],
  [["queue", "add", "--remote", "Fix it"], 130],
  [["worker", "--repo", url], 0],
])("Ctrl-C ends %j while the remote is silent, and leaves no ssh", async (args, code) => {
  const cluster = await clusterForTest(postgres());
  cluster.git("remote", "set-url", "origin", url);
  const ssh = join(cluster.root, "ssh");
  writeFileSync(ssh, '#!/bin/sh\necho $$ > "$0.pid"\nexec sleep 600\n', { mode: 0o755 });
  const env = { ...cluster.env, GIT_SSH: ssh, TEAM_RELAY_OPENCODE: executableOf(drivers[2]) };

  const running = runNode([join(checkout, "bin", "team-relay.js"), ...args], { cwd: cluster.project, env });
  onTestFinished(() => void running.child.kill("SIGKILL"));
  const pid = await eventually(() => Number(readFileSync(`${ssh}.pid`, "utf8")), { what: "ssh to start" });
  onTestFinished(() => isAlive(pid) && kill(pid));
  running.child.kill("SIGINT");

  await eventually(() => !isAlive(pid), { what: "ssh to end" });
  expect(await running).toMatchObject({ code });
  expect((await cluster.hub.call("run_list", {})).runs).toEqual([]);
});
