import assert from "node:assert/strict";
import type { Row } from "../row.ts";
import { startModel } from "../stage/model.ts";
import { openBoth, type Project } from "../stage/project.ts";

/** What somebody who never types `/team` pays with every request. */
export const addedBytes: Row = async ({ scope, driver }) => {
  const model = await startModel(scope, driver);
  const { alone, withPlugin } = await openBoth(scope, model);

  async function greet(project: Project): Promise<number[]> {
    const exchanges = model.play();
    await (await project.newSession()).prompt("Hello.");
    assert.equal(exchanges[0]?.request.tools.includes("relay_team_start"), project === withPlugin);
    return exchanges.map(({ request }) => request.bytes);
  }
  const figures = { samples: await greet(withPlugin), baseline: await greet(alone) };
  return [
    {
      what: "an ordinary session's request",
      unit: "bytes",
      ...figures,
      target: { on: "excess", atMost: 3000 },
    },
  ];
};
