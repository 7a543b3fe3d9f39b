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

it("the official client starts a run that outlives its server, and follows it up", async () => {
  const backgroundHosts = () => processesOf(rig.env, "host");
  onTestFinished(() => Promise.all(backgroundHosts().map(kill)));
  const project = await rig.project({ settings: { checks: ["node check.js"] } });
  const before = project.read("sum.js");
  const held = gate(fixSum);
  rig.script({ planner: [plan], implementer: [held, handIn], reviewer: [accept] });

  const first = await connect(project);
  const { runId } = await first.use("relay-team-start", { task: "Fix the failing test.", land: "patch" });
  await first.client.close();
  expect(backgroundHosts()).toHaveLength(1);

  const { use } = await connect(project);
  const told = [];
  const onprogress = ({ message }) => {
    told.push(message);
    if (message.startsWith("Stage implementing")) held.open();
  };
  const patient = { onprogress, resetTimeoutOnProgress: true };
  const { outcome, patchFile } = await use("relay-team-wait", { runId, timeoutSeconds: 170 }, patient);
  expect(outcome).toBe("as_patch");
  expect(told).toContainEqual(expect.stringContaining("Stage reviewing"));
  expect(project.read("sum.js")).toBe(before);
  expect(project.git("branch", "--list", "team/*")).toBe("");
  expect(project.git("apply", "--stat", patchFile)).toContain("sum.js");

  rig.script({
    planner: [done({ note: "Say so." })],
    implementer: [write("NOTES.md", "It adds.\n"), handIn, handIn],
    reviewer: [accept],
  });
  const next = await use("relay-team-start", { task: "Also write a note.", follows: runId, land: "apply" });
  const followed = await use("relay-team-wait", { runId: next.runId, timeoutSeconds: 170 }, patient);
  expect(followed.outcome, followed.nextStep).toBe("applied");
  expect(requestsOf(rig, "planner").at(-1).raw).toContain("Fix the failing test.");
  expect([project.read("sum.js"), project.read("NOTES.md")]).toEqual([
    expect.stringContaining("a + b"),
    "It adds.\n",
  ]);

  await eventually(() => backgroundHosts().length === 0, { what: "the OpenCode in the background to exit" });
});
