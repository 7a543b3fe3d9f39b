import assert from "node:assert/strict";
import { httpError } from "../../src/cli/demo/scripted-model-reply.ts";
import type { Row } from "../row.ts";
import { hubOf } from "../stage/home.ts";
import { roleOf, startModel } from "../stage/model.ts";
import { openProject } from "../stage/project.ts";
import { obedientTeam, startRun } from "../stage/team.ts";
import { until } from "../stage/waiting.ts";

/** OpenCode 1 would wait these four hours out, and show nothing but a retry status. */
const refusal = httpError(429, {
  headers: { "retry-after": String(4 * 3600) },
  body: { type: "error", error: { type: "GoUsageLimitError", message: "Usage limit reached" } },
});

/** From the provider's refusal to the moment at which a user can see it. The cold first run counts too. */
export const usageLimit: Row = async ({ scope, driver, samples = 3 }) => {
  const model = await startModel(scope, driver);
  const project = await openProject(scope, model, "with plugin");
  let toastAt: number | undefined;
  await project.opencode.events(({ type, properties }) => {
    if (type === driver.toastEvent && /usage limit/.test(String(properties.message)))
      toastAt ??= performance.now();
  });

  const inStatus: number[] = [];
  const inToast: number[] = [];
  while (inStatus.length < samples) {
    toastAt = undefined;
    const exchanges = model.play((request) => (roleOf(request) ? refusal : obedientTeam(request)));
    const run = await startRun(project);
    const refusedAt = await until("the planner", () => exchanges.find(({ role }) => role)?.answeredAt, 5);
    const { runId } = await until("the limit in the status", async () => {
      const status = await run.status();
      return status.attentionItems.some(({ reason }) => /usage limit/.test(reason)) && status;
    });
    inStatus.push(performance.now() - refusedAt);
    inToast.push((await until("the toast", () => toastAt)) - refusedAt);

    const hub = await hubOf(project.sandbox);
    await hub.call("team_intervene", { runId, action: "cancel" }, { as: "person" });
    assert.equal((await run.ended()).status, "canceled");
  }

  const bound = { unit: "ms", target: { on: "value", atMost: 2000 } } as const;
  return [
    { what: `in the status, the slowest of ${samples}`, samples: [Math.max(...inStatus)], ...bound },
    { what: `in a toast, the slowest of ${samples}`, samples: [Math.max(...inToast)], ...bound },
  ];
};
