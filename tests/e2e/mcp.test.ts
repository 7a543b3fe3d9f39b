import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, it, onTestFinished } from "vitest";
import { connectClient } from "../cli/mcp/client.ts";
import { eventually, fixSum, gate, useRig, write } from "../rig/index.ts";
import { kill, processesOf } from "../rig/processes.ts";
import { accept, done, handIn, plan, requestsOf } from "../rig/team.ts";

// No OpenCode is open, and its config does not name the plugin.
const rig = useRig({ plugin: false });

function connect({ dir }) {
  const args = [join(rig.checkout, "bin", "team-relay.js"), "mcp"];
  return connectClient(new StdioClientTransport({ command: process.execPath, args, env: rig.env, cwd: dir }));
}

it("the official client starts a run that outlives its server, follows it up, and commits both", async () => {
  const backgroundHosts = () => processesOf(rig.env, "host");
  onTestFinished(() => Promise.all(backgroundHosts().map(kill)));
  const project = await rig.project({ settings: { checks: ["node check.js"] } });
  const held = gate(fixSum);
  rig.script({
    planner: [plan, done({ note: "Say so." })],
    implementer: [held, handIn, write("NOTES.md", "It adds.\n"), handIn, handIn],
    reviewer: accept,
  });

  const first = await connect(project);
  const { runId } = await first.use("relay-team-start", { task: "Fix the failing test.", land: "patch" });
  await first.client.close();

  const { use } = await connect(project);
  const next = await use("relay-team-start", { task: "Also write a note.", follows: runId, queue: true });
  expect(backgroundHosts()).toHaveLength(1);
  const told = [];
  const onprogress = ({ message }) => {
    told.push(message);
    if (message.startsWith("Stage implementing")) held.open();
  };
  const patient = { onprogress, resetTimeoutOnProgress: true };
  const wait = (run) => use("relay-team-wait", { runId: run.runId, timeoutSeconds: 170 }, patient);
  const { outcome, patchFile } = await wait({ runId });
  expect([outcome, (await wait(next)).outcome]).toEqual(["as_patch", "as_patch"]);
  expect(told).toContainEqual(expect.stringContaining("Stage implementing"));
  expect(requestsOf(rig, "planner").at(-1).raw).toContain("Fix the failing test.");
  expect([project.git("status", "--short"), project.git("branch", "--list", "team/*")]).toEqual(["", ""]);
  expect(project.git("apply", "--stat", patchFile)).toContain("sum.js");

  const landing = await use("relay-team-land", { runId: next.runId, as: "commit" }, patient);
  expect((await wait(landing)).outcome).toBe("committed");
  expect(project.git("show", "--name-only", "--format=")).toBe("NOTES.md\nsum.js");
  await eventually(() => backgroundHosts().length === 0, { what: "the OpenCode in the background to exit" });
});
