import { expect, it } from "vitest";
import { stayWithRuns } from "../../../src/cli/runs/staying.ts";

/** Returns the answers about the pull request that the host did not wait for. */
async function unread(runs, answers) {
  const call = async (name) => (name === "run_list" ? { runs } : { isNeeded: answers.shift() });
  await stayWithRuns({ call }, "ticket", new AbortController().signal, 0);
  return answers;
}

const over = { runId: "run-1", status: "completed", attentionItems: [] };

it("stays after its runs are over, for as long as a pull request needs it", async () => {
  expect(await unread([over], [true, true, false, true])).toEqual([true]);
});

it("does not stay for a pull request while a follow-up waits for a permission", async () => {
  const asking = {
    runId: "run-2",
    status: "blocked",
    state: "blocker",
    attentionItems: [{ kind: "permission" }],
  };

  expect(await unread([over, asking], [true])).toEqual([true]);
});
