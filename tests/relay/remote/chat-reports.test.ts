import { expect, test, vi } from "vitest";
import { RelayError } from "../../../src/contract/errors.ts";
import { MINUTE } from "../../machines/samples.ts";
import { startHub } from "../runs/team.ts";

const runId = "run-0123456789ab";
const job = {
  repository: "example.com/shop",
  commit: "a".repeat(40),
  task: "Fix the sum",
  workflow: { name: "solo", text: "stages: {}" },
  land: "branch",
};
const blocked = (id) => ({
  status: "blocked",
  attentionItems: [{ id, reason: `It asks ${id}.`, advice: "Answer it." }],
});
const completed = { status: "completed", detail: { report: "It is on a branch.\u001b[2J" } };

/** A hub with a chat that has submitted one run to the cluster "ours". */
async function submitted() {
  const cluster = { run: { status: "queued", attentionItems: [] }, isDown: false, reads: 0 };
  let announce = () => {};
  const hub = await startHub({
    async connectCluster(name, onChange) {
      announce = () => onChange(runId);
      return {
        name,
        submit: async () => cluster.run,
        async statuses() {
          cluster.reads += 1;
          if (cluster.isDown) throw new RelayError("CLUSTER_UNAVAILABLE", "It is down.");
          return new Map(name === "ours" && cluster.run ? [[runId, cluster.run]] : []);
        },
        close: async () => {},
      };
    },
  });
  /** Waits until the hub has read the cluster because of `cause`, and has acted on it. */
  async function after(cause) {
    const { reads } = cluster;
    await cause();
    await vi.waitUntil(() => cluster.reads > reads, { timeout: 30_000, interval: 1 });
    await hub.wait(0);
  }
  await hub.report({ type: "session.opened", sessionID: "ses_manager" });
  await hub.user("cluster_join", { url: "ours" });
  await after(() => hub.user("cluster_submit", { runId, job }, { sessionID: "ses_manager" }));
  function becomes(run) {
    cluster.run = run;
    return after(announce);
  }
  return { hub, cluster, after, becomes, chat: () => hub.chat.map(({ content }) => content.text) };
}

test("the chat is told of each block once, and then gets the report as plain text", async () => {
  const { hub, becomes, chat } = await submitted();

  for (const run of [blocked("a"), blocked("a"), blocked("b"), completed]) await becomes(run);

  expect(chat()).toEqual([
    `${runId}: It asks a.\n\nAnswer it. To act, run \`team-relay resume ${runId}\`.`,
    expect.stringContaining("It asks b."),
    expect.stringMatching(/^It is on a branch\.\P{Cc}+$/u),
  ]);
  expect(hub.chat.filter(({ wakes }) => wakes)).toEqual([]);
  expect(await hub.db.remoteRun.count()).toBe(0);
});

test("the report arrives after the hub has restarted, joined another cluster, and found this one down", async () => {
  const { hub, cluster, after, chat } = await submitted();
  await hub.restart();
  cluster.run = completed;
  await after(() => hub.user("cluster_join", { url: "theirs" }));
  cluster.isDown = true;
  await after(() => hub.user("cluster_join", { url: "ours" }));
  expect(chat()).toEqual([]);

  cluster.isDown = false;
  await after(() => hub.wait(MINUTE));

  expect(chat()).toEqual([expect.stringContaining("It is on a branch.")]);
});

test("the chat is told when the cluster has lost the run", async () => {
  const { becomes, chat } = await submitted();

  await becomes(undefined);

  expect(chat()).toEqual([`${runId}: The cluster no longer has this run, or cannot read it.`]);
});
