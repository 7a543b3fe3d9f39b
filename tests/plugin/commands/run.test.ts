import { expect, test } from "vitest";
import { runCommand } from "../../../src/plugin/commands/run.ts";
import { commandTable } from "../../../src/plugin/commands/table.ts";

test("after every command about a team, the model is told to leave the task alone", async () => {
  const warned = [];
  for (const name of Object.keys(commandTable)) {
    const { forModel } = await runCommand(() => Promise.reject(new Error("No hub.")), { name, text: "" });
    if (forModel.includes("Do not work on the team's task yourself.")) warned.push(name);
  }
  expect(warned).toEqual([
    "team",
    "team-amend",
    "team-follow",
    "team-queue",
    "team-land",
    "team-undo",
    "team-stop",
  ]);
});
