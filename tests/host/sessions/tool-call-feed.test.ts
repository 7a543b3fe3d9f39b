import { expect, it } from "vitest";
import { maskOf } from "../../../src/host/secrets/mask.ts";
import { ToolCallFeed } from "../../../src/host/sessions/tool-call-feed.ts";
import { eventually } from "../../rig/eventually.ts";

const secret = "q8Zr2LmX9vTb4KcW7yHn";

/** The calls that the hub hears of once the turn is over, having made these. */
async function heard(inputs: object[], { before = {}, after = {} } = {}) {
  const sent = [];
  const feed = new ToolCallFeed({
    clock: { now: () => 0, after: () => () => {} },
    mask: maskOf([before]),
    reloadMask: async () => maskOf([after]),
    send: async (calls) => sent.push(calls),
  });
  feed.directory = "/lanes/1";
  for (const [index, input] of inputs.entries())
    feed.take({
      type: "tool.ended",
      id: `${index}`,
      result: { name: "tool", input, output: secret, failed: false },
    });
  feed.close();
  return (await eventually(() => sent[0])).map(({ subject }) => subject);
}

it("masks a secret that the cut would have split", async () => {
  const [subject] = await heard([{ command: `${"x".repeat(185)} ${secret}` }], {
    before: { API_KEY: secret },
  });
  expect(subject).toMatch(/x \[masked\]$/);
});

it("masks a secret of an env file that the turn has made", async () => {
  const inputs = [
    { filePath: "/lanes/1/.env", content: `API_KEY=${secret}` },
    { command: `login ${secret}` },
  ];
  expect(await heard(inputs, { after: { API_KEY: secret } })).toEqual([".env", "login [masked]"]);
});

it("keeps only the latest calls, and of a patch only its file", async () => {
  const reads = Array.from({ length: 100 }, (_, index) => ({ path: `${index}` }));
  const patch = { patchText: "*** Begin Patch\n*** Update File: sum.js\n+private" };
  expect(await heard([...reads, patch])).toEqual(["93", "94", "95", "96", "97", "98", "99", "sum.js"]);
});
