import { expect, it } from "vitest";
import { ask, fixSum, shell, useRig } from "../rig/index.ts";
import { callHub, handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

const secret = "q8Zr2LmX9vTb4KcW7yHn";
const rig = useRig({ pluginOptions: { checks: ["node check.js"] }, env: { SHOP_API_KEY: secret } });

it("shows a worker's tool calls masked and stores none, and takes answers from outside OpenCode", async () => {
  const waits = shell(`sleep 600; echo unjournaled ${secret}`);
  rig.script({ ...obedient, implementer: [waits, ask("Add or multiply?", "Add"), fixSum, handIn] });
  const project = await rig.project({ config: { permission: { edit: "ask" } } });
  const run = await startTeam(rig, project);
  const { runId } = run;
  const implementer = ({ workers }) => workers.find(({ alias }) => alias === "implementer");

  const busy = await run.until((status) => implementer(status)?.action?.includes("sleep"));
  expect(implementer(busy).action).toMatch(/^(bash|shell) sleep 600; echo unjournaled \[masked\]$/);
  await run.intervene("nudge", { targetAlias: "implementer", note: "Do not wait.", interrupt: true });

  const question = await run.needs("question");
  expect(question.questions).toMatchObject([{ question: "Add or multiply?", options: [{ label: "Add" }] }]);
  await run.intervene("unblock", { itemId: question.id, note: "Add" });
  await callHub(rig, "permission_reply", { runId, itemId: (await run.needs("permission")).id, allow: true });

  const status = await run.ended();
  expect(status.outcome).toBe("applied");
  expect(requestsOf(rig, "implementer").at(-1).text).toContain("> Add");
  expect(implementer(status).action).toBeUndefined();
  expect(implementer(status).toolCalls.at(-1)).toMatchObject({ subject: "sum.js", state: "done" });
  expect(JSON.stringify(await run.journal())).not.toContain("unjournaled");
});
